import { createGuard } from "@callward/core";
import {
  applyPatch,
  assistantMessage,
  classicRequest,
  execCommand,
  fromSse,
  functionCall,
  parallelCall,
  readStory,
  reasoning,
  replayOf,
  response,
  streamEvents,
  toSse,
} from "@callward/fixtures";
import fc from "fast-check";
import { expect, test } from "vitest";
import { routeOf } from "../src/index.js";
import { contextWith, overHttp, overSocket } from "./support/transports.js";

const check = <T>(property: fc.IAsyncProperty<T>) =>
  fc.assert(property, { seed: 20_261_225, numRuns: 100 });

const request = classicRequest();
const word = fc.constantFrom("make", "雪 ☃", 'say "response"');
const command = word.map((cmd) => execCommand(cmd));
const healthyItem = fc.oneof(
  word.map((text) => assistantMessage(text)),
  word.map((text) => reasoning(text)),
  word.map((path) => functionCall("view_image", { path })),
);
const anyItem = fc.oneof(
  healthyItem,
  command,
  word.map((line) => applyPatch("a.txt", line)),
  word.map((cmd) => functionCall("functions.exec_command", { cmd })),
  word.map((input) => functionCall("apply_patch", { input })),
  fc.array(command, { minLength: 1, maxLength: 3 }).map((calls) => parallelCall(calls)),
);
const outputOf = (item) =>
  fc.array(item, { maxLength: 6 }).map((items) =>
    response(
      items.map((each, at) => ({
        ...each,
        id: `item_${at}`,
        ...(each.call_id && { call_id: `call_${at}` }),
      })),
    ),
  );
const chunkSize = fc.integer({ min: 1, max: 4000 }).map((size) => size + 16);

test("JSON, SSE and WebSocket deliver the same items", () =>
  check(
    fc.asyncProperty(
      outputOf(anyItem),
      fc.boolean(),
      chunkSize,
      async (whole, interleave, size) => {
        const events = streamEvents(whole, { interleave });
        const { output } = JSON.parse(
          await overHttp(request, JSON.stringify(whole), { chunkSize: size }),
        );
        expect(
          readStory(fromSse(await overHttp(request, toSse(events), { chunkSize: size }))),
        ).toEqual(output);
        expect(
          readStory((await overSocket(request, events)).map((text) => JSON.parse(text))),
        ).toEqual(output);
      },
    ),
  ));

test("a healthy stream keeps its bytes, with any line end and chunking", () =>
  check(
    fc.asyncProperty(
      outputOf(healthyItem),
      fc.constantFrom("\n", "\r\n", "\r"),
      chunkSize,
      async (whole, lineEnd, size) => {
        const text = toSse(streamEvents(whole)).replaceAll('":', '": ').replaceAll("\n", lineEnd);
        expect(await overHttp(request, text, { chunkSize: size })).toBe(text);
      },
    ),
  ));

const escaped = (text) =>
  text.replace(/[a-z_]/g, (char) => `\\u00${char.charCodeAt(0).toString(16)}`);
const DISGUISES = [
  (event) => `data: ${JSON.stringify(event)}\n\n`,
  (event) => `event: response.output_text.delta\ndata: ${JSON.stringify(event)}\n\n`,
  (event) => `data:${JSON.stringify(Object.fromEntries(Object.entries(event).reverse()))}\n\n`,
  (event) => `data: {"type":"response.output_text.delta",${JSON.stringify(event).slice(1)}\n\n`,
  (event) =>
    `data: ${JSON.stringify(event).replace(/"(?:[^"\\]|\\.)*"/g, (text) => (text.includes("\\") ? text : escaped(text)))}\n\n`,
  (event) => `${JSON.stringify(event, null, 1).replace(/^/gm, "data: ")}\n\n`,
];

const eventsIn = (text) =>
  text
    .split("\n\n")
    .filter(Boolean)
    .map((frame) => JSON.parse(frame.replace(/^event:.*\n/, "").replace(/^data: ?/gm, "")));

test("skipping events unparsed misses nothing that parsing them all would catch", () =>
  check(
    fc.asyncProperty(
      outputOf(anyItem),
      fc.infiniteStream(fc.constantFrom(...DISGUISES)),
      async (whole, disguises) => {
        const events = streamEvents(whole);
        const { reply } = createGuard().open(request);
        const slowly = events.flatMap((event) => reply.push(event));
        const text = events.map((event) => disguises.next().value(event)).join("");
        expect(eventsIn(await overHttp(request, text))).toEqual(slowly);
      },
    ),
  ));

test("no bytes make an exchange throw", () =>
  check(
    fc.asyncProperty(
      fc.object({ maxDepth: 2 }),
      fc.array(fc.oneof(fc.json({ maxDepth: 2 }), fc.string())),
      async (body, payloads) => {
        const text = payloads.map((payload) => `data: ${payload}\n\n`).join("");
        // Codex gets frames that are no events, too.
        const context = contextWith({
          header: (name) => (name === "originator" ? "codex" : undefined),
        });
        expect(await overHttp(body, text, { context })).toBe(text);
        expect(await overSocket(body, payloads, context)).toEqual(payloads);
        expect(await overHttp(body, text)).not.toContain("data: {}\n");
      },
    ),
  ));

test("an edited event keeps its frame's other lines, and the exact text of its numbers", async () => {
  const push = execCommand("git push");
  const events = streamEvents([push, replayOf(push), assistantMessage("Pushed.")]);
  const frames = events.map(
    (event) =>
      `id: 7\r\ndata: ${JSON.stringify(event).replace("{", '{"n":9007199254740993,"x":1.0,')}\r\n\r\n`,
  );
  const out = (await overHttp(request, frames.join(""))).split("\r\n\r\n").slice(0, -1);
  expect(out.length).toBeLessThan(frames.length);
  expect(
    out.filter((frame) => !frame.startsWith('id: 7\r\ndata: {"n":9007199254740993,"x":1.0,')),
  ).toEqual([]);
});

test("a listener that throws does not break the turn", async () => {
  const fail = () => {
    throw new Error("faulty listener");
  };
  const push = execCommand("git push");
  const context = contextWith({ onFinding: fail, onTurn: fail });
  expect(
    readStory(
      fromSse(await overHttp(request, toSse(streamEvents([push, replayOf(push)])), { context })),
    ),
  ).toHaveLength(1);
});

test.each([
  ["POST", "/v1/responses", { kind: "create" }],
  ["POST", "/openai/responses/", { kind: "create" }],
  ["POST", "/v1/responses/compact", { kind: "input" }],
  ["POST", "/v1/responses/input_tokens", { kind: "input" }],
  ["GET", "/v1/responses/r1", { kind: "read", responseId: "r1" }],
  ["POST", "/v1/responses/r1/cancel", { kind: "read", responseId: "r1" }],
  ["DELETE", "/v1/responses/r1", undefined],
  ["GET", "/v1/responses/r1/input_items", undefined],
  ["POST", "/v1/embeddings", undefined],
])("%s %s is routed as %o", (method, path, route) => {
  expect(routeOf(method, path)).toEqual(route);
});
