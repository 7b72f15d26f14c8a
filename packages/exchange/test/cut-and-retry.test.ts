// A client that runs each call as it gets it, and retries a response that did not complete.
import {
  assistantMessage,
  classicRequest,
  execCommand,
  fromSse,
  outputFor,
  reasoning,
  response,
  streamEvents,
  toSse,
  userMessage,
} from "@callward/fixtures";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { mapStore, openSocket } from "./support/backend.js";
import { bytesOf, contextWith, openHttp } from "./support/transports.js";

const [a, b, c] = ["a", "b", "c"].map((name) => execCommand(`echo ${name} >> ledger`));
const START = [userMessage("Go.")];

/** What the client gets of these events. Each turn has a new context, as on another replica. */
async function turn(transport: string, store, input: object[], events: object[], fields = {}) {
  const context = contextWith({ store });
  const body = classicRequest([], { input, prompt_cache_key: "thread", ...fields });
  if (transport === "WebSocket") {
    const socket = openSocket(context);
    await socket.create(body);
    await socket.play(events);
    await socket.guard.end();
    return socket.received;
  }
  const { filter } = await openHttp(body, context);
  const parts = [];
  for (const event of events) parts.push(await filter.push(bytesOf(toSse([event]))));
  return fromSse(Buffer.concat([...parts, await filter.end()]).toString());
}

const callsIn = (events) =>
  events.flatMap(({ type, item }) =>
    type === "response.output_item.done" && item.call_id ? item : [],
  );
const cut = (items: object[]) => streamEvents(response(items)).slice(0, -1);
const whole = (items: object[]) => streamEvents(response(items));
const ran = (...calls) => [...START, ...calls.flatMap((call) => [call, outputFor(call)])];

describe.each(["SSE", "WebSocket"])("on %s", (transport) => {
  test("wherever the stream is cut, and however often, each side effect runs once", async () => {
    const events = whole([reasoning("Hm."), a, b, assistantMessage("Going."), c]);
    const cuts = fc.array(fc.nat(events.length - 1), { maxLength: 3 });
    const property = fc.asyncProperty(cuts, async (lengths) => {
      const store = mapStore();
      const ledger = [];
      for (const length of [...lengths, events.length]) {
        ledger.push(
          ...callsIn(await turn(transport, store, ran(...ledger), events.slice(0, length))),
        );
      }
      expect(ledger).toMatchObject([a, b, c]);
    });
    await fc.assert(property, {
      seed: 15,
      numRuns: 100,
      examples: [...events.keys()].map((length) => [[length]]),
    });
  });

  test("a response of nothing but replays fails, until one completes", async () => {
    const store = mapStore();
    await turn(transport, store, START, cut([a]));
    await turn(transport, store, [], whole([]), { generate: false, input: START });
    for (let retry = 0; retry < 2; retry++) {
      const got = await turn(transport, store, ran(a), whole([reasoning("Hm."), a]));
      expect(got.at(-1).response).toMatchObject({
        status: "failed",
        error: { code: "server_error" },
        output: [],
      });
    }
    await turn(transport, store, ran(a), whole([assistantMessage("Done.")]));
    expect(callsIn(await turn(transport, store, ran(a), whole([a])))).toMatchObject([a]);
  });

  test.each([
    ["the history lacks it", START, a],
    ["the history lacks its output", [...START, a], a],
    ["it has a new id", ran(a), { ...a, call_id: "call_new" }],
    ["it does something else", ran(a), { ...b, call_id: a.call_id }],
  ])("a call is delivered again if %s", async (_, history, call) => {
    const store = mapStore();
    await turn(transport, store, START, cut([a]));
    expect(callsIn(await turn(transport, store, history, whole([call])))).toMatchObject([call]);
  });
});

test("a call is in the store before the client has it", async () => {
  const store = mapStore();
  const { filter } = await openHttp(
    classicRequest([], { prompt_cache_key: "thread" }),
    contextWith({ store }),
  );
  expect(
    callsIn(fromSse(Buffer.from(await filter.push(bytesOf(toSse(cut([a]))))).toString())),
  ).toMatchObject([a]);
  const [[, saved]] = [...store.values].filter(([key]) => key.includes("delivered"));
  expect(JSON.parse(saved).value.cuts).toMatchObject([{ keys: [expect.any(String)] }]);
  expect(saved).not.toMatch(/ledger|Go\./);
});

test.each([
  ["has no tools", [...START, userMessage("Write a title.")], { tools: [] }],
  ["has another history", [userMessage("Write a title.")], {}],
  [
    "says that it is no turn",
    START,
    { client_metadata: { "x-codex-turn-metadata": '{"request_kind":"review"}' } },
  ],
])("a request of the thread that %s is not the retry", async (_, input, fields) => {
  const store = mapStore();
  const own = { client_metadata: { thread_id: "t", ...fields.client_metadata } };
  await turn("SSE", store, START, cut([a]), { client_metadata: { thread_id: "t" } });
  await turn("SSE", store, input, streamEvents([b]), { ...fields, ...own });
  const retry = () =>
    turn("SSE", store, ran(a), streamEvents([a, c]), {
      client_metadata: { thread_id: "t" },
    });
  expect(callsIn(await retry())).toMatchObject([c]);
  expect(callsIn(await retry())).toMatchObject([a, c]);
});
