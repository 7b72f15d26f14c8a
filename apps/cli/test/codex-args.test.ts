import { expect, test } from "vitest";
import { readCodexArgs } from "../src/launch/codex-args.js";
import { systemFile } from "../src/launch/codex-config.js";

const read = (line: string) => readCodexArgs(line.split(" "));

test.each([
  ["--enable x exec hi", { isExec: true, runsModel: true }],
  ["--disable x --add-dir d e hi", { isExec: true }],
  ["-- exec", { isExec: false, runsModel: true }],
  ["exec -- resume", { resumption: undefined }],
  ["exec --color never resume --last", { resumption: { isLast: true, includesExec: true } }],
  ["--add-dir d fork --all", { resumption: { isFork: true, isInAnyFolder: true } }],
  ["resume --help", { runsModel: false, resumption: undefined }],
  ["login status", { runsModel: false }],
])("reads: %s", (line, expected) => {
  expect(read(line)).toMatchObject(expected);
});

test.each([
  ["resume --last", undefined, "resume ID"],
  ["exec resume --last -m m go", undefined, "exec resume ID -m m go"],
  ["fork -m m walrus go", "walrus", "fork ID -m m go"],
  ["exec resume --last -- -go", undefined, "exec resume ID -- -go"],
])("names the thread in: %s", (line, thread, named) => {
  const { resumption } = read(line);
  expect([resumption.thread, resumption.naming("ID").join(" ")]).toEqual([thread, named]);
});

test.each([
  ["win32", { ProgramData: "D:\\Data" }, "D:\\Data\\OpenAI\\Codex\\config.toml"],
  ["darwin", {}, "/etc/codex/config.toml"],
] as const)("Codex's system config on %s", (platform, env, file) => {
  expect(systemFile({ platform, env })).toBe(file);
});
