// What the status page's route does without a browser.
import { classicRequest, execCommand, replayOf, request } from "@callward/fixtures";
import { fastify } from "fastify";
import { expect, onTestFinished, test, vi } from "vitest";
import { callwardPlugin } from "../src/index.js";
import { listen, resolveConfig } from "../src/internal.js";
import { clientsOf, eventually, startRig, startUpstream } from "./support/rig.js";

const denial = { status: 401, chunks: ['{"error":{"message":"SECRET words","code":"bad_key"}}'] };

/** The page's text, without its markup. */
const wordsOf = ({ text }: { text: string }) =>
  text.replace(/<(style|script)>.*?<\/\1>|<[^>]*>/gs, " ").replace(/\s+/g, " ");

test("the policy allows nothing but the page's own script, style and origin", async () => {
  const { headers } = await (await startRig()).get("/");
  expect(headers["content-security-policy"]).toMatch(
    /^default-src 'none'; script-src 'sha256-[^' ]+'; style-src 'sha256-[^' ]+';/,
  );
});

test("a token guards the page, and a browser is asked for it", async () => {
  const { get } = await startRig({}, { token: "planted-token" });
  expect(await get("/")).toMatchObject({
    status: 401,
    headers: { "www-authenticate": 'Basic realm="callward"' },
  });
  const { status, text } = await get("/", { "x-callward-token": "planted-token" });
  expect(status).toBe(200);
  expect(text).not.toContain("planted-token");
});

test("a Host that means something to a shell stays out of the commands", async () => {
  const { get } = await startRig();
  const { text } = await get("/", { host: "[::1%a]" });
  expect(text).not.toContain("%a");
  expect(text).toContain("http://HOST:PORT/v1");
});

test("traffic stops counting as flowing after a quiet minute", async () => {
  const { send, get } = await startRig();
  await send(request());
  vi.setSystemTime(Date.now() + 5 * 60_000);
  onTestFinished(() => void vi.useRealTimers());
  expect((await get("/")).text).toContain("Last turn 5 min ago");
});

test("an application that embeds the proxy keeps its own home page", async () => {
  const app = fastify().get("/", () => "home");
  onTestFinished(() => app.close());
  await app.register(callwardPlugin, { upstream: (await startUpstream()).url });
  expect((await app.inject("/")).body).toBe("home");
});

test("the headline dates a failure from its first turn, until the model answers again", async () => {
  const { send, get, connect } = await startRig({ script: [denial, denial] });
  onTestFinished(() => void vi.useRealTimers());
  for (const time of ["2030-01-01T10:00:00Z", "2030-01-01T10:05:30Z"]) {
    vi.setSystemTime(time);
    await send(request());
  }
  await (await connect()).turn(request({ generate: false }));
  await eventually(async () => expect(wordsOf(await get("/"))).toContain("prewarm"));
  expect(wordsOf(await get("/"))).toMatch(
    /The last 2 turns failed.*HTTP 401 \(bad_key\).*SECRET words Failing since 2030-01-01 10:00:\d\d UTC \(5 min ago\)/,
  );
  await send(request());
  const words = wordsOf(await get("/"));
  expect(words).toContain("Working now, but 2 of the last 4 turns failed");
  expect(words).not.toContain("Failing since");
});

test.each([
  ["an error frame", { chunks: ['{"type":"error","status":429,"error":{"code":"slow"}}'] }],
  ["a 1006", { output: [], fault: { kind: "reset", afterEvents: 1 } }],
  ["response.failed", { output: [], status: "failed" }],
  ["an idle timeout", { output: [], fault: { kind: "stall", afterEvents: 1 } }],
] as const)("%s on a WebSocket is a failed turn", async (name, reply) => {
  const limits = name === "an idle timeout" ? { idle: "1s" } : {};
  const { get, connect } = await startRig({ script: [reply] }, { limits });
  (await connect()).create(request());
  await eventually(async () =>
    expect(wordsOf(await get("/"))).toMatch(/The last turn failed.* Turns 1 Failed 1 /),
  );
});

test("a 426 is no failure, and a response read again adds no incident", async () => {
  const httpOnly = await startRig({}, { profile: "functions-only" });
  expect((await httpOnly.connect()).head.statusCode).toBe(426);
  expect(wordsOf(await httpOnly.get("/"))).toContain("Turns 0 Failed 0");

  const push = execCommand("git push");
  const { send, get } = await startRig({ script: [[push, replayOf(push)]] });
  const { json } = await send(classicRequest([], { store: true, stream: false }));
  await get(`/v1/responses/${json.id}`);
  expect(wordsOf(await get("/"))).toContain("Turns 2 Failed 0 Incidents 1 ");
});

