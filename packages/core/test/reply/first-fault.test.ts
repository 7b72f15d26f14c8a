// With no profile, the stream rules wait for a fault that would break a client.
import {
  assistantMessage,
  execCommand,
  readStory,
  reasoning,
  request,
  response,
  type StreamEvent,
  streamEvents,
  toSse,
} from "@callward/fixtures";
import OpenAI from "openai";
import { expect, test } from "vitest";
import { createGuard } from "../../src/index.js";
import {
  ADDED,
  DONE,
  endingWith,
  expectSameObjects,
  open,
  stream,
  without,
} from "../support/reply.js";

const whole = response([reasoning("Hm."), assistantMessage("Hello."), execCommand("ls")]);
const healthy = streamEvents(whole);
const SDK = { "x-stainless-lang": "js" };

const lacking = (types: RegExp) => healthy.filter(({ type }) => !types.test(type));
const withItems = (edit: (item: object, event: StreamEvent) => object) =>
  healthy.map((event) => (event.item ? { ...event, item: edit(event.item, event) } : event));
const rotating = healthy.map((event, at) => ({
  ...event,
  ...(event.item && { item: { ...event.item, id: `item_${at}` } }),
  ...(event.item_id && { item_id: `item_${at}` }),
  ...(event.response && { response: { ...event.response, id: `resp_${at}` } }),
}));

async function expectReadable(events: readonly StreamEvent[]): Promise<void> {
  const fetch = async () =>
    new Response(toSse(events), { headers: { "content-type": "text/event-stream" } });
  const client = new OpenAI({ apiKey: "placeholder", baseURL: "http://127.0.0.1/v1", fetch });
  const { output } = await client.responses.stream({ model: "m", input: "Go." }).finalResponse();
  const wanted = [
    { summary: [{ text: "Hm." }] },
    { role: "assistant", content: [{ type: "output_text", text: "Hello." }] },
    without(execCommand("ls"), "id"),
  ];
  expect(output).toMatchObject(wanted);
  expect(readStory(events)).toMatchObject(wanted);
}

test.each<[string, StreamEvent[]]>([
  ["no response.created", healthy.slice(1)],
  ["nothing before the first item", healthy.slice(2)],
  ["a late response.created", [healthy[2], healthy[0], ...healthy.slice(3)]],
  ["only a terminal event", healthy.slice(-1)],
  ["no added events", lacking(/\.added$/)],
  ["no part events", lacking(/_part\./)],
  ["no done events", lacking(/\.done$/)],
  ["no text deltas", lacking(/text\.delta$/)],
  ["an item added twice", healthy.toSpliced(2, 0, { ...healthy[2] })],
  ["no indexes", healthy.map((event) => without(event, "output_index", "content_index"))],
  [
    "indexes from 1",
    healthy.map((event) =>
      "output_index" in event ? { ...event, output_index: event.output_index + 1 } : event,
    ),
  ],
  ["no item ids", withItems((item) => without(item, "id"))],
  ["no role", withItems((item) => without(item, "role"))],
  [
    "a name only at the end",
    withItems((item, { type }) => (type === ADDED ? without(item, "name") : item)),
  ],
  [
    "a call with no status",
    withItems((item) => ("call_id" in item ? without(item, "status") : item)),
  ],
  ["another id at the end", endingWith(healthy, { id: "resp_other" })],
  ["a null output", endingWith(healthy, { output: null })],
  ["a message that is not listed", endingWith(healthy, { output: whole.output.toSpliced(1, 1) })],
])("repairs a stream with %s", async (_, sent) => {
  const { events, findings } = stream(sent);
  await expectReadable(events);
  expect(findings.length).toBeGreaterThan(0);
  expectSameObjects(stream(sent, { dryRun: true }).events, sent);
});

test.each([["Hello."], [[{ type: "text", text: "Hello." }]]])(
  "a message's content %j becomes parts",
  (content) => {
    const sent = withItems((item, { type }) =>
      type === DONE && "role" in item ? { ...item, content } : item,
    );
    expect(readStory(stream(sent).events)[1].content).toMatchObject([
      { type: "output_text", text: "Hello." },
    ]);
  },
);

test("completes the counters that Codex requires", () => {
  const { events } = stream(endingWith(healthy, { usage: { input_tokens: 7, output_tokens: 2 } }));
  expect(events.at(-1).response.usage).toMatchObject({ total_tokens: 9 });
});

const hosted = streamEvents([{ type: "mcp_list_tools", tools: [] }]);
test.each<[string, StreamEvent[]]>([
  ["nothing amiss", healthy],
  ["no sequence numbers", healthy.map((event) => without(event, "sequence_number"))],
  ["no events for a call's arguments", lacking(/_arguments\./)],
  [
    "a gap in the indexes",
    healthy.map((event) =>
      event.output_index ? { ...event, output_index: event.output_index + 1 } : event,
    ),
  ],
  ["a hosted item that is never done", hosted.filter(({ type }) => type !== DONE)],
  ["an event of a new type", healthy.toSpliced(3, 0, { type: "response.novelty", item_id: "x" })],
  ["no end", healthy.slice(0, -1)],
])("leaves a stream with %s", (_, sent) => {
  const { events, findings } = stream(sent, { headers: SDK });
  expectSameObjects(events, sent);
  expect(findings).toEqual([]);
});

test.each<[string, StreamEvent[]]>([
  ["an empty terminal output", endingWith(healthy, { output: [] })],
  ["new ids in every event", rotating],
  [
    "no time of creation",
    healthy.with(0, { ...healthy[0], response: without(healthy[0].response, "created_at") }),
  ],
])("repairs %s only for an SDK", async (_, sent) => {
  expectSameObjects(stream(sent).events, sent);
  await expectReadable(stream(sent, { headers: SDK }).events);
});

test("leaves a resumed stream, whose first events the client has had", () => {
  const reply = createGuard().reopen();
  const sent = healthy.slice(4);
  expectSameObjects(
    sent.flatMap((event) => reply.push(event)),
    sent,
  );
});

test("a keepalive does not fall behind the numbers of added events", () => {
  let time = 0;
  const sent = lacking(/_part\./).map((event, sequence_number) => ({ ...event, sequence_number }));
  const { events } = stream(sent, { now: () => (time += 15_000) });
  const numbers = events.map(({ sequence_number }) => Number(sequence_number));
  expect(events.map(({ type }) => type)).toContain("keepalive");
  expect(numbers).toEqual(numbers.toSorted((a, b) => a - b));
});

test("a rule that is off finds no fault", () => {
  const sent = healthy.slice(1);
  expectSameObjects(stream(sent, { rules: { "missing-events": "off" } }).events, sent);
});

test("a chain goes on from a response whose id had to be made up", () => {
  const { events, reply } = stream(healthy.slice(2));
  const next = request({ previous_response_id: events.at(-1).response.id });
  expect(next.previous_response_id).not.toBe(whole.id);
  expect(open({ request: next, carry: reply.carry() }).request.previous_response_id).toBe(whole.id);
});
