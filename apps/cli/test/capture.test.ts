import { on, once } from "node:events";
import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import {
  brokenForkPrefix,
  classicRequest,
  execCommand,
  fromSse,
  type Item,
  outputFor,
  readStory,
  refusedDialect,
  replayedCommand,
  streamEvents,
  toSse,
} from "@callward/fixtures";
import type { MockOptions } from "@callward/mock-upstream";
import { expect, test } from "vitest";
import { WebSocket } from "ws";
import {
  findingsOf,
  folderWith,
  post,
  rulesOf,
  startBackend,
  startServe,
  TIMEOUT_MS,
} from "./support/callward.js";
import { invoke } from "./support/in-process.js";

const SAMPLE = fileURLToPath(new URL("samples/capture-v1", import.meta.url));
const replay = replayedCommand();
const unanswered = classicRequest([execCommand("ls")]);

/** Serves with `--capture` while `talk` runs. */
async function capture(
  backend: MockOptions,
  talk: (origin: string) => Promise<unknown>,
  { flags = [] as string[], env = {} } = {},
) {
  const folder = join(folderWith(), "captures");
  const upstream = await startBackend(backend);
  const { origin, stop } = await startServe(upstream, ["--capture", folder, ...flags], { env });
  await talk(origin);
  const { stderr: log } = await stop();
  const files = readdirSync(folder).map((name) => join(folder, name));
  return { folder, files, log, upstream };
}

/** The lines of each file of one kind, parsed. */
const linesOf = (files: readonly string[], part: string) =>
  files
    .filter((file) => file.endsWith(`.${part}.jsonl`))
    .map((file) =>
      readFileSync(file, "utf8")
        .trimEnd()
        .split("\n")
        .map((line) => JSON.parse(line)),
    );

const essence = ({ rule, action, tool, message, msg }: Record<string, unknown>) => ({
  rule,
  action,
  tool,
  message: message ?? msg,
});

/** Asserts that `check` finds what the proxy logged, and gives the rules of that. */
async function expectSameFindings(
  { folder, files, log }: Awaited<ReturnType<typeof capture>>,
  flags: string[] = [],
): Promise<unknown[]> {
  const lines = log.split("\n").filter((line) => line.includes('"rule":'));
  const live = lines.map((line) => essence(JSON.parse(line)));
  for (const paths of [[folder], files.toReversed()]) {
    const { stdout } = await invoke(["check", "--json", ...flags, ...paths]);
    expect(findingsOf(stdout).map(essence)).toEqual(live);
  }
  return live.map(({ rule }) => rule);
}

test.each([true, false])("a chat turn gives its findings, with stream: %s", async (stream) => {
  const backend = { backend: "chat-completions", script: [replay.output] } as const;
  const talk = (origin: string) => post(origin, { ...replay.request, stream });
  const flags = ["--profile", "chat-completions"];
  const captured = await capture(backend, talk, { flags });
  const named = await expectSameFindings(captured, flags);
  expect(named).toContain("dedupe");
  const unread = await invoke(["check", captured.folder]);
  expect(unread.stderr).toContain("check it with --profile chat-completions");
  const read = await invoke(["check", ...flags, captured.folder]);
  expect(read.stderr).toContain("1 request, 1 response and 2 calls.");

  const { folder, files } = await capture(backend, talk);
  expect(files.filter((file) => file.endsWith("refusals.jsonl"))).toHaveLength(1);
  expect(rulesOf((await invoke(["check", "--json", ...flags, folder])).stdout)).toEqual(named);
});

test("a chain and a fork over HTTP give the findings that they gave live", async () => {
  const { parent, child } = brokenForkPrefix();
  const captured = await capture({ script: [replay.output] }, async (origin) => {
    const first = JSON.parse(await post(origin, { ...replay.request, stream: false, store: true }));
    const input = first.output.map((call: Item) => outputFor(call, "ok"));
    await post(origin, { ...replay.request, previous_response_id: first.id, input });
    await post(origin, parent, { "thread-id": "p" });
    await post(origin, child, { "thread-id": "c", "x-codex-parent-thread-id": "p" });
  });
  expect(await expectSameFindings(captured)).toEqual(["dedupe", "chain-outputs", "cache-break"]);

  const requests = captured.files.filter((file) => file.endsWith(".request.json"));
  const diff = await invoke(["cache-diff", ...requests.slice(-2)]);
  expect(diff.stdout).toContain("tool-removed (list_agent_models)");
});