test("incidents and failures are found among many routine turns", async () => {
  const push = execCommand("git push");
  const script = (_, turn) => (turn === 0 ? [push, replayOf(push)] : turn <= 25 ? denial : [push]);
  const { send, get } = await startRig({ script }, { profile: "functions-only" });
  for (let turn = 0; turn < 60; turn++) await send(classicRequest());
  expect(wordsOf(await get("/?q=incident"))).toMatch(
    /Traffic is flowing.*Failed 25 .*fixed dedupe on exec_command.* 1 matching turn/,
  );
  expect(wordsOf(await get("/?q=failed"))).toContain("1 to 20 of 25 matching turns");
});

test("beyond loopback the page has the status and code, but not the backend's words", async () => {
  const app = fastify();
  onTestFinished(() => app.close());
  const { url: upstream } = await startUpstream({ script: [denial] });
  await app.register(callwardPlugin, { upstream, token: "t" });
  const origin = await app.listen({ host: "127.0.0.1", port: 0 });
  // Only the address that it reports is a public one.
  vi.spyOn(app.server, "address").mockReturnValue({ address: "0.0.0.0", family: "IPv4", port: 1 });
  const headers = { "x-callward-token": "t" };
  const body = JSON.stringify(request());
  await (await fetch(`${origin}/v1/responses`, { method: "POST", headers, body })).text();
  const page = await (await fetch(origin, { headers })).text();
  expect(page).toContain("HTTP 401 (bad_key)");
  expect(page).not.toContain("SECRET");
  expect(await (await fetch(`${origin}/?q=secret`, { headers })).text()).toContain(
    "No turn matches",
  );
});

test("a store that fails, and a client without the token, each get a warning", async () => {
  const fail = () => Promise.reject(new Error("Down."));
  const { send, get } = await startRig({}, { store: { get: fail, set: fail }, token: "t" });
  const headers = { "x-callward-token": "t" };
  await get("/");
  expect(wordsOf(await get("/", headers))).not.toMatch(/The store|turned away/);
  await send(classicRequest(), { headers });
  await send(classicRequest());
  expect(wordsOf(await get("/", headers))).toMatch(/The store failed.*A client was turned away/);
});

test("shows the backend as identified, and a lesson", async () => {
  const error = { message: "Unsupported parameter: 'temperature'.", param: "temperature" };
  const script = [{ status: 400, chunks: [JSON.stringify({ error })] }];
  const { url: upstream } = await startUpstream({ backend: "ollama", script });
  const proxy = await listen(resolveConfig({ port: 0, upstream, logLevel: "silent" }), {});
  onTestFinished(() => proxy.close());
  const { send, get } = clientsOf(proxy.origin);
  await send(request({ temperature: 1 }));
  expect(wordsOf(await get("/"))).toMatch(
    /is Ollama [\d.]+; using the ollama profile.*1\. Status 400.*2\. Status 200.*Learned of the backend .*temperature/,
  );
});

test("shows what the server says of a model", async () => {
  const model = { contextSize: 32_768, vision: false };
  const { send, get } = await startRig({ backend: "llama.cpp", model }, { profile: undefined });
  await send(request({ model: "m" }));
  await eventually(async () =>
    expect(wordsOf(await get("/"))).toMatch(
      /holds 32,768 tokens\. m at .*need rules = .*image-notes/,
    ),
  );
});

test.each([
  ["the model to finish", "response.created"],
  ["the rest of a tool call", "response.output_item.added"],
])("a stream that stalls waits for %s, until its client leaves", async (awaited, lastType) => {
  const push = execCommand("git push");
  const editEvents = (events) =>
    events.slice(0, events.findLastIndex(({ type }) => type === lastType) + 1);
  const reply = { output: [push, replayOf(push)], editEvents };
  const { get, connect } = await startRig({ script: [reply] });
  const { create, socket } = await connect();
  create(classicRequest());
  await eventually(async () => expect(wordsOf(await get("/"))).toContain(`Waiting for ${awaited}`));
  socket.close();
  await eventually(async () => expect(wordsOf(await get("/"))).not.toContain("running"));
});

test("a turn of Codex's says that it waits for a backend that is down", async () => {
  const { open, get, upstream } = await startRig();
  await upstream.close();
  open(request(), { headers: { "x-codex-turn-metadata": "{}" } }).catch(() => {});
  await eventually(async () =>
    expect(wordsOf(await get("/"))).toContain("Waiting for the backend to come back up"),
  );
});

test("the script's refresh with a wrong token brings up no password dialog", async () => {
  const { status, headers } = await (await startRig({}, { token: "t" })).get("/?held=");
  expect([status, headers["www-authenticate"]]).toEqual([401, undefined]);
});
