import {
  classicRequest,
  execCommand,
  functionCall,
  type Item,
  outputFor,
  parallelCall,
  replayOf,
  response,
} from "@callward/fixtures";
import { expect, test } from "vitest";
import { createGuard } from "../../src/index.js";
import { said, send } from "../support/request.js";

const guard = createGuard();
const push = execCommand("git push");
const replay = replayOf(push);

/** What the backend gets once it has issued these calls and the client has answered what it saw. */
function nextInput(
  issued: Item[],
  answer: (seen: Item[]) => unknown = (seen) =>
    seen.map((call) => outputFor(call, `Ran ${String(call.arguments ?? call.input)}`)),
) {
  const { reply } = send(guard, classicRequest());
  const input = answer(reply.respond(response(issued)).output);
  const next = classicRequest([], { previous_response_id: "resp_1", input });
  const sent = send(guard, next, { carry: reply.carry() });
  return { input: sent.request.input, isChanged: sent.request !== next, findings: sent.findings };
}

test("chain-outputs stands in for a hidden call", () => {
  const { input, findings } = nextInput([push, replay]);
  expect(input).toEqual([
    outputFor(replay, expect.stringContaining("did not run again")),
    outputFor(push, 'Ran {"cmd":"git push"}'),
  ]);
  expect(findings).toMatchObject([{ rule: "chain-outputs", action: "fixed" }]);
});

test("chain-outputs keeps text input behind the stand-in", () => {
  expect(nextInput([push, replay], () => "Go on.").input).toEqual([
    outputFor(replay, expect.any(String)),
    said("Go on."),
  ]);
});

test("chain-outputs answers in the kind that the backend issued", () => {
  const issued = functionCall("apply_patch", { input: "patch" });
  expect(nextInput([issued]).input).toEqual([outputFor(issued, "Ran patch")]);
});

test("chain-outputs folds the outputs of an opened wrapper", () => {
  const wrapper = parallelCall([execCommand("a"), execCommand("b")]);
  expect(nextInput([wrapper]).input).toEqual([
    outputFor(wrapper, expect.stringMatching(/Ran {"cmd":"a"}.*Ran {"cmd":"b"}/s)),
  ]);
});

test("chain-outputs keeps an image among folded outputs", () => {
  const image = { type: "input_image", image_url: "data:image/png;base64,AAAA" };
  const wrapper = parallelCall([execCommand("a"), functionCall("view_image", { path: "a.png" })]);
  const { input } = nextInput([wrapper], (seen) =>
    seen.map((call, at) => outputFor(call, at === 0 ? "ok" : [image])),
  );
  expect(input).toEqual([
    outputFor(wrapper, expect.arrayContaining([image, { type: "input_text", text: "ok" }])),
  ]);
});

test.each<[string, Parameters<typeof nextInput>]>([
  ["a healthy chain", [[push]]],
  ["one call that was sent twice", [[push, push]]],
  [
    "a hidden call that the client answered itself",
    [[push, replay], () => [outputFor(push), outputFor(replay)]],
  ],
])("chain-outputs leaves %s alone", (_, exchange) => {
  expect(nextInput(...exchange)).toMatchObject({ isChanged: false, findings: [] });
});
