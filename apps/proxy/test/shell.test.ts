import { execFileSync } from "node:child_process";
import { expect, test } from "vitest";
import { shellOf } from "../src/shell.js";

test.each(["plain", "two words", "it's", '$HOME `id` "x" \\'])(
  "a POSIX shell reads %s as it was",
  (word) => {
    const { quote } = shellOf("linux");
    expect(execFileSync("sh", ["-c", `printf %s ${quote(word)}`], { encoding: "utf8" })).toBe(word);
  },
);

test("on Windows, commands are for PowerShell", () => {
  const { quote, set, valueOf, runWith } = shellOf("win32");
  expect(["C:\\a", "it's $x", "a,b"].map(quote)).toEqual(["C:\\a", "'it''s $x'", "'a,b'"]);
  expect(set({ A: "1", B: valueOf("C") })).toBe('$env:A="1"; $env:B="$env:C"');
  expect(runWith("A", "1", "run")).toBe('$env:A="1"; run');
});
