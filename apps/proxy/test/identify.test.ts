// How the commands pick a profile when none is named.
import { once } from "node:events";
import { createServer, request as httpRequest, type RequestListener } from "node:http";
import type { AddressInfo } from "node:net";
import { createGuard } from "@callward/core";
import { classicRequest, customTool, functionTool, liteRequest, request } from "@callward/fixtures";
import type { MockUpstream } from "@callward/mock-upstream";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import type { ProxyOptions } from "../src/index.js";
import { identifyUpstream, listen, resolveConfig } from "../src/internal.js";
import { clientsOf, startRig, startUpstream } from "./support/rig.js";

/** A proxy with the defaults of `callward serve`. */
async function startCommand(upstream: string, options: ProxyOptions = {}) {
  const said: string[] = [];
  const settings = { port: 0, upstream, logLevel: "silent", limits: { drain: "1ms" } } as const;
  const proxy = await listen(resolveConfig({ ...settings, ...options }), {
    onIdentity: (sentence) => said.push(sentence.replace(/127\.0\.0\.1:\d+/, "HOST")),
  });
  onTestFinished(() => proxy.close());
  return { proxy, said, ...clientsOf(proxy.origin) };
}

async function startServer(listener: RequestListener): Promise<string> {
  const server = createServer(listener);
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
}

const answering =
  (answers: Record<string, unknown>, otherwise = 404): RequestListener =>
  ({ url }, response) =>
    response.writeHead(url in answers ? 200 : otherwise).end(JSON.stringify(answers[url] ?? {}));

const relayTo =
  ({ origin }: MockUpstream): RequestListener =>
  (incoming, response) => {
    const { method, headers, url } = incoming;
    const outgoing = httpRequest(origin + url, { method, headers }, (answer) =>
      answer.pipe(response.writeHead(answer.statusCode, answer.headers)),
    );
    incoming.pipe(outgoing);
  };

const down: RequestListener = (_, response) => response.destroy();
const questionsTo = ({ requests }: MockUpstream) =>
  requests.filter(({ url }) => !url.endsWith("/responses"));
const ownedBy = (...owners: string[]) => ({ data: owners.map((owned_by) => ({ owned_by })) });

describe("by host", () => {
  function pick(url: string, profiles = []) {
    const guard = createGuard({ profiles });
    return guard.forUpstream(url) === guard ? undefined : guard.forUpstream(url).profile.name;
  }

  test.each([
    ["https://api.openai.com/v1", "openai"],
    ["https://API.x.ai./v1", "xai"],
    ["https://api.deepseek.com", "deepseek"],
    ["https://team.openai.azure.com/openai/v1", "azure"],
    ["https://team.services.ai.azure.com/openai/v1", "azure"],
    ["https://api.business.githubcopilot.com", "copilot"],
    ["https://chatgpt.com/backend-api/codex", "chatgpt"],
    ["https://api.x.ai.example.com/v1", undefined],
    ["https://notchatgpt.com", undefined],
    ["https://example.com/api.deepseek.com", undefined],
  ])("%s gets %s", (url, name) => expect(pick(url)).toBe(name));

  test("the user's profiles win, may name a port, and inherit only the hosts that they replace", () => {
    const own = [
      { name: "mine", hosts: ["api.x.ai", "box:81"] },
      { name: "deepseek" },
      { name: "child", extends: ["copilot"] },
    ];
    const hosts = ["api.x.ai", "box:81", "box:82", "api.deepseek.com", "api.githubcopilot.com"];
    const names = hosts.map((host) => pick(`http://${host}`, own));
    expect(names).toEqual(["mine", "mine", undefined, "deepseek", "copilot"]);
  });

  test("a known host is asked nothing", async () => {
    const upstream = await startUpstream({ backend: "xai" });
    const profiles = [{ name: "auto", extends: ["xai"], hosts: ["127.0.0.1"] }];
    const { send, said } = await startCommand(upstream.url, { profiles });
    expect((await send(liteRequest())).status).toBe(200);
    expect(upstream.requests).toHaveLength(1);
    expect(said).toEqual(["Using the auto profile for HOST."]);
  });

  test.each([
    [{}, undefined, 1],
    [{ originator: "codex_exec" }, 1, 0],
    [{ originator: "an-editor", "x-codex-turn-metadata": "{}" }, 1, 0],
  ])("chatgpt is picked only for clients other than Codex: %j", async (headers, sent, lines) => {
    const upstream = await startUpstream();
    const profiles = [{ name: "chatgpt", extends: ["chatgpt"], hosts: ["127.0.0.1"] }];
    const { proxy, send, said } = await startCommand(upstream.url, { profiles });
    await proxy.identify("/v1");
    await send(request({ temperature: 1 }), { headers });
    expect([upstream.turns[0].body.temperature, said.length]).toEqual([sent, lines]);
  });
});

