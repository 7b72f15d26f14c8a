import { UsageError } from "../exit.js";

/** A line and column in a file, both counted from 1. */
export interface Place {
  readonly line: number;
  readonly column: number;
}

/** A file that cannot be read. The message is `file:line:column: reason`. */
export class InputError extends UsageError {
  readonly #details: object;

  constructor(file: string, reason: string, place?: Place) {
    super(`${file}${place ? `:${place.line}:${place.column}` : ""}: ${reason}`);
    this.#details = { file, ...place, message: reason };
  }

  toJSON(): object {
    return this.#details;
  }
}

/** The place of a character, as an editor shows it. */
export function placeOf(text: string, index: number, firstLine = 1): Place {
  const lines = text
    .slice(0, index)
    .replace(/^\uFEFF/, "")
    .split(/\r\n|\r|\n/);
  return { line: firstLine + lines.length - 1, column: (lines.at(-1)?.length ?? 0) + 1 };
}

const SYSTEM_REASONS: Readonly<Record<string, string>> = {
  EACCES: "permission denied",
  EISDIR: "this is a folder, not a file",
  ENOENT: "no such file",
};

/** Turns a file system error into an `InputError` with a plain message. */
export function unreadable(file: string, error: unknown): InputError {
  const { code = "", message } = error as NodeJS.ErrnoException;
  return new InputError(file, SYSTEM_REASONS[code] ?? message);
}
