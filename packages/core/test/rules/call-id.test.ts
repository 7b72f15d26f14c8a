import {
  applyPatch,
  execCommand,
  execScript,
  outputFor,
  parallelCall,
  request,
  toolSearchCall,
  type Item,
} from "@callward/fixtures";
import { expect, test } from "vitest";
import {
  callIds,
  deliver,
  expectUntouched,
  fixes,
  onlyStreamRules,
  open,
} from "../support/reply.js";

const run = (cmd: string, call_id: unknown, id?: string) => execCommand(cmd, {}, { call_id, id });

test.each<[string, Item[]]>([
  ["missing ids", [run("a", undefined), run("b", undefined)]],
  ["an empty id", [run("a", "")]],
  ["one id on different calls", [run("a", "c1"), run("b", "c1"), run("c", "c1")]],
  [
    "one id on calls of two custom tools",
    [applyPatch("a", "b", { call_id: "c1" }), execScript("a", { call_id: "c1" })],
  ],
  ["a shared item id as well", [run("a", "c1", "fc_1"), run("b", "c1", "fc_1")]],
  [
    "the calls of a wrapper that has none",
    [parallelCall([run("a", "x"), run("b", "y")], { call_id: undefined })],
  ],
])("gives each call its own id: %s", (_, sent) => {
  const { output, findings } = deliver(sent, onlyStreamRules());
  expect(output.length).toBeGreaterThanOrEqual(sent.length);
  expect(new Set(callIds(output).filter((id) => /^[\w-]{1,64}$/.test(id))).size).toBe(
    output.length,
  );
  expect(fixes(findings)).toContain("call-id");
});

test("the first call keeps the id, and both outputs go back to it", () => {
  const { output, carry } = deliver([run("a", "c1"), run("b", "c1")]);
  expect(output[0]?.call_id).toBe("c1");
  const input = output.map((call, at) => outputFor(call, `result ${at}`));
  expect(
    open({ request: request({ previous_response_id: "resp_1", input }), carry }).request,
  ).toMatchObject({
    input: [{ call_id: "c1", output: expect.stringMatching(/result 0.*result 1/s) }],
  });
});

test("leaves distinct ids, and a search that the backend runs", () => {
  expectUntouched([
    run("a", "c1"),
    run("b", "c2"),
    toolSearchCall("q", { execution: "server", call_id: undefined }),
  ]);
});
