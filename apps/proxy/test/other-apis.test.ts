// Chat Completions and Messages clients, through the service and through the plugin.
import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import {
  functionCall,
  functionTool,
  nativeBody,
  nativeEvents,
  nativeFrames,
  nativeRequest,
  outputFor,
  replayOf,
  userMessage,
} from "@callward/fixtures";
import Fastify from "fastify";
import { describe, expect, onTestFinished, test } from "vitest";
import { callwardPlugin } from "../src/index.js";
import { clientsOf, startGuard } from "./support/rig.js";

const push = functionCall("bash", { command: "git push" });
const parameters = { type: "object", properties: { command: { type: "string", pattern: "." } } };
const tools = [functionTool("bash", { parameters })];

describe.each([
  ["chat", "/v1/chat/completions"],
  ["messages", "/v1/messages?beta=true"],
] as const)("%s", (api, path) => {
  const streamOf = (...items) => nativeFrames(api, nativeEvents(api, items)).join("");
  const requestOf = (...history) =>
    nativeRequest(api, {
      model: "m",
      stream: true,
      tools,
      input: [userMessage("Go."), ...history],
    });

  async function startBackend() {
    const got = [];
    async function answer(request, response) {
      if (request.method === "GET") return void response.writeHead(404).end();
      got.push([request.url, await text(request)]);
      response.writeHead(200, { "content-type": "text/event-stream" });
      response.end(
        JSON.parse(got.at(-1)[1]).stream
          ? streamOf(push, replayOf(push))
          : JSON.stringify(nativeBody(api, [push])),
      );
    }
    const server = createServer((...both) => void answer(...both)).listen(0, "127.0.0.1");
    onTestFinished(() => void server.close());
    await once(server, "listening");
    return { got, url: `http://127.0.0.1:${server.address().port}/v1` };
  }

  test("the service hides a replay, and counts the turn under its API", async () => {
    const backend = await startBackend();
    const { send, metric } = await startGuard(backend.url);
    expect((await send(requestOf(), { path })).text).toBe(streamOf(push));
    expect(backend.got).toEqual([[path, JSON.stringify(requestOf())]]);
    expect(await metric(`turns_total{transport="http",api="${api}"`)).toBe(1);
  });

  test("so does the plugin", async () => {
    const app = Fastify();
    await app.register(callwardPlugin, { upstream: (await startBackend()).url, profile: "openai" });
    onTestFinished(() => app.close());
    const { send } = clientsOf(await app.listen({ host: "127.0.0.1", port: 0 }));
    expect((await send(requestOf(), { path })).text).toBe(streamOf(push));
  });

  test("a long thread is edited alike in every turn, once its parts are reused", async () => {
    const backend = await startBackend();
    const { send } = await startGuard(backend.url, { profile: "llama.cpp" });
    const history = [];
    for (let turn = 0; turn < 4; turn++) {
      const call = functionCall("bash", { command: `cat ${turn}` });
      history.push(call, outputFor(call, "ü".repeat(20_000)));
      const body = JSON.stringify(requestOf(...history));
      await send(body, { path });
      expect(backend.got.at(-1)).toEqual([path, body.replace(',"pattern":"."', "")]);
    }
  });

  test.runIf(api === "messages")(
    "an SDK is told in its own code to go on without a thread",
    async () => {
      const backend = await startBackend();
      const { send } = await startGuard(backend.url, { profile: "ollama" });
      const thread = { type: "continue", previous_message_id: "msg_1" };
      const { status, text: body } = await send({ ...requestOf(), thread }, { path });
      expect([
        status,
        backend.got.filter(([url]) => url === path),
        JSON.parse(body).error,
      ]).toMatchObject([
        400,
        [],
        { code: "callward_no_threads", details: { error_code: "thread_unsupported_request" } },
      ]);
    },
  );

  test("a rule's reason reaches the client, and not the log", async () => {
    const inspect = () => ({ action: "refuse", reason: "No git push." });
    const { send, logs } = await startGuard((await startBackend()).url, {
      callRules: [{ id: "no", summary: "", inspect }],
    });
    const answer = await send({ ...requestOf(), stream: false }, { path });
    expect([answer.status, answer.text]).toEqual([400, expect.stringContaining("No git push.")]);
    expect(logs.join()).not.toContain("git push");
  });

  test("callward's own error has the shape of the API", async () => {
    const { send } = await startGuard((await startBackend()).url, { limits: { body: "100B" } });
    const { error, type } = JSON.parse((await send(requestOf(), { path })).text);
    expect([type, error.type, error.code]).toEqual([
      api === "messages" ? "error" : undefined,
      "invalid_request_error",
      "callward_body_limit",
    ]);
  });
});
