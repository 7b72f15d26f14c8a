import { applyPatch, execCommand, execScript, functionCall, type Item } from "@callward/fixtures";

/** The file in Codex's working directory where side effects are counted. */
export const LEDGER_FILE = "ledger.txt";

const echo = (word: string): string => `echo ${word} >> ${LEDGER_FILE}`;

/** Calls that each add one word to the ledger when Codex runs them. */
export const appendToLedger = {
  /** For a classic model. */
  byCommand: (word: string): Item => execCommand(echo(word)),
  /** For a classic model. */
  byPatch: (word: string): Item => applyPatch(LEDGER_FILE, word),
  /** For a code-mode model. */
  byScript: (word: string): Item => execScript(echo(word)),
  /** For a classic model, with `mcp: true`. */
  byMcp: (word: string): Item =>
    functionCall("record", { line: word }, { namespace: "mcp__ledger" }),
};
