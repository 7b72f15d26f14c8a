import {
  assistantMessage,
  classicRequest,
  codexTools,
  execCommand,
  functionTool,
  outputFor,
  response,
} from "@callward/fixtures";
import { expect, test } from "vitest";
import {
  createGuard,
  findCacheBreak,
  fingerprintOf,
  fingerprintWithOutput,
} from "../../src/index.js";
import { said, send } from "../support/request.js";

const call = execCommand("ls");
const history = [call, outputFor(call), assistantMessage("Done.")];
const turn = classicRequest(history);
const breakOf = (earlier: object, later: object, relation: "turn" | "fork" = "turn") =>
  findCacheBreak(fingerprintOf(earlier), fingerprintOf(later), relation);

test("cache-break is on by default and changes no request", () => {
  const guard = createGuard();
  expect(guard.rules().find(({ id }) => id === "cache-break")?.mode).toBe("report");
  expect(send(guard, turn).request).toBe(turn);
});

test.each([
  ["key", "$.prompt_cache_key", classicRequest(history, { prompt_cache_key: "other" })],
  ["field", "$.reasoning", classicRequest(history, { reasoning: { effort: "high" } })],
  [
    "tool-added",
    "$.tools[7]",
    classicRequest(history, { tools: [...codexTools(), functionTool("more")] }),
  ],
  ["tool-removed", "$.tools[0]", classicRequest(history, { tools: codexTools().slice(1) })],
  ["input-item", "$.input[3]", classicRequest([call, outputFor(call, "cut short"), said("Go.")])],
])("cache-break finds a turn's %s at %s", (kind, path, later) => {
  expect(breakOf(turn, later)).toMatchObject({ kind, path });
});

test.each([
  ["the next turn", classicRequest([...history, said("More.")])],
  ["a retry", turn],
  ["a turn that only goes back", classicRequest()],
  ["a compaction", classicRequest([{ type: "compaction", encrypted_content: "opaque" }])],
])("cache-break leaves %s alone", (_, later) => {
  expect(breakOf(turn, later)).toBeUndefined();
});

test("cache-break still watches the turns after a compaction", () => {
  const compacted = [{ type: "compaction", encrypted_content: "opaque" }];
  expect(
    breakOf(classicRequest(compacted), classicRequest(compacted, { model: "other" })),
  ).toMatchObject({ path: "$.model" });
});

test("cache-break follows a chain, in which no request holds the prefix", () => {
  const first = fingerprintOf(classicRequest());
  const chain = fingerprintWithOutput(first, response([call]));
  const frame = classicRequest([], { previous_response_id: "resp_1", input: [outputFor(call)] });
  const second = fingerprintOf(frame, chain);
  expect(findCacheBreak(first, second, "turn")).toBeUndefined();
  expect(findCacheBreak(second, fingerprintOf(turn), "turn")).toBeUndefined();
  expect(
    findCacheBreak(second, fingerprintOf(classicRequest([execCommand("pwd")])), "turn"),
  ).toMatchObject({ path: "$.input[2]" });
});

test("cache-break takes a fingerprint that it cannot read for none", () => {
  const [known, unknown] = [fingerprintOf(turn), { version: 2, key: "other" }];
  expect(findCacheBreak(unknown, known, "turn")).toBeUndefined();
  expect(findCacheBreak(known, unknown, "fork")).toBeUndefined();
});
