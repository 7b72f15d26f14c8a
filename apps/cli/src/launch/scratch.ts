import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { codeOf } from "@callward/proxy/internal";
import { UsageError } from "../exit.js";

/** A folder for one run that only the user can read, since its files may hold keys. */
export class Scratch {
  readonly folder: string;

  constructor() {
    try {
      this.folder = mkdtempSync(resolve(tmpdir(), "callward-run-"));
    } catch (error) {
      throw new UsageError(`cannot make a folder in ${tmpdir()}: ${codeOf(error)}; set TMPDIR`);
    }
  }

  /** Writes text, or an object as JSON, and gives the file's path. */
  write(name: string, content: string | object): string {
    const path = join(this.folder, name);
    writeFileSync(path, typeof content === "string" ? content : JSON.stringify(content), {
      mode: 0o600,
    });
    return path;
  }

  remove(): void {
    rmSync(this.folder, { recursive: true, force: true, maxRetries: 3 });
  }
}