test("so does a lowered dialect, under the same profile", async () => {
  const { request, output } = refusedDialect();
  const flags = ["--profile", "functions-only"];
  const backend = { backend: "functions-only", script: [output] } as const;
  const captured = await capture(backend, (origin) => post(origin, request), { flags });
  expect(await expectSameFindings(captured, flags)).toContain("restore-call");
});

test("so does a WebSocket chain with a refusal and its resend", async () => {
  const captured = await capture({ script: [replay.output] }, async (origin) => {
    const socket = new WebSocket(`${origin.replace("http", "ws")}/v1/responses`);
    await once(socket, "open");
    async function create(request: object) {
      socket.send(JSON.stringify({ ...request, type: "response.create" }));
      for await (const [data] of on(socket, "message")) {
        const event = JSON.parse(String(data));
        expect(event.type).not.toBe("error");
        if (event.type === "response.completed") return event.response;
      }
    }
    const first = await create(unanswered);
    const input = first.output.map((call: Item) => outputFor(call, "ok"));
    await create({ ...unanswered, previous_response_id: first.id, input });
    socket.close();
  });
  expect(captured.upstream.refusals).toHaveLength(1);
  expect(await expectSameFindings(captured)).toEqual(["missing-output", "dedupe", "chain-outputs"]);
});

test("so does an HTTP refusal and its resend", async () => {
  const captured = await capture({ script: [replay.output] }, (origin) => post(origin, unanswered));
  expect(captured.upstream.refusals).toHaveLength(1);
  expect(await expectSameFindings(captured)).toEqual(["missing-output", "dedupe"]);
});

test("several refusals of one turn stay apart, each with its status, and are played again", async () => {
  const refusing = (status: number, param: string) => {
    const error = { message: `Unsupported parameter: '${param}'.`, param };
    return { status, chunks: [JSON.stringify({ error }, undefined, 2)] };
  };
  const script = [refusing(400, "temperature"), refusing(422, "top_p"), replay.output];
  const captured = await capture(
    { script },
    (origin) => post(origin, { ...replay.request, temperature: 1, top_p: 1 }),
    // At `info`, a routine rule is logged only once.
    { env: { CALLWARD_LOG_LEVEL: "debug" } },
  );
  expect(linesOf(captured.files, "refusals")).toEqual([
    script.slice(0, 2).map(({ status, chunks }) => ({ status, body: chunks[0] })),
  ]);
  expect(await expectSameFindings(captured)).toEqual(expect.arrayContaining(["learn", "dedupe"]));
});

test.each([307, 429, 500])(
  "an exchange that ends in %i is kept, and is no all-clear",
  async (status) => {
    const body = '{"error":{"message":"Words that quote the prompt."}}';
    const { folder, files } = await capture({ script: [{ status, chunks: [body] }] }, (origin) =>
      post(origin, replay.request).catch(() => {}),
    );
    expect(linesOf(files, "refusals")).toEqual([[{ status, body }]]);
    expect(linesOf(files, "turn")).toMatchObject([[{ outcome: "refused", status }]]);
    expect(JSON.stringify(linesOf(files, "turn"))).not.toContain("Words");
    const { stderr } = await invoke(["check", folder]);
    expect(stderr).toContain(`the backend refused with HTTP ${status}`);
    expect(stderr).toContain("0 responses and 0 calls. Not examined: 1 input");
  },
);

test("a refused handshake is kept, with nothing for check to examine", async () => {
  const { folder, files } = await capture({ apiKey: "another" }, (origin) =>
    once(new WebSocket(`${origin.replace("http", "ws")}/v1/responses`), "error"),
  );
  expect(linesOf(files, "refusals")).toEqual([
    [{ status: 401, body: expect.stringContaining('"error"') }],
  ]);
  expect(linesOf(files, "turn")).toMatchObject([[{ outcome: "refused", status: 401 }]]);
  const run = await invoke(["check", folder]);
  expect(run.code).toBe(2);
  expect(run.stderr).not.toContain("No findings");
});

