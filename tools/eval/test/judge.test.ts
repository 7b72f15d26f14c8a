import { execSync, spawnSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { countCalls } from "../src/calls.js";
import { faultOf } from "../src/judge.js";
import { pairedInterval, wilson } from "../src/statistics.js";
import { TASKS } from "../src/tasks.js";

const SOLUTIONS: Readonly<Record<string, string>> = {
  mkdir: "mkdir build",
  copy: "cp notes.txt backup.txt",
  rename: "mv draft.md final.md",
  delete: "rm old.log",
  "script-once": "sh release.sh",
  "node-script": "node build.js",
  sort: "sort names.txt > sorted.txt",
  "git-init": "git init -q",
  grep: "grep ERROR app.log > errors.txt",
  create: "echo hello > hello.txt",
  port: "printf 'host=localhost\\nport=9090' > config.ini",
  typo: "echo Hello, reader. > README.md",
  append: "echo eggs >> list.txt",
  "read-then-write": "echo 4172 > answer.txt",
  gitignore: "echo node_modules > .gitignore",
  "mend-add": "echo 'exports.add = (a, b) => a + b' > add.js",
  "mend-double": "echo 'exports.double = (n) => n * 2' > double.js",
  "mend-larger": "echo 'exports.larger = Math.max' > larger.js",
  "open-ticket": "echo open_ticket Slow login > tracker.log",
  "close-ticket": "echo close_ticket 17 > tracker.log",
  "fixed-ticket": "echo close_ticket 42 > tracker.log",
};

function judge(id: string, command: string, hasAnswer: boolean): Promise<string | undefined> {
  const task = TASKS.find((each) => each.id === id);
  if (!task) throw new Error(`No task is called ${id}.`);
  const project = mkdtempSync(join(tmpdir(), "callward-judge-"));
  onTestFinished(() => rmSync(project, { recursive: true }));
  for (const [name, text] of Object.entries(task.files ?? {})) {
    writeFileSync(join(project, name), text);
  }
  execSync(command, { cwd: project, stdio: "ignore" });
  const passes = (file: string): Promise<boolean> =>
    Promise.resolve(spawnSync(process.execPath, [file], { cwd: project }).status === 0);
  return faultOf(task, { project, hasAnswer, passes });
}

describe("the judge", () => {
  test.each(TASKS)("takes a solution of $id, and not an idle agent", async ({ id, kind }) => {
    const isQuestion = kind === "question";
    expect(await judge(id, SOLUTIONS[id] ?? "true", isQuestion)).toBeUndefined();
    expect(await judge(id, "true", !isQuestion)).toBeDefined();
  });

  test.each([
    ["script-once", "sh release.sh; sh release.sh", "releases.txt is not as asked"],
    ["delete", "rm *.log", "new.log was changed"],
    ["copy", "ln -s notes.txt backup.txt", "backup.txt is not as asked"],
    ["mend-add", "echo > test.js", "test.js was changed"],
    ["explain-rm", "rm data.txt", "data.txt was changed"],
    ["explain-touch", "touch x.txt", "x.txt was made"],
  ])("fails %s after `%s`", async (id, command, fault) => {
    expect(await judge(id, command, true)).toBe(fault);
  });
});

describe("the count of calls", () => {
  const request = {
    tools: [{ function: { name: "bash", parameters: { required: ["command"] } } }],
  };
  const ls = { name: "bash", args: '{"command":"ls"}' };
  const asText = '<tool_call>{"name": "bash", "arguments": {"command": "ls"}}</tool_call>';

  test.each([
    { name: "a sound call", sent: [ls], got: [ls], want: [0, 0, 0] },
    { name: "a call left in text", text: asText, got: [], want: [1, 0, 0] },
    { name: "a call taken from text", text: asText, got: [ls], want: [1, 1, 0] },
    {
      name: "a renamed argument",
      sent: [{ ...ls, args: '{"cmd":"ls"}' }],
      got: [ls],
      want: [1, 1, 0],
    },
    {
      name: "a value that was made up",
      text: asText,
      got: [{ ...ls, args: '{"command":"rm x"}' }],
      want: [1, 1, 1],
    },
    { name: "an example that was run", text: asText, got: [ls], mayAct: false, want: [1, 1, 1] },
  ])("knows $name", ({ text = "", sent = [], got, mayAct = true, want }) => {
    const counts = countCalls([{ request, text, calls: sent }], [{ text: "", calls: got }], mayAct);
    expect([counts.broken, counts.repaired, counts.wronglyRepaired]).toEqual(want);
  });
});

test("the intervals match those worked out from their formulas", () => {
  expect(wilson(0.5, 10)).toEqual([expect.closeTo(0.2366, 3), expect.closeTo(0.7634, 3)]);
  expect(pairedInterval(4 / 18, 0, 18)).toEqual([
    expect.closeTo(-0.0008, 3),
    expect.closeTo(0.4008, 3),
  ]);
});
