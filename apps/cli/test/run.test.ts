import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { fromSse, readStory, replayedCommand } from "@callward/fixtures";
import { expect, onTestFinished, test } from "vitest";
import { callward, startBackend, startCallward } from "./support/callward.js";
import { invoke } from "./support/in-process.js";

const { request, output } = replayedCommand();
const node = (script: string): string[] => ["--", process.execPath, "-e", script];

const CLIENT = node(`
  const options = { method: "POST", body: ${JSON.stringify(JSON.stringify(request))} };
  fetch(process.env.OPENAI_BASE_URL + "/responses", options)
    .then((answer) => answer.text())
    .then((text) => { console.log(text); console.error("the client is done"); process.exitCode = 7; });
`);

/** The flags of a run in which no request is made. */
const idle = async (): Promise<string[]> => [
  "run",
  "--profile",
  "openai",
  "--upstream",
  (await startBackend()).url,
];

test("guards a program, stays quiet until it ends, and passes on its exit code", async () => {
  const upstream = await startBackend({ script: [output] });
  const run = await callward(["run", ...CLIENT], { env: { OPENAI_BASE_URL: upstream.url } });
  expect(run.code).toBe(7);
  expect(readStory(fromSse(run.stdout))).toHaveLength(1);
  expect(run.stderr).toMatch(
    /^callward: \S+ is no server that callward knows.*\ncallward: the status page is at http:\S+\nthe client is done\ncallward: 1 turn \(1 completed\), 1 incident\.\n +1× fixed dedupe \(exec_command\): .*\n$/,
  );
});

test("--upstream wins over OPENAI_BASE_URL, and a server's settings do not get in the way", async () => {
  const [upstream, other] = await Promise.all([startBackend(), startBackend()]);
  const env = {
    OPENAI_BASE_URL: other.url,
    HTTP_PROXY: other.origin,
    CALLWARD_PORT: new URL(other.url).port,
    CALLWARD_TOKEN: "token-for-tests",
  };
  const run = await invoke(["run", "--upstream", upstream.url, "--capture", "saved", ...CLIENT], {
    env,
  });
  expect([upstream.turns.length, other.requests.length]).toEqual([1, 0]);
  expect(run.stderr).toMatch(/^callward: Capture is on.*\n(callward: .*\n){2}the client is done\n/);
});

test("a key that is held for OpenAI does not go to the program's own backend", async () => {
  const upstream = await startBackend();
  const env = { OPENAI_BASE_URL: upstream.url, CALLWARD_UPSTREAM_API_KEY: "key-for-tests" };
  await invoke(["run", ...CLIENT], { env });
  expect(upstream.turns.map(({ headers }) => headers.authorization)).toEqual([undefined]);
});

test("arguments and standard input arrive as they were given", async () => {
  const script = "console.log(process.argv.slice(1).join('|')); process.stdin.pipe(process.stdout)";
  const args = [...(await idle()), ...node(script), "--", "--port", "$(x) y"];
  expect((await callward(args, { stdin: "piped" })).stdout).toBe("--port|$(x) y\npiped");
});

test.each(["SIGINT", "SIGTERM", "SIGHUP"] as const)("%s is passed on", async (signal) => {
  const script = `process.on("${signal}", () => process.exit(42)); setInterval(() => {}, 1e6); console.log("ready")`;
  const running = startCallward([...(await idle()), ...node(script)]);
  await running.printed(/ready/);
  running.child.kill(signal);
  expect(await running.done).toMatchObject({
    code: 42,
    stderr: expect.stringMatching(/^callward: no request came.*OPENAI_BASE_URL/ms),
  });
});

test("a program that a signal ends gives 128 plus its number", async () => {
  const run = await invoke([...(await idle()), ...node('process.kill(process.pid, "SIGKILL")')]);
  expect(run.code).toBe(137);
});

test("a missing program, or a bad OPENAI_BASE_URL, is misuse", async () => {
  expect(await callward([...(await idle()), "--", "no-such-program"])).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(
      /\ncallward: cannot run no-such-program: it was not found on PATH\n$/,
    ),
  });
  expect(await invoke(["run", ...node("")], { env: { OPENAI_BASE_URL: "nowhere" } })).toMatchObject(
    {
      code: 2,
      stderr: expect.stringContaining("OPENAI_BASE_URL: expected a base URL"),
    },
  );
});

test("a server that never answers does not keep the program from starting", async () => {
  const server = createServer(() => {});
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1`;
  const run = await callward(["run", "--upstream", url, ...node('console.log("ran")')]);
  expect(run).toMatchObject({ code: 0, stdout: "ran\n" });
});
