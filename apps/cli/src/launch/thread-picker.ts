import { createInterface } from "node:readline";
import { UsageError } from "../exit.js";
import { print, table, tell } from "../terminal.js";
import type { SavedThread } from "./codex-threads.js";

const TITLE_LENGTH = 48;

/** Asks which thread is meant. Codex's own list would come too late, when the backend is already chosen. */
export async function pickThread(threads: readonly SavedThread[]): Promise<SavedThread> {
  const rows = threads.map(({ title, model = "", provider }, at) => [
    String(at + 1),
    title.replace(/\s+/g, " ").slice(0, TITLE_LENGTH),
    model,
    provider,
  ]);
  tell("these threads differ in backend or model. The newest is first.");
  print(table(["", "THREAD", "MODEL", "PROVIDER"], rows), process.stderr);
  process.stderr.write("Which one? [1] ");
  const lines = createInterface({ input: process.stdin, terminal: false });
  const { value } = (await lines[Symbol.asyncIterator]().next()) as { value?: string };
  lines.close();
  const picked = value === undefined ? undefined : threads[Number(value.trim() || 1) - 1];
  if (picked) return picked;
  throw new UsageError(`expected a number from 1 to ${threads.length}; or give the thread's id`);
}
