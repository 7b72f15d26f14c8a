// `check` and `doctor` for clients of Chat Completions and Messages.
import { once } from "node:events";
import { createServer } from "node:http";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import {
  assistantMessage,
  functionCall,
  functionTool,
  nativeBody,
  nativeEvents,
  nativeFrames,
  nativeRequest,
  replayOf,
  userMessage,
} from "@callward/fixtures";
import { describe, expect, onTestFinished, test } from "vitest";
import { folderWith, startServe } from "./support/callward.js";
import { doctor, invoke } from "./support/in-process.js";

const push = functionCall("bash", { command: "git push" });
const parameters = { type: "object", properties: { command: { type: "string" } } };
const ASKED = {
  model: "m",
  stream: true,
  input: [userMessage("Go.")],
  tools: [functionTool("bash", { parameters })],
};

/** Has one API. It counts a token for every three bytes, but skips a system message that comes late. */
async function startServer(api, path, items?, onHeaders?) {
  async function answer(request, response) {
    if (request.url !== path) return void response.writeHead(404).end();
    onHeaders?.(request.headers);
    const { messages, ...rest } = JSON.parse(await text(request));
    const start = messages.findIndex(({ role }) => role === "user");
    const read = JSON.stringify([
      rest,
      messages.filter(({ role }, at) => at < start || role !== "system"),
    ]);
    const obeyed = read.includes("Call the tool")
      ? functionCall("look_up", { query: "otter" })
      : assistantMessage("OK");
    const events = nativeEvents(api, items ?? [obeyed], {
      inputTokens: Math.round(read.length / 3),
    });
    response.writeHead(200, { "content-type": "text/event-stream" });
    response.end(nativeFrames(api, events).join(""));
  }
  const server = createServer((...both) => void answer(...both)).listen(0, "127.0.0.1");
  onTestFinished(() => void server.close());
  await once(server, "listening");
  return `http://127.0.0.1:${server.address().port}/v1`;
}

describe.each([
  ["chat", "/v1/chat/completions", "pi", "claude"],
  ["messages", "/v1/messages", "claude", "pi"],
] as const)("%s", (api, path, agent, otherAgent) => {
  const streamOf = (...items) => nativeFrames(api, nativeEvents(api, items)).join("");

  test("check finds a replay in a stream and in a body, and mends them", async () => {
    const cwd = folderWith({
      request: JSON.stringify(nativeRequest(api, ASKED)),
      stream: streamOf(push, replayOf(push)),
      body: JSON.stringify(nativeBody(api, [push, replayOf(push)])),
    });
    const { code, stdout } = await invoke(["check", "--json", "request", "stream", "body"], {
      cwd,
    });
    expect({ code, ...JSON.parse(stdout) }).toMatchObject({
      code: 1,
      findings: [
        { file: "stream", rule: "dedupe" },
        { file: "body", rule: "dedupe" },
      ],
      examined: { requests: 1, responses: 2, calls: 4 },
    });
    expect(
      (await invoke(["check", "--fix", "--request", "request", "stream"], { cwd })).stdout,
    ).toBe(streamOf(push));
  });

  test("check finds in a capture what the proxy did", async () => {
    const captures = join(folderWith({}), "captures");
    const upstream = await startServer(api, path, [push, replayOf(push)]);
    const proxy = await startServe({ url: upstream }, [
      "--profile",
      "openai",
      "--capture",
      captures,
    ]);
    const body = JSON.stringify(nativeRequest(api, ASKED));
    await (await fetch(new URL(path, proxy.origin), { method: "POST", body })).text();
    await proxy.stop();
    const { findings } = JSON.parse((await invoke(["check", "--json", captures])).stdout);
    expect(findings).toMatchObject([{ rule: "dedupe", action: "fixed" }]);
  });

  test("doctor finds a part that is dropped silently, and its cure", async () => {
    const upstream = await startServer(api, path);
    const run = await doctor(["--agent", agent, "--upstream", upstream, "-m", "m"]);
    expect(run).toMatchObject({
      code: 0,
      agent,
      command: `callward ${agent} --upstream ${upstream} --profile functions-only -- --model m`,
    });
    expect(run.table).toMatchObject({
      "function-tools": ["ok: works", "ok: works"],
      "system-messages": ["fail: a later one: dropped silently", "ok: works"],
      streaming: ["ok: works", "ok: works"],
      call: ["ok: the model made one", "ok: the model made one"],
    });
  });

  test("doctor says that the backend lacks another agent's API", async () => {
    const run = await doctor([
      "--agent",
      otherAgent,
      "--upstream",
      await startServer(api, path),
      "-m",
      "m",
    ]);
    expect([run.code, run.table.api[1]]).toEqual([1, expect.stringMatching(/^fail: no .* API$/)]);
  });
});

test("doctor finds the agent's own backend, and sends Anthropic's key in its header", async () => {
  const keys = new Set();
  const upstream = await startServer("messages", "/v1/messages", undefined, (headers) =>
    keys.add(headers["x-api-key"]),
  );
  const env = {
    HOME: folderWith(),
    ANTHROPIC_BASE_URL: upstream.replace("/v1", ""),
    KEY: "sk-ant-api-made-up",
  };
  const run = await doctor(["--agent", "claude", "-m", "m", "--api-key-env", "KEY"], { env });
  expect([run.code, run.upstream, keys]).toEqual([0, upstream, new Set([env.KEY])]);
});
