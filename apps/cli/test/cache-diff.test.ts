import { gzipSync } from "node:zlib";
import { brokenForkPrefix, classicRequest, response, userMessage } from "@callward/fixtures";
import { expect, test } from "vitest";
import { callward } from "./support/callward.js";
import { invoke } from "./support/in-process.js";
import { zstdOf } from "./support/zstd.js";

const { parent, child, spawnCallId } = brokenForkPrefix();

const diff = (one: string | object, other: string | object, ...flags: string[]) =>
  invoke(["cache-diff", "parent", "child", ...flags], { files: { parent: one, child: other } });

test("finds the spawn call, and says that a sound fork holds", async () => {
  const files = { parent, child: { ...child, tools: parent.tools } };
  expect(await callward(["cache-diff", "parent", "child"], { files })).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(`^The prefix holds.*${spawnCallId}`),
  });
});

test("names a missing tool, however the files were saved", async () => {
  const plain = await diff(parent, child, "--json");
  expect(plain.code).toBe(1);
  expect(JSON.parse(plain.stdout)).toMatchObject({
    holds: false,
    kind: "tool-removed",
    path: "$.tools[4]",
    tool: "list_agent_models",
    callId: spawnCallId,
  });
  const edited = `\uFEFF\n${JSON.stringify(parent, undefined, 2)}\n`.replaceAll("\n", "\r\n\r\n");
  expect(
    await diff(gzipSync(edited), zstdOf(Buffer.from(JSON.stringify(child))), "--json"),
  ).toEqual(plain);
});

test("shows the difference within a long text, as text", async () => {
  const turn = (word: string) =>
    classicRequest([userMessage(`${"before ".repeat(99)}${word}${" after".repeat(99)}`)]);
  const { stdout } = await diff(turn("Monday"), turn("\u009b2JTuesday"));
  expect(stdout).toContain("at $.input[2].content[0].text");
  expect(stdout).toMatch(/parent {2}….{20,40}Monday.{20,60}…\n/);
  expect(stdout).toContain("before \\u{9b}2JTuesday after");
});

test.each([
  {
    other: child,
    flags: ["--call-id", "call_x"],
    says: 'no function call with the call_id "call_x"',
  },
  { other: { model: "m" }, flags: [], says: "child request has no `input`" },
  { other: response([]), flags: [], says: "child:1:1: expected a request, but this is a response" },
  { other: { ...child, previous_response_id: "resp_1" }, flags: [], says: "continues a chain" },
  { other: '{\n"input": [,]}', flags: [], says: "child:2:11: invalid JSON" },
])("bad input: $says", async ({ other, flags, says }) => {
  const run = await diff(parent, other, ...flags);
  expect(run).toMatchObject({ code: 2, stdout: "", stderr: expect.stringContaining(says) });
  expect(run.stderr).toMatch(/^callward: .*\n$/);
});
