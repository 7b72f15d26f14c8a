import { existsSync } from "node:fs";
import { readdir, realpath, stat } from "node:fs/promises";
import { basename, join } from "node:path";
import { InputError, unreadable } from "../input/error.js";
import { STDIN } from "../input/source.js";
import type { Report } from "./report.js";

const CAPTURE_FILE = /^(.+)\.(meta|request|refusals?|response|turn)\.(?:json|txt|jsonl)$/s;

/** One exchange of a capture. */
export interface Captured {
  /** The path of its files, up to `.meta.json`. */
  readonly stem: string;
  /**
   * The parts that the user named, such as `request`. The rest are replayed but not reported on.
   */
  readonly wanted: Set<string>;
}

/** The path itself, or if it is a folder, the files in it and in its sub-folders, by name. */
export async function filesAt(path: string, report: Report): Promise<string[]> {
  if (path === STDIN) return [path];
  const files: string[] = [];
  // A link may lead to a folder that holds it.
  const walked = new Set<string>();
  let hasFault = false;

  async function walk(place: string): Promise<void> {
    try {
      const kind = await stat(place);
      if (!kind.isDirectory()) {
        // A pipe is read only if it was named, since nobody may ever write to it.
        if (kind.isFile() || place === path) files.push(place);
        return;
      }
      const folder = await realpath(place);
      if (walked.has(folder)) return;
      walked.add(folder);
      const names = (await readdir(place)).filter((name) => !name.startsWith("."));
      for (const name of names.sort()) await walk(join(place, name));
    } catch (error) {
      report.addError(unreadable(place, error));
      hasFault = true;
    }
  }

  await walk(path);
  if (files.length === 0 && !hasFault) {
    report.addError(new InputError(path, "the folder has no files"));
  }
  return files;
}

/** Groups capture files by exchange, in order. Every other file is returned in `loose`. */
export function pairCaptures(files: readonly string[]): { captured: Captured[]; loose: string[] } {
  const exchanges = new Map<string, Set<string>>();
  const loose: string[] = [];
  for (const file of files) {
    const [, stem, part] = CAPTURE_FILE.exec(file) ?? [];
    if (!stem || !part || !existsSync(`${stem}.meta.json`)) loose.push(file);
    else exchanges.set(stem, (exchanges.get(stem) ?? new Set<string>()).add(part));
  }
  const captured = [...exchanges].map(([stem, wanted]) => ({ stem, wanted }));
  captured.sort((one, other) => (basename(one.stem) < basename(other.stem) ? -1 : 1));
  return { captured, loose };
}
