import {
  codexTools,
  execCommand,
  functionCall,
  parallelCall,
  replayOf,
  response,
} from "@callward/fixtures";
import { expect, test } from "vitest";
import { dedupeCalls } from "../src/index.js";
import { frozen } from "./support/frozen.js";
import { fixes } from "./support/reply.js";

const push = execCommand("git push");

test("removes a replay from a copy, and says so", () => {
  const guarded = dedupeCalls(frozen(response([push, replayOf(push)])));
  expect(guarded.response.output).toMatchObject([push]);
  expect(fixes(guarded.findings)).toEqual(["dedupe"]);
});

test("repairs nothing", () => {
  const sent = response(
    [functionCall("functions.view_image", "", { call_id: undefined }), parallelCall([push])],
    { tools: codexTools() },
  );
  expect(dedupeCalls(sent).response).toBe(sent);
});

test("takes the options of the side-effect list", () => {
  const mail = functionCall("send_mail");
  const sent = response([mail, replayOf(mail), push, replayOf(push)]);
  const { output } = dedupeCalls(sent, {
    sideEffects: ["SEND_*"],
    repeatable: ["exec_*"],
  }).response;
  expect(output.map(({ name }) => name)).toEqual(["send_mail", "exec_command", "exec_command"]);
});

test.each([null, "text", { error: {} }, { output: [null, 1] }])("gives %j back", (value) => {
  expect(dedupeCalls(value).response).toBe(value);
});