describe("by the server's word", () => {
  test.each([
    ["llama.cpp", undefined, 9000],
    ["ollama", "0.24.0", undefined],
    ["lmstudio", undefined, 9000],
    ["vllm", "0.23.0", 9000],
    ["sglang", undefined, 9000],
    ["litellm", "1.82.6", undefined],
  ] as const)("%s", async (backend, version, size) => {
    const upstream = await startUpstream({ backend, model: { name: "m", contextSize: 9000 } });
    const found = await identifyUpstream({ upstream: upstream.url });
    expect(found).toMatchObject({ source: "server", profile: backend, server: backend, version });
    expect(upstream.requests.filter((r) => r.method !== "GET" || r.url === "/health")).toEqual([]);
    expect(await found.models.contextSizeOf("m")).toBe(size);
  });

  test.each([
    ["llama.cpp", "llama.cpp"],
    ["vllm", "vllm"],
    ["litellm", "litellm"],
    ["openai", "openai"],
  ] as const)("%s behind a key that callward lacks gets %s", async (backend, profile) => {
    const upstream = await startUpstream({ backend, apiKey: "key" });
    const found = await identifyUpstream({ upstream: upstream.url });
    expect([found.profile, found.source === "silent"]).toEqual([profile, false]);
  });

  test.each([
    ["LiteLLM with no version", { "/health/liveliness": "I'm alive!" }, "litellm"],
    ["a gateway to vLLM and more", { "/v1/models": ownedBy("vllm", "acme") }, undefined],
    ["any service with a version", { "/version": { version: "1.0" } }, undefined],
    ["text in place of a version", { "/api/version": { version: "1\u001b[2J" } }, undefined],
  ])("%s", async (_, answers, server) => {
    const upstream = await startServer(answering(answers));
    expect((await identifyUpstream({ upstream })).server).toBe(server);
  });

  test("under another base path, only the list of models is asked for", async () => {
    const listener = vi.fn(answering({ "/a/v1/models": ownedBy("vllm") }));
    const origin = await startServer(listener);
    expect((await identifyUpstream({ upstream: `${origin}/a/v1` })).profile).toBe("vllm");
    expect((await identifyUpstream({ upstream: `${origin}/b/v1` })).source).toBe("unknown");
    expect(listener.mock.calls.map(([{ url }]) => url)).toEqual(["/a/v1/models", "/b/v1/models"]);
  });

  test("a gateway's context size is the least among a model's deployments", async () => {
    const entry = (model_name, max_input_tokens) => ({
      model_name,
      model_info: { max_input_tokens },
    });
    const data = [entry("m", 8), entry("m", null), entry("m", 4), entry("other", 2)];
    const upstream = await startServer(answering({ "/model/info": { data } }));
    const { models } = await identifyUpstream({ upstream, profile: "litellm" });
    expect([await models.contextSizeOf("m"), await models.contextSizeOf("x")]).toEqual([
      4,
      undefined,
    ]);
  });

  test.each([
    ["http://127.0.0.1:8080/v1", true],
    ["http://localhost:11434/v1", true],
    ["https://gateway.example/v1", false],
    ["no URL", false],
    [undefined, false],
  ])("LiteLLM's deployment at %s needs flat functions: %s", async (api_base, needs) => {
    const data = [{ model_name: "m", litellm_params: { api_base } }, { model_name: "other" }];
    const upstream = await startServer(answering({ "/model/info": { data } }));
    const { models } = await identifyUpstream({ upstream, profile: "litellm" });
    expect((await models.switchesFor("m"))?.rules.includes("lower-custom-tools") ?? false).toBe(
      needs,
    );
    expect(await models.switchesFor("other")).toBeUndefined();
  });

  test("a gateway that keeps its list behind a key is asked once", async () => {
    const listener = vi.fn(answering({}, 401));
    const upstream = await startServer(listener);
    const { models } = await identifyUpstream({ upstream, profile: "litellm" });
    expect([await models.switchesFor("m"), await models.switchesFor("m")]).toEqual([
      undefined,
      undefined,
    ]);
    expect(listener.mock.calls.filter(([{ url }]) => url === "/model/info")).toHaveLength(1);
  });

  test("Ollama's context size comes from the Modelfile until the model is loaded", async () => {
    const models = [];
    const upstream = await startServer(
      answering({
        "/api/version": { version: "0.24.0" },
        "/api/show": { parameters: "top_k    20\nnum_ctx    32768" },
        "/api/ps": { models },
      }),
    );
    const facts = (await identifyUpstream({ upstream })).models;
    expect(await facts.contextSizeOf("m")).toBe(32_768);
    models.push({ name: "m:latest", context_length: 8192 });
    expect(await facts.contextSizeOf("m")).toBe(8192);
  });
});

