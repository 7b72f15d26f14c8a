import {
  assistantMessage,
  execCommand,
  readStory,
  replayOf,
  streamEvents,
} from "@callward/fixtures";
import { expect, test } from "vitest";
import { parseJson, printJson } from "../../src/index.js";
import {
  DONE,
  endingWith,
  expectSameObjects,
  fixes,
  onlyStreamRules,
  type Setup,
  stream,
} from "../support/reply.js";

const setup: Setup = onlyStreamRules("terminal-output");
const push = execCommand("git push");

test.each([[[]], [null], [undefined]])("lists what the client got in place of %j", (output) => {
  const sent = endingWith(streamEvents([push, replayOf(push), assistantMessage("Done.")]), {
    output,
  });
  const { events, findings } = stream(sent, setup);
  expect(readStory(events)).toMatchObject([push, { type: "message" }]);
  expect(fixes(findings)).toEqual(["dedupe", "terminal-output"]);
});

test("keeps the exact numbers of the items that it lists", () => {
  const item = '{"type":"mcp_call","id":"m","count":9007199254740993,"ratio":1.0}';
  const texts = [
    `{"type":"${DONE}","output_index":0,"item":${item}}`,
    '{"type":"response.completed","response":{"output":[]}}',
  ];
  expect(
    printJson(
      stream(
        texts.map((text) => parseJson(text)),
        setup,
      ).events.at(-1),
    ),
  ).toContain(item);
});

test.each([
  ["a full output", streamEvents([push])],
  ["a response with no items", streamEvents([])],
  [
    "out a call that was never done",
    endingWith(
      streamEvents([push]).filter(({ type }) => type !== DONE),
      { output: [] },
    ),
  ],
])("leaves %s", (_, sent) => expectSameObjects(stream(sent, setup).events, sent));
