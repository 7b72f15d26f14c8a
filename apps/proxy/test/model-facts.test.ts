// What the proxy asks a local server about its models, against a server that says what it is told.
import { once } from "node:events";
import { createServer, type RequestListener } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import { expect, onTestFinished, test, vi } from "vitest";
import { modelFactsOf } from "../src/backend/model-facts.js";
import { resolveConfig } from "../src/config/resolve.js";
import { upstreamsOf } from "../src/transport/upstream.js";
import { startGuard } from "./support/rig.js";

async function startServer(answers: Record<string, object | RequestListener>, base = "/v1") {
  const asked = [];
  const serve = async (request, response) => {
    const { method, url = "", headers } = request;
    const isVersion = url === "/api/version" && "/api/show" in answers;
    if (!isVersion) asked.push({ method, url, headers, body: await text(request) });
    const answer = isVersion ? (answers[url] ?? { version: "0.33.0" }) : answers[url];
    if (typeof answer === "function") answer(request, response);
    else response.writeHead(answer ? 200 : 404).end(JSON.stringify(answer ?? {}));
  };
  const server = createServer((request, response) => void serve(request, response));
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}${base}`;
  const upstream = upstreamsOf(resolveConfig({ upstream: url }).config).get("/v1");
  const facts = modelFactsOf(() => upstream);
  return { url, asked, ollama: facts.ollama, llama: facts["llama.cpp"] };
}

function skip(ms: number) {
  vi.setSystemTime(Date.now() + ms);
  onTestFinished(() => void vi.useRealTimers());
}

const BLIND = { modalities: { vision: false } };

test.each([
  [["completion"], { rules: ["image-notes"], dropFields: ["reasoning.effort"] }],
  [["vision"], { rules: [], dropFields: ["reasoning.effort"] }],
  [["thinking"], { rules: ["image-notes"], dropFields: [] }],
  [undefined, { rules: [], dropFields: [] }],
])("Ollama's capabilities %j", async (capabilities, switches) => {
  const { ollama, asked } = await startServer({ "/api/show": { capabilities } });
  expect(await ollama.switchesFor("m")).toEqual(switches);
  expect(asked).toMatchObject([{ method: "POST", body: '{"model":"m"}' }]);
});

test.each([
  [BLIND, ["image-notes"]],
  [{ chat_template: "raise_exception('Conversation roles must alternate')" }, ["alternate-roles"]],
  [
    { chat_template: "Tool call IDs should be alphanumeric strings with length 9!" },
    ["short-call-ids"],
  ],
  [{ chat_template: "{{ messages }}", modalities: { vision: true } }, undefined],
  [{ chat_template: 7, modalities: null }, undefined],
])("llama-server's properties %j", async (props, rules) => {
  const { llama } = await startServer({ "/props": props });
  expect((await llama.switchesFor("m"))?.rules).toEqual(rules);
});

test("Ollama's context size is known as soon as the model is loaded", async () => {
  const models = [{ name: "m:8b", context_length: 1 }];
  const { ollama } = await startServer({ "/api/ps": { models } });
  expect(await ollama.contextSizeOf("M")).toBeUndefined();
  models.push({ name: "m:latest", context_length: 2 }, { name: "h:5/m:latest", context_length: 3 });
  const sizes = ["m:8b", "M", "h:5/m"].map((model) => ollama.contextSizeOf(model));
  expect(await Promise.all(sizes)).toEqual([1, 2, 3]);
});

test.each([
  ["0.24.0", []],
  ["0.32.9", []],
  ["0.32.11", ["web_search"]],
  ["1.0.0-rc1", ["web_search"]],
])("Ollama %s gets the hosted tools %j", async (version, types) => {
  const { url, asked } = await startServer({ "/api/version": { version }, "/api/show": {} });
  const { send } = await startGuard(url, { profile: "ollama", rules: { learn: "off" } });
  await send({ model: "m", input: "Hi.", tools: [{ type: "web_search" }, { type: "mcp" }] });
  const { tools = [] } = JSON.parse(asked.find((each) => each.url === "/v1/responses").body);
  expect(tools.map(({ type }) => type)).toEqual(types);
});

test.each([
  ["m:120b-cloud", {}, 9, false],
  ["m:cloud", {}, 9, false],
  ["copy", { remote_host: "https://cloud.test" }, 9, false],
  ["m-cloud", {}, undefined, true],
])("Ollama's %s %j has the size %s, and is loaded: %s", async (model, shown, size, isLoaded) => {
  const model_info = { "a.vision.context_length": 1, "a.context_length": 9 };
  const { ollama, asked } = await startServer({ "/api/show": { ...shown, model_info } });
  await ollama.load(model);
  expect(await ollama.contextSizeOf(model)).toBe(size);
  expect(asked.some(({ url }) => url === "/api/generate")).toBe(isLoaded);
});

test("a model that Ollama lacks is not asked for", async () => {
  const { ollama, asked } = await startServer({ "/api/show": undefined });
  await ollama.load("m");
  expect(asked.map(({ url }) => url)).toEqual(["/api/show"]);
});

test("a llama.cpp router is asked about each model, and loads one only for a launcher", async () => {
  const { llama, asked } = await startServer({
    "/props": { role: "router", default_generation_settings: { n_ctx: 0 } },
    "/props?model=a%2Fb&autoload=false": { ...BLIND, default_generation_settings: { n_ctx: 8 } },
  });
  expect(await llama.switchesFor("a/b")).toEqual({ rules: ["image-notes"] });
  expect([await llama.contextSizeOf("a/b"), await llama.contextSizeOf("c")]).toEqual([
    8,
    undefined,
  ]);
  await llama.load("c");
  expect(asked.slice(-2).map(({ url }) => url)).toEqual([
    "/props?model=c&autoload=false",
    "/props?model=c",
  ]);
});

test("a launcher waits while llama-server loads its model", async () => {
  let busy = 3;
  const { llama } = await startServer({
    "/props": (_, response) =>
      response.writeHead(busy-- > 0 ? 503 : 200).end('{"default_generation_settings":{"n_ctx":8}}'),
  });
  await llama.load("m");
  expect(await llama.contextSizeOf("m")).toBe(8);
});

test("one answer serves many turns, for a while, and outlives a failure", async () => {
  const answers = { "/props": { default_generation_settings: { n_ctx: 8 } } };
  const { llama, asked } = await startServer(answers);
  await Promise.all([llama.switchesFor("a"), llama.switchesFor("b")]);
  expect(await llama.contextSizeOf("c")).toBe(8);
  expect(asked).toHaveLength(1);
  delete answers["/props"];
  skip(11_000);
  expect(await llama.contextSizeOf("c")).toBe(8);
  answers["/props"] = { default_generation_settings: { n_ctx: 9 } };
  expect(await llama.contextSizeOf("c")).toBe(9);
});

test("only so many models are remembered", async () => {
  const { ollama, asked } = await startServer({ "/api/show": {} });
  for (let at = 0; at <= 64; at++) await ollama.switchesFor(`m${at}`);
  for (const model of ["m64", "m0", "m".repeat(600)]) await ollama.switchesFor(model);
  expect(asked).toHaveLength(66);
});

test.each<[string, RequestListener]>([
  ["says nothing", () => {}],
  ["never ends its answer", (_, response) => response.write("{")],
])("a server that %s delays one turn only", async (_, answer) => {
  const { llama, asked } = await startServer({ "/props": answer });
  expect([await llama.switchesFor("m"), await llama.switchesFor("m")]).toEqual([
    undefined,
    undefined,
  ]);
  expect(asked).toHaveLength(1);
});

test.each<[string, object | RequestListener]>([
  ["a redirect", (_, response) => response.writeHead(307, { location: "/moved" }).end()],
  ["a huge answer", { ...BLIND, filler: "x".repeat(3 << 20) }],
  ["a web page", (_, response) => response.end("<html>")],
  ["a reset", (_, response) => response.destroy()],
])("%s tells nothing", async (_, answer) => {
  const { llama, asked } = await startServer({ "/props": answer, "/moved": BLIND });
  expect(await llama.switchesFor("m")).toBeUndefined();
  expect(asked).toHaveLength(1);
});

test.each([
  ["", ["/props"]],
  ["/v1/", ["/props"]],
  ["/team/v1", []],
])("with the base path %j it asks %j", async (base, urls) => {
  const { llama, asked } = await startServer({}, base);
  await llama.switchesFor("m");
  expect(asked.map(({ url }) => url)).toEqual(urls);
});

test("a turn follows the answer, which is asked for with no header of the client's", async () => {
  const { url, asked } = await startServer({ "/api/show": { capabilities: ["tools"] } });
  const { send } = await startGuard({ url, headers: { "x-team": "a" } }, { profile: "ollama" });
  await send({ model: "m", input: "Hi.", reasoning: { effort: "high" } });
  expect(asked[0]).toMatchObject({ url: "/api/show", headers: { "x-team": "a" } });
  expect(asked[0].headers).not.toHaveProperty("authorization");
  expect(JSON.parse(asked[1].body).reasoning?.effort).toBeUndefined();
});

test("a server that does not say that it is Ollama gets no POST", async () => {
  const { ollama, asked } = await startServer({});
  expect(await ollama.switchesFor("m")).toEqual({ dropTools: ["hosted"] });
  expect(asked).toMatchObject([{ method: "GET", url: "/api/version" }]);
});

test("under a profile that names no server, nothing is asked", async () => {
  const { url, asked } = await startServer({});
  await (await startGuard(url, { profile: "functions-only", rules: { learn: "off" } })).send({
    model: "m",
    input: "Hi.",
  });
  expect(asked.map((each) => each.url)).toEqual(["/v1/responses"]);
});