test.each([true, false])(
  "each lane gets its own events and record, with stream_id: %s",
  async (echoes) => {
    const script = ({ body }) => {
      const output = [execCommand(`echo ${body.model}`)];
      return echoes
        ? output
        : { chunks: streamEvents(output).map((event) => JSON.stringify(event)) };
    };
    const lanes = { first: "a", second: "b", third: "a" };
    const { files } = await capture({ script }, async (origin) => {
      const socket = new WebSocket(`${origin.replace("http", "ws")}/v1/responses`);
      await once(socket, "open");
      let completed = 0;
      socket.on(
        "message",
        (data: Buffer) => (completed += Number(String(data).includes('"response.completed"'))),
      );
      for (const [at, [model, stream_id]] of Object.entries(lanes).entries()) {
        socket.send(
          JSON.stringify({ ...replay.request, type: "response.create", model, stream_id }),
        );
        // Events that name no lane can be told apart only if they do not overlap.
        if (!echoes || at === 2) {
          await expect.poll(() => completed, { timeout: TIMEOUT_MS }).toBe(at + 1);
        }
      }
      socket.close();
    });
    const models = Object.keys(lanes);
    const responses = linesOf(files, "response");
    expect(responses.map((events) => "stream_id" in events[0])).toEqual(Array(3).fill(echoes));
    expect(responses.map((events) => readStory(events))).toMatchObject(
      models.map((model) => [{ arguments: expect.stringContaining(model) }]),
    );
    expect(linesOf(files, "turn")).toMatchObject(models.map((model) => [{ model }]));
  },
);

test("files are private and hold no credentials, and start-up warns", async () => {
  const headers = { authorization: "Bearer SECRET", cookie: "a=SECRET", "x-api-key": "SECRET" };
  const { files, log } = await capture({}, (origin) => post(origin, replay.request, headers));
  expect(files.map((file) => statSync(file).mode & 0o777)).toEqual(Array(4).fill(0o600));
  expect(files.map((file) => readFileSync(file, "utf8")).join()).not.toContain("SECRET");
  expect(log).toMatch(/prompts.*being written/);
});

test("the cap stops the capture, and traffic flows on", async () => {
  async function talk(origin: string): Promise<void> {
    for (let turn = 0; turn < 8; turn++) {
      expect(await post(origin, replay.request)).toContain("response.completed");
    }
  }
  const env = { CALLWARD_LIMITS_CAPTURE: "12000" };
  const { folder, files, log } = await capture({}, talk, { env });
  const size = files.reduce((total, file) => total + statSync(file).size, 0);
  expect(size).toBeGreaterThan(0);
  expect(size).toBeLessThanOrEqual(12_000);
  expect(log).toContain("Capture has stopped");
  expect((await invoke(["check", folder])).code).toBe(0);
});

test("a version 1 capture can still be read", async () => {
  const { code, stdout } = await invoke(["check", "--json", SAMPLE]);
  expect(code).toBe(1);
  expect(rulesOf(stdout)).toEqual(["dedupe", "self-namespace"]);
  expect(JSON.parse(stdout)).toMatchObject({
    examined: { files: 4, requests: 2, responses: 2 },
    unexamined: [],
  });
});

test("so can its refusal, which has no status", async () => {
  const backend = await startBackend();
  const files = {
    "a.meta.json": { version: 1, transport: "http", method: "POST", path: "/responses" },
    "a.request.json": unanswered,
    "a.refusal.txt": await post(backend.origin, unanswered),
    "a.response.txt": toSse(streamEvents(replay.output)),
  };
  const { stdout } = await invoke(["check", "--json", "."], { files });
  expect(rulesOf(stdout)).toEqual(["missing-output", "dedupe"]);
});

test("--fix on one file of a capture prints only that file", async () => {
  const name = readdirSync(SAMPLE).find((each) => each.endsWith(".response.txt")) ?? "";
  const { stdout } = await invoke(["check", "--fix", join(SAMPLE, name)]);
  expect(stdout).toMatch(/^event: response.created/);
  expect(readStory(fromSse(stdout))).toHaveLength(1);
});

test("a later version is refused by name", async () => {
  const run = await invoke(["check", "."], { files: { "a.meta.json": { version: 3 } } });
  expect(run).toMatchObject({ code: 2, stderr: expect.stringContaining("needs a newer callward") });
});
