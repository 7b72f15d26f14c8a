import {
  assistantMessage,
  classicRequest,
  execCommand,
  fromSse,
  functionCall,
  parallelCall,
  readStory,
  replayOf,
  response,
  streamEvents,
  toSse,
} from "@callward/fixtures";
import { expect, onTestFinished, test, vi } from "vitest";
import { bytesOf, contextWith, openHttp, overHttp } from "./support/transports.js";

const push = execCommand("git push");

test.each([
  [true, /^response\.(created|in_progress|output_item\.\w+|completed)$/],
  [false, /^response\.completed$/],
])("with background %s, the carry is saved at %s", async (background, saving) => {
  const set = vi.fn(async () => {});
  const context = contextWith({ store: { get: async () => undefined, set } });
  const { filter } = await openHttp({ input: "Hi.", background }, context);
  const events = streamEvents([assistantMessage("Hello.")]);
  const saved = [];
  for (const event of events) {
    set.mockClear();
    await filter.push(bytesOf(toSse([event])));
    if (set.mock.calls.length > 0) saved.push(event);
  }
  expect(saved).toEqual(events.filter(({ type }) => saving.test(type)));
});

test.each([
  ["retyped", functionCall("apply_patch", { input: "*** Begin Patch\n*** End Patch" })],
  ["split", parallelCall([push, execCommand("ls")])],
])("each frame of a call that was %s is named after its event", async (_, call) => {
  const sent = toSse(streamEvents([call]));
  const text = await overHttp(classicRequest(), sent);
  expect(text).not.toBe(sent);
  expect(text).toBe(toSse(fromSse(text)));
});

test("text deltas are not parsed, but for the first two", async () => {
  const events = streamEvents([assistantMessage("Hello there.")], { deltaLength: 1 });
  const deltas = events.filter((event) => event.delta).slice(2);
  const { filter } = await openHttp(classicRequest());
  const parse = vi.spyOn(JSON, "parse");
  onTestFinished(() => parse.mockRestore());
  await filter.push(bytesOf(toSse(events.slice(0, events.indexOf(deltas[0])))));
  expect(parse).toHaveBeenCalled();
  parse.mockClear();
  expect(Buffer.from(await filter.push(bytesOf(toSse(deltas)))).toString()).toBe(toSse(deltas));
  expect(parse).not.toHaveBeenCalled();
});

test("text that was never parsed is still there to finish its item with", async () => {
  const said = 'Say "hi" \\ naïve\nand more.';
  const events = streamEvents([assistantMessage(said)], { deltaLength: 2 })
    .filter(({ type }) => !type.endsWith(".done"))
    .map((event) => (event.response ? { ...event, response: response([]) } : event));
  const got = fromSse(await overHttp(classicRequest(), toSse(events)));
  expect(readStory(got)).toMatchObject([{ content: [{ text: said }] }]);
});

test("a dropped frame leaves a comment, which keeps the connection open", async () => {
  const healthy = toSse(streamEvents([push]));
  const sent = `event: ping\ndata: {}\n\n${healthy}data: [DONE]\n\n`;
  expect(await overHttp(classicRequest(), sent)).toBe(`:\n\n${healthy}data: [DONE]\n\n`);
});

test.each(["Too busy.", '{"message":"Too busy."}'])(
  "a frame that is named `error` and holds %s becomes an error event",
  async (data) => {
    const got = fromSse(await overHttp(classicRequest(), `event: error\ndata: ${data}\n\n`));
    expect(got[0]).toMatchObject({ type: "error", error: { message: "Too busy." } });
  },
);

test.each([
  ["data: [DONE]\n\n", "response.completed"],
  ["", "response.output_item.done"],
])("with no terminal event and then %j, the last event is %s", async (end, type) => {
  const sent = toSse(streamEvents([push]).slice(0, -1)) + end;
  const text = await overHttp(classicRequest(), sent);
  expect(fromSse(text.replace(end, "")).at(-1).type).toBe(type);
});

test("an untouched frame keeps its spelling, and an edited one its other lines", async () => {
  const events = streamEvents([push, replayOf(push)]);
  const frames = events.map(
    (event) => `id: 7\ndata:${JSON.stringify(event, null, 1).replaceAll("\n", "\ndata: ")}\n\n`,
  );
  const out = (await overHttp(classicRequest(), frames.join(""))).split(/(?<=\n\n)/);
  expect(out.slice(0, -1)).toEqual(frames.slice(0, out.length - 1));
  expect(out.at(-1)).toMatch(/^id: 7\ndata:/);
  expect(fromSse(out.at(-1))[0].response.output).toMatchObject([push]);
});
