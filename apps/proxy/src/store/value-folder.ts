// One file for each value, and no database: there is no lock for a killed process to leave behind,
// and a damaged file costs one value, where a damaged memory map would crash the process.
import { randomUUID } from "node:crypto";
import {
  accessSync,
  constants,
  existsSync,
  lstatSync,
  mkdirSync,
  readFileSync,
  renameSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { opendir, readdir, rm } from "node:fs/promises";
import { dirname, join } from "node:path";
import { codeOf } from "../errors.js";
import type { Section } from "./sections.js";

const SUFFIX = ".json";
/** The least that a file takes of a disk. */
const BLOCK_BYTES = 4096;
/** A sweep frees this share of the folder's room, and is due again once half of that is written. */
const HEADROOM = 1 / 4;
const SWEEP_EVERY_MS = 60 * 60 * 1000;

const onDisk = (bytes: number): number => (Math.floor(bytes / BLOCK_BYTES) + 1) * BLOCK_BYTES;

/** Node's recursive `mkdir` never returns where a parent takes no folders, as under `/proc`. */
function makeFolder(path: string): void {
  if (existsSync(path) || dirname(path) === path) return;
  makeFolder(dirname(path));
  try {
    mkdirSync(path, 0o700);
  } catch (error) {
    if (codeOf(error) !== "EEXIST") throw error;
  }
}

/**
 * Values in a folder that only the user can read, and that any number of processes may share.
 * `get` and `set` are synchronous, since the thread pool would cost more than the call itself.
 */
export class ValueFolder {
  readonly #path: string;
  readonly #bounds: Section;
  readonly #timer: NodeJS.Timeout;
  #writtenSinceSweep = 0;
  #isSweeping = false;

  constructor(path: string, bounds: Section) {
    this.#path = path;
    this.#bounds = bounds;
    this.#timer = setInterval(() => void this.#sweep(), SWEEP_EVERY_MS).unref();
    void this.#sweep();
  }

  /** Makes the folder, and throws if it cannot be written to. */
  prepare(): void {
    makeFolder(this.#path);
    accessSync(this.#path, constants.W_OK);
  }

  /** A file that has expired or cannot be read counts as missing. */
  get(key: string): string | undefined {
    const file = this.#fileOf(key);
    try {
      const stats = lstatSync(file, { throwIfNoEntry: false });
      const isUsable = stats?.isFile() && stats.size <= this.#bounds.maxBytes;
      return stats && isUsable && this.#isFresh(stats) ? readFileSync(file, "utf8") : undefined;
    } catch {
      return undefined;
    }
  }

  set(key: string, value: string): void {
    const file = this.#fileOf(key);
    const write = (): void => {
      const draft = `${file}.${randomUUID()}`;
      writeFileSync(draft, value, { mode: 0o600 });
      // ext4 waits for the disk when a rename replaces a file. That takes milliseconds, which
      // a lesson is worth, but not a value that each turn writes.
      if (this.#bounds.name === "threads") rmSync(file, { force: true });
      renameSync(draft, file);
    };
    try {
      write();
    } catch {
      // The user may have deleted the folder, to start afresh.
      this.prepare();
      write();
    }
    this.#writtenSinceSweep += onDisk(Buffer.byteLength(value));
    if (this.#isSweepDue) void this.#sweep();
  }

  async keys(prefix: string): Promise<string[]> {
    const start = encodeURIComponent(prefix);
    const names = await readdir(this.#path).catch(() => []);
    return names
      .filter((name) => name.startsWith(start) && name.endsWith(SUFFIX))
      .map((name) => prefix + name.slice(start.length, -SUFFIX.length));
  }

  delete(key: string): Promise<void> {
    return rm(this.#fileOf(key), { force: true, recursive: true });
  }

  close(): void {
    clearInterval(this.#timer);
  }

  /** Windows allows no colon in a name. What follows a key's last colon is a hash in hex. */
  #fileOf(key: string): string {
    return join(this.#path, encodeURIComponent(key) + SUFFIX);
  }

  #isFresh({ mtimeMs }: { readonly mtimeMs: number }): boolean {
    return Date.now() - mtimeMs < this.#bounds.ttlMs;
  }

  get #isSweepDue(): boolean {
    return this.#writtenSinceSweep >= (this.#bounds.maxBytes * HEADROOM) / 2;
  }

  async #sweep(): Promise<void> {
    if (this.#isSweeping) return;
    this.#isSweeping = true;
    do {
      this.#writtenSinceSweep = 0;
      // A folder that cannot be swept cannot be written to either, and `set` reports that.
      await this.#removeOldFiles().catch(() => {});
    } while (this.#isSweepDue);
    this.#isSweeping = false;
  }

  /** Also removes, in time, the temporary file of a process that was killed while it wrote. */
  async #removeOldFiles(): Promise<void> {
    const files: { path: string; size: number; mtimeMs: number }[] = [];
    for await (const { name } of await opendir(this.#path)) {
      const path = join(this.#path, name);
      const stats = lstatSync(path, { throwIfNoEntry: false });
      if (stats) files.push({ path, size: onDisk(stats.size), mtimeMs: stats.mtimeMs });
    }
    let room = this.#bounds.maxBytes * (1 - HEADROOM);
    for (const file of files.sort((one, other) => other.mtimeMs - one.mtimeMs)) {
      if (this.#isFresh(file) && file.size <= room) room -= file.size;
      else await this.#removeUnlessRewritten(file);
    }
  }

  async #removeUnlessRewritten(file: { path: string; mtimeMs: number }): Promise<void> {
    if (lstatSync(file.path, { throwIfNoEntry: false })?.mtimeMs !== file.mtimeMs) return;
    await rm(file.path, { force: true, recursive: true });
  }
}
