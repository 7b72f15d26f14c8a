// `check` on the rollouts that the real Codex writes, with no proxy in front.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { assistantMessage, reasoning, replayOf } from "@callward/fixtures";
import type { MockOptions } from "@callward/mock-upstream";
import { describe, expect, test } from "vitest";
import { callward, startBackend } from "../support/callward.js";
import { runCodex } from "../support/codex.js";
import { MODELS } from "../support/codex-home.js";
import { appendToLedger } from "../support/ledger.js";

async function rolloutOf(model: string, script: MockOptions["script"]) {
  const { home, ledger } = await runCodex({ baseUrl: (await startBackend({ script })).url, model });
  const folder = join(home.path, "sessions");
  const name = readdirSync(folder, { recursive: true, encoding: "utf8" }).find((each) =>
    each.endsWith(".jsonl"),
  );
  return { ledger, text: readFileSync(join(folder, name ?? ""), "utf8") };
}

/** The rollout as saved, as an editor on Windows saves it, and without Codex's marks of a response. */
function formsOf(text: string): Record<string, string> {
  const records = text
    .trimEnd()
    .split("\n")
    .map((line) => JSON.parse(line));
  return {
    saved: text,
    windows: `\uFEFF${text.replaceAll("\n", "\r\n\r\n")}`,
    unmarked: records
      .filter(({ type }) => type !== "token_usage_record")
      .map((record) => JSON.stringify({ ...record, metadata: undefined }))
      .join("\n"),
  };
}

describe.each([
  { model: MODELS.classic, append: appendToLedger.byCommand, tool: "exec_command" },
  { model: MODELS.codeMode, append: appendToLedger.byScript, tool: "exec" },
])("$model", ({ model, append, tool }) => {
  test("a command that ran twice in one response is found, at its line", async () => {
    const twice = [append("b"), reasoning(), assistantMessage("Again."), replayOf(append("b"))];
    const { ledger, text } = await rolloutOf(model, [[append("a")], twice]);
    expect(ledger).toEqual(["a", "b", "b"]);
    const files = formsOf(text);
    const run = await callward(["check", "--json", ...Object.keys(files)], { files });
    expect(run.code).toBe(1);
    expect(JSON.parse(run.stdout)).toMatchObject({
      findings: Object.entries(files).map(([file, content]) => ({
        file,
        line: content.split("\n").findIndex((line) => line.includes("echo b")) + 1,
        rule: "dedupe",
        action: "reported",
        tool: expect.stringContaining(tool),
      })),
      examined: { files: 3, responses: 9, calls: 9 },
    });
  });

  test("the same command in two responses is not", async () => {
    const { ledger, text } = await rolloutOf(model, [[append("a")], [append("a"), append("b")]]);
    expect(ledger.sort()).toEqual(["a", "a", "b"]);
    const files = formsOf(text);
    expect(await callward(["check", ...Object.keys(files)], { files })).toEqual({
      code: 0,
      stdout: "",
      stderr: "No findings in 3 files. Examined 0 requests, 9 responses and 9 calls.\n",
    });
  });
});

test("a rollout with no response, or with a stray line, gets no all-clear", async () => {
  const { text } = await rolloutOf(MODELS.classic, () => ({ status: 400, chunks: ["No."] }));
  const files = { refused: text, stray: text.replace("\n", '\n{"note":1}\n') };
  const { code, stderr } = await callward(["check", "refused", "stray"], { files });
  expect(code).toBe(2);
  expect(stderr.trimEnd().split("\n")).toEqual([
    "callward: refused: the rollout has no response to examine",
    expect.stringContaining("stray:2:1: expected a record of a rollout"),
  ]);
});
