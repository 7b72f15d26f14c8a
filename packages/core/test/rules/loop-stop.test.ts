import {
  classicRequest,
  execCommand,
  execexecLoop,
  functionCall,
  outputFor,
  reasoning,
  request,
  response,
  streamEvents,
  userMessage,
  type Item,
} from "@callward/fixtures";
import { expect, test } from "vitest";
import { deliver, expectUntouched, fixes, open, stream } from "../support/reply.js";

const lost = functionCall("teleport", { to: "a" });
const UNSUPPORTED = "unsupported call: teleport";
const UNPARSABLE = "failed to parse function arguments: invalid type";

const rounds = (count: number, call: Item, answer: string): Item[] =>
  Array.from({ length: count }, (_, at) => ({ ...call, call_id: `call_${at}` })).flatMap((each) => [
    each,
    outputFor(each, answer),
  ]);
const waiting = (yield_time_ms: unknown) => execCommand("make", { yield_time_ms });

test.each<[string, Item[], Item]>([
  ["unsupported", rounds(5, lost, UNSUPPORTED), lost],
  ["unparsable", rounds(5, waiting("soon"), UNPARSABLE), waiting("soon")],
])("ends the turn after five answers of %s", (_, history, call) => {
  const setup = { request: classicRequest(history) };
  const error = { code: "invalid_prompt", message: expect.stringContaining(`"${call.name}"`) };
  const { events, findings } = stream(streamEvents([reasoning("Again."), call]), setup);
  expect(events.slice(2)).toMatchObject([
    { type: "response.failed", response: { status: "failed", error, output: [] } },
  ]);
  expect(fixes(findings)).toEqual(["loop-stop"]);
  expect(open(setup).reply.respond(response([call]))).toMatchObject({ status: "failed", error });
});

test.each<[string, Item[], Item]>([
  ["four rejections", rounds(4, lost, UNSUPPORTED), lost],
  ["an undeclared tool that runs", rounds(9, lost, "ok"), lost],
  ["other arguments", rounds(5, lost, UNSUPPORTED), functionCall("teleport", { to: "b" })],
  ["a user message since", [...rounds(5, lost, UNSUPPORTED), userMessage("Try again.")], lost],
  ["a success since", [...rounds(5, lost, UNSUPPORTED), ...rounds(1, lost, "ok")], lost],
  ["arguments that the model has put right", rounds(5, waiting("soon"), UNPARSABLE), waiting(1000)],
])("lets the call pass with %s", (_, history, call) =>
  expectUntouched([call], { request: classicRequest(history) }),
);

test("a loop that a repair ends is not stopped", () => {
  const scenario = execexecLoop(5);
  expect(fixes(deliver(scenario.output, { request: scenario.request }).findings)).toEqual([
    "self-namespace",
  ]);
});

test("counts along a chain", () => {
  let { reply } = open();
  const statuses = Array.from({ length: 6 }, () => {
    const { status } = reply.respond(response([lost]));
    const next = request({ previous_response_id: "resp_1", input: [outputFor(lost, UNSUPPORTED)] });
    reply = open({ request: next, carry: reply.carry() }).reply;
    return status;
  });
  expect(statuses.indexOf("failed")).toBe(5);
});
