import type { Finding } from "@callward/core";

const MAX_NOTES = 40;
const MAX_TOOLS = 20;

/** The findings of one turn that differ only in their tool. */
export interface Note extends Omit<Finding, "tool"> {
  readonly tools: string[];
  count: number;
  /** Set if there were more tools than are named. */
  hasMoreTools?: true;
}

/** A bounded form of a turn's findings, with the incidents first. */
export function notesOf(findings: readonly Finding[]): Note[] {
  const notes = new Map<string, Note>();
  for (const { tool, ...finding } of findings) {
    const key = `${finding.rule}\n${finding.message}`;
    const note: Note = notes.get(key) ?? { ...finding, tools: [], count: 0 };
    notes.set(key, note);
    note.count++;
    if (tool === undefined || note.tools.includes(tool)) continue;
    if (note.tools.length < MAX_TOOLS) note.tools.push(tool);
    else note.hasMoreTools = true;
  }
  return [...notes.values()]
    .sort((a, b) => Number(a.isRoutine ?? 0) - Number(b.isRoutine ?? 0))
    .slice(0, MAX_NOTES);
}

export const hasIncident = (notes: readonly Note[]): boolean =>
  notes.some(({ isRoutine }) => !isRoutine);