describe("a running proxy", () => {
  test("follows the profile on turns, upgrades and the status page, and says so once", async () => {
    const upstream = await startUpstream({ backend: "sglang" });
    const { send, connect, get, said } = await startCommand(upstream.url);
    const path = "/backend-api/codex/responses";
    const [{ head }, ...turns] = await Promise.all([
      connect(),
      send(liteRequest()),
      send(liteRequest(), { path }),
    ]);
    expect([head.statusCode, ...turns.map(({ status }) => status)]).toEqual([426, 200, 200]);
    expect(said).toEqual(["HOST is SGLang; using the sglang profile."]);
    expect(questionsTo(upstream).map(({ headers }) => headers.authorization)).toEqual([undefined]);
    expect((await get("/")).text).toContain("is SGLang; using the sglang profile.");
  });

  test.each([undefined, "key"])("gives an unknown server the client's bytes", async (apiKey) => {
    const upstream = await startUpstream({ apiKey });
    const { send, connect } = await startCommand(upstream.url);
    const text = JSON.stringify(classicRequest(), null, 1);
    await send(text);
    const asked = questionsTo(upstream).length;
    await send(text);
    expect(upstream.turns.map(({ raw }) => String(raw))).toEqual([text, text]);
    expect(questionsTo(upstream)).toHaveLength(asked);
    expect((await connect()).head.statusCode).toBe(101);
  });

  test.each([
    ["is down", down],
    ["is starting", answering({}, 503)],
  ])("is right on the first turn after a server that %s comes up", async (_, before) => {
    let listener = before;
    const origin = await startServer((...args) => listener(...args));
    const { proxy, send, said } = await startCommand(`${origin}/v1`);
    await proxy.identify("/v1");
    for (let turn = 0; turn < 3; turn++) await send(request());
    const upstream = await startUpstream({ backend: "ollama" });
    listener = relayTo(upstream);
    expect((await send(liteRequest())).status).toBe(200);
    expect(upstream.refusals).toEqual([]);
    expect(said).toEqual([
      expect.stringContaining("asked again"),
      expect.stringContaining("Ollama"),
    ]);
  });

  test("asks again after an outage, since another server may have taken the address", async () => {
    let listener = relayTo(await startUpstream({ backend: "vllm" }));
    const { send, said } = await startCommand(
      `${await startServer((...all) => listener(...all))}/v1`,
    );
    for (const next of [down, down, relayTo(await startUpstream({ backend: "sglang" })), down]) {
      await send(request());
      listener = next;
    }
    expect(said).toEqual([expect.stringContaining("vLLM"), expect.stringContaining("SGLang")]);
  });

  test("a reload keeps what a server that is now busy has said, unless the upstream changes", async () => {
    const ollama = await startUpstream({ backend: "ollama" });
    let isBusy = false;
    const origin = await startServer((incoming, response) =>
      isBusy ? void response.writeHead(503).end() : relayTo(ollama)(incoming, response),
    );
    const { proxy } = await startCommand(`${origin}/v1`);
    async function known() {
      const { server, models } = await proxy.identify("/v1");
      return { server, switches: await models?.switchesFor("mock") };
    }
    const before = await known();
    expect(before).toMatchObject({ server: "ollama", switches: { rules: expect.any(Array) } });

    isBusy = true;
    await proxy.reload(async () =>
      resolveConfig({ upstream: { url: `${origin}/v1`, apiKey: "new" } }),
    );
    expect(await known()).toEqual(before);
    await proxy.reload(async () => resolveConfig({ upstream: `${origin}/other/v1` }));
    expect(await known()).toEqual({});
  });

  test("stops asking a server that serves turns and answers no question", async () => {
    const [relay, refuse] = [relayTo(await startUpstream()), vi.fn(answering({}, 503))];
    const origin = await startServer((incoming, response) =>
      (incoming.method === "GET" ? refuse : relay)(incoming, response),
    );
    const { send } = await startCommand(`${origin}/v1`);
    for (let turn = 0; turn < 5; turn++) expect((await send(request())).status).toBe(200);
    expect(refuse).toHaveBeenCalledTimes(2);
  });

  test("in a dry run says what it found, and changes nothing", async () => {
    const upstream = await startUpstream({ backend: "sglang" });
    const { send, said } = await startCommand(upstream.url, { dryRun: true });
    expect((await send(liteRequest())).status).toBe(400);
    expect([said.length, upstream.refusals.length]).toEqual([1, 1]);
  });

  test.each<ProxyOptions>([
    { profile: "OpenAI" },
    { profile: "azure" },
    { profile: "auto", profiles: [{ name: "auto" }] },
    { profiles: [{ name: "openai", dropFields: ["user"] }] },
  ])("asks nothing under %j", async (options) => {
    const upstream = await startUpstream({ backend: "ollama" });
    const { proxy, send, said } = await startCommand(upstream.url, options);
    await proxy.identify("/v1");
    await send(request());
    expect([questionsTo(upstream), said]).toEqual([[], []]);
  });

  test("learns from LiteLLM's words, and not from the declaration that it quotes", async () => {
    const upstream = await startUpstream({ backend: "litellm" });
    const description = "Maximum number of tools to return. Defaults to 8.";
    const parameters = { type: "object", properties: { limit: { type: "number", description } } };
    const functions = Array.from({ length: 9 }, (_, at) => functionTool(`f${at}`));
    const tools = [...functions, { type: "tool_search", execution: "client", parameters }];
    const { send } = await startCommand(upstream.url);
    expect((await send(request({ tools }))).status).toBe(200);
    expect(upstream.turns[0].offeredTools).toHaveLength(10);
  });

  test("startProxy identifies its upstream too", async () => {
    const { upstream, send } = await startRig({ backend: "ollama" }, { profile: undefined });
    expect((await send(liteRequest())).status).toBe(200);
    expect(upstream.refusals).toEqual([]);
  });

  test.each<[ProxyOptions, number]>([
    [{}, 200],
    [{ profile: "azure" }, 200],
    [{ profile: "openai" }, 200],
    [{ rules: { learn: "off" } }, 400],
    [{ dryRun: true }, 400],
  ])("under %j a refused kind of tool ends in %i", async (options, status) => {
    const upstream = await startUpstream({ backend: "functions-only" });
    const { send } = await startCommand(upstream.url, options);
    expect((await send(request({ tools: [customTool("c")] }))).status).toBe(status);
  });

  test.each<[ProxyOptions, string | undefined]>([
    [{}, "context_length_exceeded"],
    [{ profile: "mine", profiles: [{ name: "mine" }] }, "context_length_exceeded"],
    [{ profile: "openai" }, "context_length_exceeded"],
    [{ rules: { "context-overflow": "off" } }, undefined],
    [{ dryRun: true }, undefined],
  ])("under %j an overflow has the code %s", async (options, code) => {
    const error = { message: "The prompt is too long." };
    const origin = await startServer((_, response) =>
      response
        .writeHead(400, { "content-type": "application/json" })
        .end(JSON.stringify({ error })),
    );
    const { send } = await startCommand(origin, options);
    expect((await send(request())).json.error.code).toBe(code);
  });
});
