// What the commands keep on disk between runs.
import { readdirSync, readFileSync, truncateSync, statSync } from "node:fs";
import { join } from "node:path";
import {
  execCommand,
  functionTool,
  namespaceTool,
  outputFor,
  replayedCommand,
  request,
  userMessage,
} from "@callward/fixtures";
import { expect, test } from "vitest";
import { folderWith, post, startBackend, startCallward, startServe } from "./support/callward.js";
import { invoke } from "./support/in-process.js";

const SECRET = "words-of-the-user";
const refusedAtFirst = request({
  tools: [namespaceTool("mcp__wiki", [functionTool("find")])],
  input: [userMessage(SECRET)],
});
const newState = () => ({ env: { XDG_STATE_HOME: folderWith() } });
const filesIn = (folder: string): string[] =>
  readdirSync(folder, { recursive: true, encoding: "utf8" })
    .map((name) => join(folder, name))
    .filter((path) => statSync(path).isFile());

/** The first response breaks off after its call, and the retry has that call again. */
async function startCutting() {
  const output = [execCommand("git push")];
  const fault = { kind: "end", afterEvents: -1 } as const;
  // The mock would give the call a new id.
  const editEvents = (events) => JSON.parse(JSON.stringify(events).replaceAll("_resp_2", ""));
  const upstream = await startBackend({
    script: [
      { output, fault },
      { output, editEvents },
    ],
  });
  const { request: first } = replayedCommand();
  // Codex has run the call, and says so in its retry.
  const inputs = [first.input, [...first.input, ...output, outputFor(output[0])]];
  const send = (origin: string) =>
    post(origin, { ...first, stream: true, input: inputs.shift() }, { "thread-id": "t" });
  return { upstream, send };
}

test("a kill between a cut and its retry runs nothing twice", async () => {
  const [{ upstream, send }, state] = [await startCutting(), newState()];
  const first = startCallward(["serve", "--port", "0", "--upstream", upstream.url], state);
  expect(await send(await first.printed(/http:\/\/127\.0\.0\.1:\d+(?=\s)/))).toContain("git push");
  first.child.kill("SIGKILL");
  await first.done;

  const retry = await send((await startServe(upstream, [], state)).origin);
  expect(retry).toContain("server_error");
  expect(retry).not.toContain("git push");
});

test("with a home that cannot be written to, the store is down and a retry still runs nothing twice", async () => {
  const { upstream, send } = await startCutting();
  const env = { XDG_STATE_HOME: join(folderWith({ file: "" }), "file") };
  const { origin, stop } = await startServe(upstream, [], { env });
  expect(await send(origin)).toContain("git push");
  expect(await send(origin)).not.toContain("git push");
  expect(await (await fetch(`${origin}/metrics`)).text()).toContain("callward_store_up 0");
  expect((await stop()).stderr.match(/The store is down/g)).toHaveLength(1);
});

test("proxies share a lesson, keep no prompt or key, and take a damaged file for missing", async () => {
  const [upstream, state] = [await startBackend({ backend: "xai" }), newState()];
  const proxies = await Promise.all([0, 1].map(() => startServe(upstream, [], state)));
  const ask = async (at: number) => {
    const headers = { authorization: "Bearer key-of-the-user", "thread-id": `${at}` };
    expect(await post(proxies[at].origin, refusedAtFirst, headers)).toContain("completed");
    return upstream.refusals.length;
  };
  expect([await ask(0), await ask(1)]).toEqual([1, 1]);

  const files = filesIn(state.env.XDG_STATE_HOME);
  expect(files.map((file) => readFileSync(file, "utf8")).join()).not.toContain("of-the-user");
  for (const file of files) truncateSync(file, 20);
  expect(await invoke(["lessons"], state)).toMatchObject({ code: 0, stdout: "" });
  expect([await ask(1), await ask(0)]).toEqual([2, 2]);
});

test("with the memory store, no file is written", async () => {
  const state = newState();
  const { origin } = await startServe(
    await startBackend({ backend: "xai" }),
    ["--store", "memory"],
    state,
  );
  await post(origin, refusedAtFirst);
  expect(readdirSync(state.env.XDG_STATE_HOME)).toEqual([]);
});
