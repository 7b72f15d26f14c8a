// Plays each way in which a turn can end, and compares what every view says of that one turn.
import { once } from "node:events";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { assistantMessage, request } from "@callward/fixtures";
import { startProxy, type TurnRecord } from "@callward/proxy";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { WebSocket } from "ws";
import { Summary } from "../src/launch/summary.js";
import { folderWith, startBackend, TIMEOUT_MS } from "./support/callward.js";

const output = [assistantMessage("Hello.")];
const denial = {
  type: "error",
  status: 429,
  error: { code: "rate_limit_exceeded", message: "Slow down." },
};

/** What the backend does, and the status that the turn then has. */
const PLAYS = [
  { outcome: "completed", status: 200, reply: { output } },
  { outcome: "incomplete", status: 200, reply: { output, status: "incomplete" } },
  { outcome: "failed", status: 200, reply: { output, status: "failed" } },
  { outcome: "refused", status: 429, reply: { status: 429, chunks: [JSON.stringify(denial)] } },
  { outcome: "cut", status: 200, reply: { output, fault: { kind: "end", afterEvents: 2 } } },
  { outcome: "unreachable", status: undefined, reply: { output } },
  {
    outcome: "cancelled",
    status: 200,
    reply: { output, fault: { kind: "stall", afterEvents: 2 } },
  },
] as const;

type Transport = "JSON" | "SSE" | "WebSocket";

/** Sends one request. Gives the id that the client was told, once the answer has begun or failed. */
function startTurn(
  transport: Transport,
  origin: string,
): { leave: () => void; id: Promise<unknown> } {
  if (transport === "WebSocket") {
    const socket = new WebSocket(`${origin.replace("http", "ws")}/v1/responses`);
    socket.on("open", () => socket.send(JSON.stringify(request({ type: "response.create" }))));
    return { leave: () => socket.terminate(), id: once(socket, "message").then(noId, noId) };
  }
  const abort = new AbortController();
  const body = JSON.stringify(request({ stream: transport === "SSE" }));
  const answer = fetch(`${origin}/v1/responses`, { method: "POST", body, signal: abort.signal });
  return {
    leave: () => abort.abort(),
    id: answer.then(({ headers }) => headers.get("x-callward-request-id"), noId),
  };
}

const noId = (): undefined => undefined;

function textOf(summary: Summary): string {
  const write = vi.spyOn(process.stderr, "write").mockReturnValue(true);
  summary.show([]);
  const shown = write.mock.calls.join("");
  write.mockRestore();
  return shown;
}

/** The status page shows the turn with its id, and its outcome as text. */
async function expectOnPage(origin: string, { id, outcome }: TurnRecord): Promise<void> {
  const page = await (await fetch(origin)).text();
  const text = page.replace(/<(style|script)\b.*?<\/\1>/gs, "").replace(/<[^>]*>/g, " ");
  expect(text).toContain(id);
  expect(text).toContain(outcome);
}

describe.each<Transport>(["JSON", "SSE", "WebSocket"])("on %s", (transport) => {
  test.each(PLAYS)("the views agree on a turn that is $outcome", async (play) => {
    const { outcome, reply } = play;
    const isSocket = transport === "WebSocket";
    const isSilent = outcome === "cancelled" && transport === "JSON";
    // A JSON body gives the client no sign of having begun, so there the backend sends nothing.
    const status = isSilent ? undefined : play.status;
    const upstream = await startBackend({
      script: [isSilent ? () => new Promise(() => {}) : reply],
    });
    if (outcome === "unreachable") await upstream.close();

    const [capture, summary] = [folderWith(), new Summary()];
    const lines: Record<string, unknown>[] = [];
    const log = (fields: object): void => void lines.push({ ...fields });
    const turns: TurnRecord[] = [];
    const proxy = await startProxy({
      port: 0,
      upstream: upstream.url,
      profile: "openai",
      capture,
      logger: { debug: log, info: log, warn: log, error: log },
      onTurn(record, details) {
        summary.addTurn(record, details);
        turns.push(record);
      },
    });
    onTestFinished(() => proxy.close());

    const client = startTurn(transport, proxy.origin);
    if (isSilent) await expect.poll(() => upstream.turns, { timeout: TIMEOUT_MS }).toHaveLength(1);
    else await client.id;
    if (outcome === "cancelled") client.leave();
    const record = await vi.waitUntil(() => turns[0], { timeout: TIMEOUT_MS });
    client.leave();
    const { id } = record;
    const wire = isSocket ? "websocket" : "http";
    if (!isSocket && !isSilent) expect(await client.id).toBe(id);

    const metrics = await (await fetch(`${proxy.origin}/metrics`)).text();
    expect(metrics.match(/^callward_turns_total.*/gm)).toEqual([
      `callward_turns_total{transport="${wire}",api="responses",route="create",outcome="${outcome}",status="${status ?? "none"}"} 1`,
    ]);
    await expectOnPage(proxy.origin, record);

    // Closing first shows up any second record of the turn.
    await proxy.close();
    expect(lines.filter((line) => "outcome" in line)).toMatchObject([
      { turnId: id, transport: wire, outcome, status },
    ]);

    const saved = readdirSync(capture).filter((name) => name.endsWith(".turn.jsonl"));
    const records = saved.map((name) => JSON.parse(readFileSync(join(capture, name), "utf8")));
    expect(records.map((each) => [each.id, each.transport, each.outcome, each.status])).toEqual([
      [id, wire, outcome, status],
    ]);

    const [headline, cause = ""] = textOf(summary).split("\n");
    const isFailure = outcome !== "completed" && outcome !== "cancelled";
    const counts =
      outcome === "completed" ? "1 completed" : `0 completed, 1 ${isFailure ? "failed" : outcome}`;
    expect(headline).toContain(`1 turn (${counts})`);
    expect(/1× (\w+):/.exec(cause)?.[1]).toBe(isFailure ? outcome : undefined);
  });
});
