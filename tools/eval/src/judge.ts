import { lstatSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import type { Task } from "./tasks.js";

export interface Ending {
  readonly project: string;
  /** Whether the agent's last message has words, and no call markup. What it says is never read. */
  readonly hasAnswer: boolean;
  /** Runs a file with Node, in the sandbox, and tells whether it succeeded. */
  readonly passes: (file: string) => Promise<boolean>;
}

/** Why the task is not finished, or `undefined` if it is. */
export async function faultOf(task: Task, ending: Ending): Promise<string | undefined> {
  const { files = {}, expect = {} } = task;
  for (const [path, wanted] of Object.entries(expect)) {
    const { kind, text } = look(join(ending.project, path));
    const isMet = wanted instanceof RegExp ? wanted.test(text ?? "") : kind === wanted;
    if (!isMet) return `${path} is ${kind === "absent" ? "missing" : "not as asked"}`;
  }
  for (const [path, given] of Object.entries(files)) {
    if (!(path in expect) && look(join(ending.project, path)).text !== given) {
      return `${path} was changed`;
    }
  }
  if (task.test && !(await ending.passes(task.test))) return `${task.test} fails`;
  if (task.kind !== "question") return undefined;
  const added = readdirSync(ending.project).find((name) => !(name in files));
  if (added) return `${added} was made`;
  return ending.hasAnswer ? undefined : "there is no answer";
}

/** A link is not followed: outside the sandbox it would lead to another file. */
function look(path: string): { kind: string; text?: string } {
  const stats = lstatSync(path, { throwIfNoEntry: false });
  if (!stats) return { kind: "absent" };
  if (stats.isFile()) return { kind: "file", text: readFileSync(path, "utf8") };
  return { kind: stats.isDirectory() ? "folder" : "other" };
}
