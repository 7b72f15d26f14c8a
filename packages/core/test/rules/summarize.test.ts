import { classicRequest, execCommand, outputFor, userMessage } from "@callward/fixtures";
import { expect, test } from "vitest";
import { createGuard } from "../../src/index.js";

const FULL = {
  status: 400,
  body: { error: { message: "The request exceeds the available context size." } },
};
const calls = Array.from({ length: 8 }, (_, at) => execCommand(`cat ${at}`));
const history = [
  userMessage("The goal."),
  ...calls.flatMap((call) => [call, outputFor(call, "x".repeat(1000))]),
];
const open = (input, profile = "llama.cpp") =>
  createGuard({ profile }).open(classicRequest([], { input }));
const idsOf = ({ request }, type) =>
  request.input.filter((item) => item.type === type).map(({ call_id }) => call_id);

test("a summary that does not fit is asked for again, without the oldest steps", () => {
  const turn = open([...history, { type: "compaction_trigger" }]);
  for (const kept of [5, 3]) {
    expect(turn.refused(FULL)).toBe(true);
    const latest = calls.slice(-kept).map(({ call_id }) => call_id);
    expect([idsOf(turn, "function_call"), idsOf(turn, "function_call_output")]).toEqual([
      latest,
      latest,
    ]);
    expect(turn.request.input[0]).toBe(history[0]);
  }
});

test("no other request is shortened, nor a compaction that the backend makes itself", () => {
  expect(open(history).refused(FULL)).toBe(false);
  expect(open([...history, { type: "compaction_trigger" }], "openai").refused(FULL)).toBe(false);
});
