import { once } from "node:events";
import { createServer, type RequestListener } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import {
  assistantMessage,
  functionCall,
  functionTool,
  type Item,
  namespaceTool,
  request as requestWith,
  usage,
} from "@callward/fixtures";
import type { MockOptions, MockUpstream, ReceivedRequest } from "@callward/mock-upstream";
import { describe, expect, onTestFinished, test } from "vitest";
import { callward, folderWith, post, startBackend, startServe } from "./support/callward.js";
import { doctor, invoke } from "./support/in-process.js";

const KEY = "sk-made-up-for-tests";
const WORKS = "ok: works";
const DROPPED = "fail: dropped silently";

const obey = ({ input }: ReceivedRequest): Item[] =>
  JSON.stringify(input).includes("Call the tool")
    ? [assistantMessage("At once."), functionCall("look_up", { query: "otter" })]
    : [assistantMessage("OK")];

const start = (options?: MockOptions): Promise<MockUpstream> =>
  startBackend({ script: obey, ...options });

const at = ({ url }: { url: string }): string[] => ["--upstream", url, "-m", "mock"];

async function serve(
  listener: (...exchange: Parameters<RequestListener>) => unknown,
): Promise<{ url: string; close: () => void }> {
  const server = createServer((...exchange) => void listener(...exchange)).listen(0, "127.0.0.1");
  const close = (): void => void server.close();
  onTestFinished(close);
  await once(server, "listening");
  return { url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1`, close };
}

/** Hides what the backend is: only `/responses` passes, and none of its headers. */
const behindGateway = (upstream: MockUpstream): Promise<{ url: string }> =>
  serve(async (request, response) => {
    if (request.url !== "/v1/responses") return void response.writeHead(404).end();
    const body = await text(request);
    const answer = await fetch(`${upstream.url}/responses`, { method: "POST", body });
    response.writeHead(answer.status).end(await answer.text());
  });

describe("the table", () => {
  test.each([[[]], [["--profile", "chat-completions"]], [["--profile", "openai"]]])(
    "a chat backend is measured through the translation, with %j",
    async (flags) => {
      const upstream = await start({ backend: "chat-completions" });
      const run = await doctor([...at(upstream), ...flags]);
      expect(run).toMatchObject({ code: 0, profile: "chat-completions" });
      expect(run.saved).toBe(true);
      expect(run.table).toMatchObject({
        api: ["fail: only Chat Completions", "ok: translated to chat"],
        namespaces: ["unknown: no /responses", WORKS],
        call: ["unknown: no /responses", "ok: the model made one"],
      });
      expect(upstream.refusals).toEqual([]);
      expect(upstream.requests.filter(({ url }) => url.endsWith("/responses"))).toHaveLength(1);
      // The backend's own counts are used, and not the bound of one token for each byte.
      const bytes = upstream.turns.reduce((sum, { raw }) => sum + raw.length, 0);
      expect(run.sent.tokens).toBeLessThan(bytes / 2);
    },
  );

  test("a sound backend passes, and gets each probe once", async () => {
    const upstream = await start({
      script: (request) => ({
        output: obey(request),
        cachedTokens: request.raw.length > 9000 ? 7000 : 0,
      }),
    });
    const run = await doctor(at(upstream));
    expect(
      Object.values(run.table)
        .flat()
        .filter((cell) => !cell.startsWith("ok")),
    ).toEqual([]);
    expect(run).toMatchObject({
      code: 0,
      command: `callward codex --upstream ${upstream.url} -- -m mock`,
    });
    const bodies = upstream.turns.map(({ body }) => JSON.stringify(body));
    expect(new Set(bodies).size).toBe(bodies.length);
  });

  test("adds the tag without which Codex would pull the model", async () => {
    const upstream = await start({ backend: "ollama", model: { template: "qwen3.5" } });
    const { stdout } = await invoke(["doctor", "--upstream", upstream.url, "-m", "mock"]);
    expect(stdout).toMatch(/-m mock:latest\n$/);
  });

  test("shows what Ollama drops, in 80 columns", async () => {
    const upstream = await start({ backend: "ollama", model: { template: "qwen3.5" } });
    const { code, stdout, stderr } = await callward(["doctor", "--upstream", upstream.url]);
    expect(code).toBe(0);
    expect(stdout).toMatch(/^Developer messages +✗ dropped silently +✓ works$/m);
    expect(stdout).toMatch(/^Namespaces +✗ dropped silently +✓ works$/m);
    expect(stdout).toMatch(/^Streaming +✗ items are left unfinished +✓ works$/m);
    expect(stdout).toContain('unknown input item type: "additional_tools"');
    expect(stdout).toMatch(
      /Run:\n {2}callward codex --upstream \S+ \\\n +-- --oss .* -m mock:latest\n$/,
    );
    expect(stderr).toContain("Developer messages (6 of");
    expect((stdout + stderr).split("\n").filter(({ length }) => length > 80)).toEqual([]);
  });

  test.each([
    ["llama.cpp", "gpt-oss", "developer-messages", "fail: a second: dropped silently"],
    ["llama.cpp", "ministral-3", "user-messages", "fail: refused (500)"],
    ["llama.cpp", "mistral-small-3.2", "custom-tools", DROPPED],
    ["litellm", "qwen3", "additional-tools", DROPPED],
  ] as const)("%s with %s fails %s only without callward", async (backend, template, id, cell) => {
    const run = await doctor(at(await start({ backend, model: { template } })));
    expect(run.table[id]).toEqual([cell, WORKS]);
    expect(run.code).toBe(0);
  });

  test.each([
    ["ollama", 4096, "fail: 4,096 tokens: too few", 1],
    ["llama.cpp", 4096, "fail: 4,096 tokens: too few", 1],
    ["litellm", 4096, "fail: refused (400)", 1],
    ["llama.cpp", 16_384, "warn: 16,384 tokens: tight", 0],
  ] as const)("%s with a context of %i", async (backend, contextSize, cell, code) => {
    const run = await doctor(at(await start({ backend, model: { contextSize } })));
    expect(run.table.context?.[1]).toBe(cell);
    expect(run.code).toBe(code);
    expect(run.advice).toContainEqual(expect.stringContaining("10,000 tokens"));
  });

  test("a model that makes no call fails", async () => {
    const run = await doctor(at(await startBackend()));
    expect(run.table.call?.[1]).toBe("fail: the model made none");
    expect(run).toMatchObject({ code: 1, works: false, profile: "openai" });
  });

  test("a backend that counts no tokens is not said to drop anything", async () => {
    const fields = { usage: usage({ input: 0 }) };
    const run = await doctor(
      at(await start({ script: (request) => ({ output: obey(request), fields }) })),
    );
    expect(run.table.namespaces?.[0]).toBe("unknown: taken; no token count");
    expect(run).toMatchObject({ code: 0, advice: [expect.stringContaining("input_tokens")] });
  });

  test("a stream that breaks off fails", async () => {
    const fault = { kind: "end", afterEvents: 2 } as const;
    const upstream = await start({
      script: (request) => ({ output: obey(request), fault }),
    });
    const run = await doctor(at(upstream));
    expect(run.table.streaming?.[0]).toBe("fail: no final event");
    expect(run.code).toBe(1);
  });
});

describe("the cure", () => {
  const tools = [namespaceTool("mcp__wiki", [functionTool("find")])];
  const newState = () => ({ env: { XDG_STATE_HOME: folderWith() } });

  test.each(["functions-only", "chat-completions"] as const)(
    "for a %s backend is saved, and spares `serve` the refusals",
    async (backend) => {
      const [upstream, state] = [await start({ backend }), newState()];
      expect(await doctor(at(upstream), state)).toMatchObject({ code: 0, saved: true });
      const { origin } = await startServe(upstream, [], state);
      const posts = () => upstream.requests.filter(({ method }) => method === "POST").length;
      const before = posts();
      expect(await post(origin, requestWith({ model: "mock", tools }))).toContain("completed");
      expect(posts() - before).toBe(1);
    },
  );

  test.each([[[]], [["--profile", "azure"]]])(
    "for silent drops holds in a running proxy with %j, for that model only",
    async (flags) => {
      const [upstream, state] = [await start({ backend: "llama.cpp" }), newState()];
      const gateway = await behindGateway(upstream);
      const { origin } = await startServe(gateway, flags, state);
      const typeFor = async (model: string) => {
        await post(origin, requestWith({ model, tools }));
        return upstream.turns.at(-1)?.body.tools[0].type;
      };
      expect(await typeFor("mock")).toBe("namespace");

      const run = await doctor([...at(gateway), ...flags], state);
      expect(run.table.namespaces).toEqual([DROPPED, WORKS]);
      expect(run).toMatchObject({ code: 0, saved: true, profile: "functions-only" });
      expect(run.command).not.toContain("functions-only");
      expect([await typeFor("mock"), await typeFor("other")]).toEqual(["function", "namespace"]);
      expect((await invoke(["lessons"], state)).stdout).toMatch(/doctor .*Namespaces: dropped/);

      await invoke(["lessons", "--forget"], state);
      expect(await typeFor("mock")).toBe("namespace");
    },
  );

  test("that cannot be saved is a profile in the command", async () => {
    const gateway = await behindGateway(await start({ backend: "llama.cpp" }));
    expect(await doctor([...at(gateway), "--store", "memory"])).toMatchObject({
      code: 0,
      saved: false,
      command: expect.stringContaining("--profile functions-only"),
    });
  });
});

describe("a fault in the first contact is named", () => {
  const faultAt = async (args: string[], env = {}): Promise<string> => {
    const run = await doctor(args, { env });
    expect(run.code).toBe(1);
    return `${run.error?.message} ${run.error?.said}`;
  };

  test("nothing listens", async () => {
    const server = await serve(() => {});
    server.close();
    expect(await faultAt(at(server))).toMatch(/ECONNREFUSED.*start the server/);
  });

  test("a key is missing or wrong", async () => {
    const upstream = await start({ apiKey: KEY });
    expect(await faultAt(["--upstream", upstream.url])).toContain("--api-key-env");
    expect(await faultAt([...at(upstream), "--api-key-env", "MINE"], { MINE: "wrong" })).toContain(
      "refused the key in MINE (401)",
    );
  });

  test("the URL lacks /v1", async () => {
    const { origin, url } = await start({ backend: "ollama" });
    expect(await faultAt(["--upstream", origin])).toContain(`lacks /v1: use ${url}`);
    expect(await faultAt(at({ url: origin }))).toContain(`lacks /v1: use ${url}`);
  });

  test.each([
    [404, "model 'mock' not found"],
    [400, "Invalid model name passed in model=mock"],
  ])("the model is unknown: %i", async (status, message) => {
    const server = await serve((request, response) => {
      if (request.method === "GET") response.end('{"data":[{"id":"other"}]}');
      else response.writeHead(status).end(JSON.stringify({ error: { message } }));
    });
    expect(await faultAt(at(server))).toContain('not know the model "mock". It has other.');
  });

  test("a chat backend wants a key that its missing route did not ask for", async () => {
    const upstream = await start({ backend: "chat-completions", apiKey: KEY });
    expect(await faultAt(at(upstream))).toContain("wants a key");
  });

  test("a redirect is not followed", async () => {
    const other = await start();
    const server = await serve((_, response) =>
      response.writeHead(307, { location: `${other.url}/responses` }).end(),
    );
    expect(await faultAt([...at(server), "--api-key-env", "MINE"], { MINE: KEY })).toContain(
      "redirects",
    );
    expect(other.requests).toEqual([]);
  });

  test("a rate limit ends the run at once", async () => {
    const limited = { status: 429, chunks: ['{"error":{"message":"Slow down."}}'] };
    const upstream = await start({
      script: (request, turn) => (turn < 3 ? obey(request) : limited),
    });
    expect(await faultAt(at(upstream))).toMatch(/rate limit.*Slow down/);
    expect(upstream.turns).toHaveLength(4);
  });

  test("the backend's words are cut short, and hold no key or escape sequence", async () => {
    const message = `\x1b[2JBad key ${KEY}. ${"More. ".repeat(5000)}`;
    const server = await serve((_, response) =>
      response.writeHead(401).end(JSON.stringify({ error: { message } })),
    );
    const { stdout } = await invoke(["doctor", ...at(server), "--api-key-env", "MINE"], {
      env: { MINE: KEY },
    });
    expect(stdout).toContain("\\u{1b}[2JBad key [key].");
    expect(stdout.length).toBeLessThan(600);
  });
});

describe("what is spent", () => {
  const homeFor = ({ url }: MockUpstream): Record<string, string> => ({
    PROVIDER_KEY: KEY,
    OPENAI_API_KEY: "sk-of-openai",
    CODEX_HOME: folderWith({
      "auth.json": { OPENAI_API_KEY: "sk-of-the-login" },
      "config.toml": `model = "own"\nmodel_provider = "p"\n[model_providers.p]\nbase_url = "${url}"\nenv_key = "PROVIDER_KEY"\nquery_params = { v = "2" }`,
    }),
  });
  const keysSentTo = ({ requests }: MockUpstream): Set<string | undefined> =>
    new Set(requests.map(({ headers }) => headers.authorization));

  test("Codex's provider gets its env_key, under its base URL only", async () => {
    const provider = await start({ apiKey: KEY });
    const run = await doctor([], { env: homeFor(provider) });
    expect(run).toMatchObject({ code: 0, model: "own", command: "callward codex" });
    const keyed = provider.requests.filter(({ headers }) => headers.authorization);
    expect(new Set(keyed.map(({ url }) => url))).toEqual(
      new Set(["/v1/models?v=2", "/v1/responses?v=2"]),
    );
    expect(JSON.stringify(run)).not.toContain(KEY);
  });

  test("another upstream gets only the key that is named for it", async () => {
    const [provider, bare, named, set] = await Promise.all([start(), start(), start(), start()]);
    const env = { ...homeFor(provider), MINE: "mine" };
    await doctor(at(bare), { env });
    const { command } = await doctor([...at(named), "--api-key-env", "MINE"], { env });
    await doctor(at(set), { env: { ...env, CALLWARD_UPSTREAM_API_KEY: "set" } });
    expect([provider, bare, named, set].map(keysSentTo)).toEqual(
      [[], [undefined], ["Bearer mine"], ["Bearer set"]].map((keys) => new Set(keys)),
    );
    expect(command).toMatch(/^CALLWARD_UPSTREAM_API_KEY="\$MINE" callward codex/);
  });

  test("Codex's login is not used", async () => {
    const upstream = await start({ apiKey: KEY });
    const CODEX_HOME = folderWith({
      "auth.json": { OPENAI_API_KEY: KEY },
      "config.toml": `openai_base_url = "${upstream.url}"`,
    });
    expect((await doctor([], { env: { CODEX_HOME, OPENAI_API_KEY: KEY } })).code).toBe(1);
    expect(keysSentTo(upstream)).toEqual(new Set([undefined]));
  });

  test("stays within what was announced, with capped output and no hosted tool", async () => {
    const upstream = await start({ backend: "functions-only" });
    const { stderr } = await doctor(at(upstream));
    const [, requests, tokens = ""] =
      /at\smost\s(\d+)\srequests\sand\s([\d,]+)\stokens/.exec(stderr) ?? [];
    const bytes = upstream.requests.reduce((sum, { raw }) => sum + raw.length, 0);
    expect(stderr).toMatch(/^Testing 127\.0\.0\.1:\d+, with no key/);
    expect(upstream.requests.length).toBeLessThanOrEqual(Number(requests));
    expect(bytes / 3).toBeLessThanOrEqual(Number(tokens.replace(",", "")));
    for (const { body, offeredTools } of upstream.turns) {
      expect(body.max_output_tokens).toBeLessThanOrEqual(2048);
      expect(offeredTools.filter(({ type }) => type !== "function")).toEqual([]);
    }
  });

  test("stops when the backend's own count reaches the limit", async () => {
    const fields = { usage: usage({ input: 60_000 }) };
    const upstream = await start({ script: (request) => ({ output: obey(request), fields }) });
    const run = await doctor(at(upstream));
    expect(run).toMatchObject({ code: 1, error: { message: expect.stringContaining("limit") } });
    expect(upstream.turns).toHaveLength(2);
  });

  test.each([
    [["-m", " "], "--model: expected a name"],
    [["--api-key-env", "UNSET"], "UNSET, which is empty or not set"],
    [["--api-key-env", KEY], "expected the name of a variable"],
    [["--profile", "nope"], 'unknown profile "nope"'],
    [[], "name a model with -m"],
  ])("%j is misuse, and costs nothing", async (args, says) => {
    const upstream = await start();
    const run = await invoke(["doctor", "--upstream", upstream.url, ...args]);
    expect(run).toMatchObject({ code: 2, stdout: "", stderr: expect.stringContaining(says) });
    expect(run.stderr).not.toContain(KEY);
    expect(upstream.turns).toEqual([]);
  });
});
