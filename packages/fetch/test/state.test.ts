import { functionTool, namespaceTool, outputFor, request, userMessage } from "@callward/fixtures";
import { expect, test, vi } from "vitest";
import { createMemoryStore, type GuardedFetchOptions, guardedFetch } from "../src/index.js";
import { askToPush, post, push, replayedPush, startUpstream } from "./support.js";

const followUp = askToPush({ previous_response_id: "resp_1", input: [outputFor(push)] });
const as = (user: string, key = "key") => ({
  headers: { authorization: `Bearer ${key}`, "x-user": user },
});

/** Hides a call, then chains from that response. Gives the methods that reached the upstream. */
async function chain(
  [first, second]: readonly [typeof fetch, typeof fetch],
  [firstCaller, secondCaller] = [as("ann"), as("ann")],
) {
  const upstream = await startUpstream({ script: [replayedPush] });
  await (await post(first, upstream.url, askToPush(), firstCaller)).text();
  const answer = await post(second, upstream.url, followUp, secondCaller);

  expect(answer.status).toBe(200);
  expect(upstream.turns[1]?.input.map((item) => item.call_id)).toEqual(
    expect.arrayContaining(replayedPush.map((call) => call.call_id)),
  );
  expect(upstream.requests.at(-2)?.headers.authorization).toMatch(/^Bearer /);
  return upstream.requests.map(({ method }) => method);
}

const REMEMBERED = ["POST", "POST"];
const RECOVERED = ["POST", "POST", "GET", "POST"];

function twice(options?: GuardedFetchOptions) {
  const send = guardedFetch(options);
  return [send, send] as const;
}

test("supplies the stand-in output for a hidden call", async () => {
  expect(await chain(twice())).toEqual(REMEMBERED);
});

test("shares state through a store", async () => {
  const store = createMemoryStore();
  expect(await chain([guardedFetch({ store }), guardedFetch({ store })])).toEqual(REMEMBERED);
});

test("recovers lost state from the stored response", async () => {
  expect(await chain([guardedFetch(), guardedFetch()])).toEqual(RECOVERED);
});

test("goes on without a failing store, and says so", async () => {
  const failure = new Error("The store is down.");
  const fail = () => Promise.reject(failure);
  const onStoreError = vi.fn();
  expect(await chain(twice({ store: { get: fail, set: fail }, onStoreError }))).toEqual(RECOVERED);
  expect(onStoreError).toHaveBeenCalledWith(failure);
});

test("keeps the state of two credentials apart", async () => {
  expect(await chain(twice(), [as("ann", "one"), as("ann", "two")])).toEqual(RECOVERED);
});

test("lets scopeFor say whose state it is", async () => {
  const scopeFor = ({ headers }: Request) => headers.get("x-user") ?? undefined;
  expect(await chain(twice({ scopeFor }), [as("ann"), as("bob")])).toEqual(RECOVERED);
  expect(await chain(twice({ scopeFor }), [as("ann", "one"), as("ann", "two")])).toEqual(
    REMEMBERED,
  );
});

test("keeps the state of two upstreams apart within one scope", async () => {
  const send = guardedFetch({ scopeFor: () => "ann" });
  const faulty = await startUpstream({ script: [replayedPush] });
  const healthy = await startUpstream({ script: [[push]] });
  await (await post(fetch, healthy.url, askToPush())).text();
  await (await post(send, faulty.url, askToPush())).text();

  await post(send, healthy.url, followUp);
  expect(healthy.requests[1]?.body).toEqual(followUp);
});

test("hides the same call when the response is read again", async () => {
  const upstream = await startUpstream({ script: [replayedPush] });
  const send = guardedFetch();
  const created = await (await post(send, upstream.url, askToPush())).json();
  const read = await (await send(`${upstream.url}/responses/${created.id}`)).json();
  expect(created.output).toHaveLength(1);
  expect(read.output).toEqual(created.output);
});

const unanswered = askToPush({ input: [userMessage("Push."), push, userMessage("Well?")] });

test("repairs a refused history and sends it again", async () => {
  const upstream = await startUpstream({});
  const answer = await post(guardedFetch(), upstream.url, unanswered);
  expect(answer.status).toBe(200);
  expect(upstream.refusals).toHaveLength(1);
  expect(upstream.requests).toHaveLength(2);
});

test("hands over a refusal that nothing mends as it came", async () => {
  const error = { message: `No tool output found for function call ${push.call_id}.` };
  const inner = vi.fn(async () => Response.json({ error }, { status: 400 }));
  const answer = await post(guardedFetch({ fetch: inner }), "http://127.0.0.1/v1", unanswered);
  expect([answer.status, await answer.json()]).toEqual([400, { error }]);
});

test("lets profileFor choose the profile for each request", async () => {
  const upstream = await startUpstream({});
  const send = guardedFetch({ profileFor: ({ headers }) => headers.get("x-profile") ?? undefined });
  const grouped = request({ tools: [namespaceTool("docs", [functionTool("search")])] });
  const ask = (headers = {}) => post(send, upstream.url, grouped, { headers });

  await ask({ "x-profile": "functions-only" });
  await ask();
  await expect(ask({ "x-profile": "nonesuch" })).rejects.toThrow('unknown profile "nonesuch"');
  expect(upstream.turns.map((turn) => turn.offeredTools[0]?.type)).toEqual([
    "function",
    "namespace",
  ]);
});
