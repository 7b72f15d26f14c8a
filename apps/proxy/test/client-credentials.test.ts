// Which of a client's credentials reach the upstream.
import { createGuard } from "@callward/core";
import { request } from "@callward/fixtures";
import type { BackendName } from "@callward/mock-upstream";
import { expect, onTestFinished, test } from "vitest";
import { isOpenAi, isOtherVendor } from "../src/backend/vendor.js";
import { connectCommands } from "../src/connect-commands.js";
import { listen, resolveConfig } from "../src/internal.js";
import type { ServiceOptions } from "../src/options.js";
import { clientsOf, startUpstream } from "./support/rig.js";

const jwt = (claims: object): string =>
  `e30.${Buffer.from(JSON.stringify(claims)).toString("base64url")}.none`;
const TOKEN = jwt({ "https://api.openai.com/auth": {} });
const LOGIN = { authorization: `Bearer ${TOKEN}`, "chatgpt-account-id": "account-1" };

/** A proxy with the defaults of `callward serve`, which has not yet asked what its upstream is. */
async function serveOn(
  backend: BackendName | undefined,
  more = (_url: string): ServiceOptions => ({}),
) {
  const upstream = await startUpstream({ backend });
  const { clientCredentials, ...settings } = more(upstream.url);
  const warnings: string[] = [];
  const logger = { debug() {}, info() {}, error() {}, warn: (_, line) => void warnings.push(line) };
  const limits = { drain: "1ms" };
  const resolved = resolveConfig({ port: 0, upstream: upstream.url, limits, ...settings });
  const proxy = await listen(resolved, { logger, clientCredentials });
  onTestFinished(() => proxy.close());
  const received = (): string =>
    JSON.stringify([
      upstream.requests.map(({ url, headers }) => [url, headers]),
      upstream.upgrades,
    ]);
  return { upstream, warnings, received, ...clientsOf(proxy.origin) };
}

test.each(["llama.cpp", "ollama", "vllm", "litellm"] as const)(
  "%s gets no ChatGPT login, by any route, and still answers",
  async (backend) => {
    const { get, send, connect, received, warnings } = await serveOn(backend);
    await get("/v1/models?first", LOGIN);
    await get("/api/tags", LOGIN);
    await connect({ path: "/v1/realtime", headers: LOGIN });
    for (const path of ["/v1/responses", "/backend-api/codex/responses"]) {
      expect((await send(request(), { path, headers: LOGIN })).status).toBe(200);
    }
    await send(request(), { headers: { authorization: LOGIN.authorization } });
    expect(received()).toContain("/v1/models?first");
    expect(received()).not.toMatch(new RegExp(`${TOKEN}|account-1`));
    expect(warnings.filter((line) => line.includes("chatgpt_upstream"))).toHaveLength(1);
  },
);

test.each(["its-own-key", jwt({ iss: "a-company" })])(
  "llama-server gets the key %s",
  async (key) => {
    const { send, upstream } = await serveOn("llama.cpp");
    await send(request(), { headers: { authorization: `Bearer ${key}` } });
    expect(upstream.turns[0].headers.authorization).toBe(`Bearer ${key}`);
  },
);

test.each<[string, BackendName | undefined, (url: string) => ServiceOptions]>([
  ["an unknown server", undefined, () => ({})],
  ["a server that chatgpt_upstream names", "litellm", (url) => ({ chatgptUpstream: url })],
  ["the server of the client's own config", "litellm", () => ({ clientCredentials: "forward" })],
])("the login goes to %s", async (_, backend, more) => {
  const { send, upstream } = await serveOn(backend, more);
  await send(request(), { headers: LOGIN });
  expect(upstream.turns[0].headers).toMatchObject(LOGIN);
});

test("a launcher can withhold every credential, and the rest of the request stays", async () => {
  const { send, connect, upstream, received } = await serveOn(undefined, (url) => ({
    clientCredentials: "withhold",
    upstream: { url, headers: { "api-key": "held" } },
  }));
  const secrets = ["authorization", "x-api-key", "cookie", "openai-organization"];
  const headers = {
    ...Object.fromEntries(secrets.map((name) => [name, "planted"])),
    "thread-id": "t",
  };
  const path = "/v1/responses?key=planted&api-version=1";
  await send(request(), { path, headers });
  await connect({ path, headers });
  const kept = {
    url: "/v1/responses?api-version=1",
    headers: { "thread-id": "t", "api-key": "held" },
  };
  expect([upstream.requests.at(-1), upstream.upgrades[0]]).toMatchObject([kept, kept]);
  expect(received()).not.toContain("planted");
});

test.each([
  ["https://api.x.ai/v1", "openai", true],
  ["https://team.openai.azure.com/openai/v1", "functions-only", true],
  ["https://gateway.test/v1", "deepseek", true],
  ["https://gateway.test/v1", "functions-only", false],
  ["https://chatgpt.com/backend-api/codex", "chatgpt", false],
])("%s under the %s profile is another vendor's: %s", (url, profile, expected) => {
  const identity = { source: "named", guard: createGuard({ profile }), server: undefined } as const;
  expect(isOtherVendor(new URL(url), identity)).toBe(expected);
});

test.each([
  ["https://eu.api.openai.com/v1", true],
  ["https://chatgpt.com/backend-api/codex", true],
  ["http://api.openai.com/v1", false],
  ["https://api.openai.com.gateway.test/v1", false],
])("%s is OpenAI: %s", (url, expected) => expect(isOpenAi(url)).toBe(expected));

const LOCAL = "http://127.0.0.1:9/v1";

test.each([
  [{}, ["an OpenAI API key", "a ChatGPT login"]],
  [{ upstream: LOCAL }, []],
  [{ upstream: LOCAL, token: "t" }, []],
  [{ upstream: LOCAL, chatgptUpstream: LOCAL }, ["a ChatGPT login"]],
])("with %j, the printed commands send %j", (settings, sent) => {
  const labels = connectCommands("http://proxy.test", resolveConfig(settings).config)
    .filter(([, command]) => /model_provider=openai|requires_openai_auth=true/.test(command))
    .map(([label]) => label.replace("Codex with ", ""));
  expect(labels).toEqual(sent);
});
