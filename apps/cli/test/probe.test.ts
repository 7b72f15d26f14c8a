// A launcher's probe of a local server that callward does not know.
import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import { assistantMessage, response, usage } from "@callward/fixtures";
import { expect, onTestFinished, test } from "vitest";
import { folderWith } from "./support/callward.js";
import { invoke } from "./support/in-process.js";

const RULE = "Never push.";
const INPUT = [
  { role: "developer", content: RULE },
  { role: "user", content: "The task." },
];
const BODY = JSON.stringify({ model: "any", input: INPUT });
const PROGRAM = `http.request(process.env.OPENAI_BASE_URL + "/responses", { method: "POST" }, (answer) => answer.resume()).end(${JSON.stringify(BODY)})`;

/** A server that leaves one role out of its prompt, and counts what is left. */
async function startServer({
  skips = "developer",
  models = ["own"],
  status = (_probes: number): number => 200,
  count = (prompt: string) => prompt.length >> 2,
} = {}) {
  const seen = { probes: 0, prompt: "", input: [] };
  async function answerTo(incoming: IncomingMessage, outgoing: ServerResponse) {
    if (incoming.url === "/v1/models") {
      return void outgoing.end(JSON.stringify({ data: models.map((id) => ({ id })) }));
    }
    if (incoming.method !== "POST") return void outgoing.writeHead(404).end();
    const { instructions, input, tools } = JSON.parse(await text(incoming));
    const prompt = JSON.stringify([
      instructions,
      tools,
      input.filter(({ role }) => role !== skips),
    ]);
    if (prompt.includes("The task.")) Object.assign(seen, { prompt, input });
    else seen.probes++;
    const answer = response([assistantMessage("OK")], { usage: usage({ input: count(prompt) }) });
    outgoing
      .writeHead(prompt.includes("The task.") ? 200 : status(seen.probes), {
        "content-type": "application/json",
      })
      .end(JSON.stringify(answer));
  }
  const server = createServer((...exchange) => void answerTo(...exchange)).listen(0, "127.0.0.1");
  onTestFinished(() => void server.close());
  await once(server, "listening");
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1`;
  const env = { XDG_STATE_HOME: folderWith() };
  async function launch(flags: string[] = [], config?: string) {
    seen.probes = 0;
    const args = ["run", "--upstream", url, ...flags, "--", process.execPath, "-e", PROGRAM];
    const { code, stderr } = await invoke(args, { env, config });
    expect(code, stderr).toBe(0);
    return { ...seen, stderr };
  }
  return { launch, env };
}

test("a silent loss is found before the program starts, once, until it is forgotten", async () => {
  const { launch, env } = await startServer();
  const first = await launch();
  expect(first.stderr).toMatch(/checking what.*Developer messages \(2 of 6\).*dropped silently/s);
  expect(first.prompt).toContain(RULE);
  expect(await launch()).toMatchObject({ probes: 0, prompt: expect.stringContaining(RULE) });
  expect((await invoke(["lessons"], { env })).stdout).toMatch(
    /^own on .*\n.* launcher +Developer messages/,
  );

  await invoke(["lessons", "--forget", "-m", "own"], { env });
  expect((await launch()).probes).toBe(first.probes);
});

test("with the memory store, it holds for that launch", async () => {
  const { launch } = await startServer();
  expect((await launch(["--store", "memory"])).prompt).toContain(RULE);
});

test.each([
  { name: "reads everything", server: { skips: "nobody" }, says: "dropped nothing" },
  { name: "counts no tokens", server: { count: () => 0 }, says: "token counts do not show" },
  { name: "always gives one count", server: { count: () => 10 }, says: "token counts do not show" },
])("a server that $name gets requests as they are, and one probe", async ({ server, says }) => {
  const { launch } = await startServer(server);
  expect(await launch()).toMatchObject({ input: INPUT, stderr: expect.stringContaining(says) });
  expect(await launch()).toMatchObject({ input: INPUT, probes: 0 });
});

test.each([
  { status: 401, at: 1 },
  { status: 503, at: 3 },
])(
  "a $status to probe $at stops nothing, and the next launch tries again",
  async ({ status, at }) => {
    const { launch } = await startServer({ status: (probes) => (probes >= at ? status : 200) });
    for (const run of [await launch(), await launch()]) {
      expect(run).toMatchObject({
        probes: at,
        input: INPUT,
        stderr: expect.stringContaining("could not be checked"),
      });
    }
  },
);

test.each([
  { name: "a named profile", flags: ["--profile", "openai"] },
  { name: "a dry run", flags: ["--dry-run"] },
  { name: "learn off", config: 'rules.learn = "off"' },
  { name: "several models to choose from", models: ["a", "b"] },
])("there is none with $name", async ({ flags, config, models }) => {
  const { launch } = await startServer({ models });
  expect(await launch(flags, config)).toMatchObject({ probes: 0, input: INPUT });
});
