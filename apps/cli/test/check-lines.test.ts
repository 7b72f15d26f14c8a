// `check` on rollouts that are large, damaged or in folders.
import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { execCommand, outputFor, replayOf } from "@callward/fixtures";
import { expect, onTestFinished, test, vi } from "vitest";
import { Report } from "../src/check/report.js";
import { callward, findingsOf, folderWith } from "./support/callward.js";
import { invoke } from "./support/in-process.js";
import { zstdOf } from "./support/zstd.js";

const MIB = 2 ** 20;
const record = (type: string, payload: object) =>
  `${JSON.stringify({ timestamp: "2026-01-01T00:00:00.000Z", type, payload })}\n`;
const item = (payload: object) => record("response_item", payload);
const push = execCommand("git push ‘origin’");
const START = record("turn_context", { model: "m" });
const TWICE = item(push) + item(replayOf(push));
const OUTPUT = item(outputFor(push));

async function check(content: string | Uint8Array) {
  const { code, stdout } = await invoke(["check", "--json"], { stdin: content });
  const { findings, errors, unexamined } = JSON.parse(stdout);
  return { code, lines: findings.map(({ line }) => line), errors, unexamined };
}

test.each([
  { name: "gzip", content: gzipSync(START + TWICE) },
  { name: "zstd", content: zstdOf(Buffer.from(START + TWICE)) },
  { name: "lone carriage returns", content: (START + TWICE).replaceAll("\n", "\r") },
  { name: "two records on a line", content: START + TWICE.replace("\n", "") },
  { name: "an array", content: `[${(START + TWICE).trim().replaceAll("\n", ",\n")}]` },
])("a rollout in $name gives the same finding", async ({ content }) => {
  expect(await check(content)).toEqual({ code: 1, lines: [2], errors: [], unexamined: [] });
});

test.each([
  { name: "in a string", end: OUTPUT.slice(0, 20) },
  { name: "before a line break", end: `${OUTPUT.slice(0, -3)}\r\n\r\n` },
  { name: "within a character", end: Buffer.from('{"a":"‘').subarray(0, -1) },
])("a last line that is cut $name costs no finding", async ({ end }) => {
  expect(await check(Buffer.concat([Buffer.from(START + TWICE), Buffer.from(end)]))).toEqual({
    code: 1,
    lines: [2],
    errors: [],
    unexamined: [{ file: "<stdin>", message: "line 4 is cut off, and was left out" }],
  });
});

test("damaged lines are an error, and the lines around them are examined", async () => {
  expect(await check(`${START}${TWICE}{"a":"b\n${TWICE}oops\n${item(push)}`)).toMatchObject({
    code: 2,
    lines: [2, 5],
    errors: [
      { line: 4, column: 8, message: "invalid JSON: it is cut off here" },
      { message: "1 more line could not be read" },
    ],
  });
});

test.each([
  { name: "gzip", pack: gzipSync },
  { name: "zstd", pack: zstdOf },
])("$name that is cut off is an error, after the findings", async ({ name, pack }) => {
  const parts = [START + TWICE, OUTPUT.repeat(500), OUTPUT].map((part) => pack(Buffer.from(part)));
  expect(await check(Buffer.concat(parts).subarray(0, -20))).toMatchObject({
    code: 2,
    lines: [2],
    errors: [{ message: expect.stringContaining(`the ${name} data is damaged`) }],
  });
});

test("a zstd window of 1 GiB is refused", async () => {
  const packed = Buffer.concat([Buffer.from("28b52ffd00a0", "hex"), Buffer.alloc(3)]);
  packed.writeUIntLE(START.length * 8 + 1, 6, 3);
  expect(await check(Buffer.concat([packed, Buffer.from(START)]))).toMatchObject({
    errors: [{ message: expect.stringContaining("over the limit") }],
  });
});

test("the limit of 128 MiB is on a line, and not on the rollout", async () => {
  const many = (text: string) => Array(129).fill(gzipSync(text));
  const around = (middle: Buffer[]) =>
    Buffer.concat([gzipSync(START), ...middle, gzipSync(`\n${TWICE}`)]);
  const lines = many(item(outputFor(push, "a".repeat(MIB))));
  expect(await check(around(lines))).toMatchObject({ code: 1, lines: [132] });
  expect(await check(around(many("a".repeat(MIB))))).toMatchObject({
    code: 2,
    lines: [3],
    errors: [{ line: 2, message: "the line is over the limit of 128 MiB" }],
  });
});

test("a repeat within one parallel batch is found", async () => {
  const use = { recipient_name: "functions.exec_command", parameters: { cmd: "git push" } };
  const tool_uses = [use, use];
  const batch = {
    ...push,
    name: "multi_tool_use.parallel",
    arguments: JSON.stringify({ tool_uses }),
  };
  expect(await check(START + item(batch))).toMatchObject({ code: 1, lines: [2] });
});

test("sub-folders are walked by name, each once, less what is hidden", async () => {
  const names = ["all/01/02/a", "all/01/b", "all/c", "all/.git/d", "beside/e"];
  const cwd = folderWith(Object.fromEntries(names.map((name) => [name, START + TWICE])));
  symlinkSync(join(cwd, "all"), join(cwd, "all/01/loop"));
  symlinkSync(join(cwd, "beside"), join(cwd, "all/link"));
  symlinkSync(join(cwd, "gone"), join(cwd, "all/broken"));
  const { code, stdout, stderr } = await callward(["check", "--json", "all"], { cwd });
  expect(findingsOf(stdout).map(({ file }) => file)).toEqual([...names.slice(0, 3), "all/link/e"]);
  expect([code, stderr]).toEqual([2, "callward: all/broken: no such file\n"]);
});

test("a folder of folders with no files is an error", async () => {
  const run = await invoke(["check", "all"], { files: { "all/01/.keep": "" } });
  expect(run).toMatchObject({ code: 2, stderr: "callward: all: the folder has no files\n" });
});

test("a terminal shows progress, which makes way for a message", () => {
  const { isTTY } = process.stderr;
  const write = vi.spyOn(process.stderr, "write").mockReturnValue(true);
  process.stderr.isTTY = true;
  onTestFinished(() => {
    process.stderr.isTTY = isTTY;
    write.mockRestore();
  });
  const report = new Report({});
  report.progress.expect(2);
  report.progress.next();
  report.addUnexamined("a", "nothing");
  expect(write.mock.calls.join("")).toBe(
    "\r\x1b[K  Checking 1 of 2…\r\x1b[Kcallward: a: nothing\n",
  );
});
