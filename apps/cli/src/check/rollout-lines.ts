// Reads a rollout as Codex writes it, a record to a line, so that its size does not matter.
import { Readable } from "node:stream";
import { scan } from "@callward/core/internal";
import { type Document, readDocuments } from "../input/documents.js";
import { InputError } from "../input/error.js";
import { type Line, linesOf } from "../input/lines.js";
import { type Input, MAX_MIB } from "../input/source.js";
import { counted } from "../terminal.js";
import type { Report } from "./report.js";
import { isRollout, type Rollout } from "./rollout.js";

/** Whether the first line that is not blank is a whole record of a rollout. */
export async function startsAsRollout({ name, head }: Input): Promise<boolean> {
  try {
    for await (const line of linesOf({ name, head, chunks: Readable.from([head]) })) {
      if (isBlank(line)) continue;
      // The search spares other files a second parse.
      return line.bytes?.includes('"payload"') === true && recordsOn(name, line).every(isRollout);
    }
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
  }
  return false;
}

/** A line that cannot be read is skipped. The first is the error, once the rest are examined. */
export async function checkRolloutLines(
  input: Input,
  rollout: Rollout,
  report: Report,
): Promise<void> {
  const { name } = input;
  let first: InputError | undefined;
  let faults = 0;
  /** The number of the latest line, if it was cut off. */
  let cut: number | undefined;
  try {
    for await (const line of linesOf(input)) {
      if (isBlank(line)) continue;
      cut = undefined;
      try {
        for (const record of recordsOn(name, line)) rollout.add(record);
      } catch (error) {
        if (!(error instanceof InputError)) throw error;
        rollout.skip();
        first ??= error;
        faults++;
        if (isCut(line)) cut = line.number;
      }
    }
  } finally {
    rollout.end();
  }

  // Codex may still be writing the last line, or was killed while it did.
  if (cut !== undefined) {
    report.addUnexamined(name, `line ${cut} is cut off, and was left out`);
    faults--;
  }
  if (first && faults > 0) report.addError(first);
  if (faults > 1) {
    throw new InputError(name, `${counted(faults - 1, "more line")} could not be read`);
  }
  if (faults === 0) rollout.requireResponse();
}

function recordsOn(name: string, { number, bytes }: Line): readonly Document[] {
  if (bytes) return readDocuments({ name, bytes, firstLine: number }).list;
  const place = { line: number, column: 1 };
  throw new InputError(name, `the line is over the limit of ${MAX_MIB} MiB`, place);
}

/** Most lines show by their first byte that they are not, and need no decoding. */
const isBlank = ({ bytes }: Line): boolean =>
  bytes !== undefined && bytes[0] !== 0x7b && bytes.toString().trim() === "";

function isCut({ bytes }: Line): boolean {
  const text = bytes?.toString().trim() ?? "";
  return text.startsWith("{") && scan(text, (_, depth) => depth === 0) < 0;
}
