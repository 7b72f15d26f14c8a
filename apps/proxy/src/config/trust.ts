// The record of which `callward.toml` files the user has trusted: one small file for each.
import { hash } from "node:crypto";
import { existsSync, mkdirSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { z } from "zod";
import { codeOf } from "../errors.js";
import { userFolder } from "../user-folders.js";
import { ConfigError } from "./errors.js";
import { fileLayer } from "./file.js";
import { normalize } from "./layer.js";

const recordSchema = z.object({
  version: z.literal(1),
  path: z.string(),
  /** The SHA-256 of the file's text. */
  content: z.string(),
  /** The SHA-256 of its `rule_module`, which runs with the user's rights. */
  ruleModule: z.string().optional(),
});
type TrustRecord = z.output<typeof recordSchema>;

/** `changed` means that the user trusted the file, or its rule module, with other content. */
export type Trust = "trusted" | "changed" | "untrusted";

/** @param text The text that the caller will use, so that the file cannot change in between. */
export function trustOf(file: string, text: string, env: NodeJS.ProcessEnv): Trust {
  const stored = readRecord(recordFile(file, env));
  if (!stored) return "untrusted";
  if (stored.content !== hash("sha256", text)) return "changed";
  return stored.ruleModule === recordOf(file, text).ruleModule ? "trusted" : "changed";
}

/** Lets the file count wherever it is found, for as long as it has this path and this text. */
export function grantTrust(file: string, text: string, env: NodeJS.ProcessEnv): void {
  const record = recordOf(file, text);
  const target = recordFile(file, env);
  if (!target) throw new ConfigError("there is no folder for state; set HOME or XDG_STATE_HOME");
  changing(target, () => {
    mkdirSync(dirname(target), { recursive: true, mode: 0o700 });
    writeFileSync(target, `${JSON.stringify(record)}\n`, { mode: 0o600 });
  });
}

/** Gives whether there was any trust to take back. */
export function revokeTrust(file: string, env: NodeJS.ProcessEnv): boolean {
  const target = recordFile(file, env);
  if (!target || !existsSync(target)) return false;
  changing(target, () => rmSync(target));
  return true;
}

/** Only the folder's links are resolved. A link to a trusted file has relative paths of its own. */
function pathOf(file: string): string {
  const folder = dirname(file);
  return join(existsSync(folder) ? realpathSync.native(folder) : folder, basename(file));
}

function recordFile(file: string, env: NodeJS.ProcessEnv): string | undefined {
  const folder = userFolder("state", env);
  return folder && join(folder, "trust", `${hash("sha256", pathOf(file))}.json`);
}

function recordOf(file: string, text: string): TrustRecord {
  const record = { version: 1, path: pathOf(file), content: hash("sha256", text) } as const;
  const { ruleModule } = normalize(fileLayer(file, text)).values;
  if (typeof ruleModule !== "string") return record;
  try {
    return { ...record, ruleModule: hash("sha256", readFileSync(ruleModule)) };
  } catch (error) {
    throw new ConfigError(`${file}: rule_module: cannot read ${ruleModule} (${codeOf(error)})`);
  }
}

/** A record that is missing, damaged or of a later version grants nothing. */
function readRecord(target: string | undefined): TrustRecord | undefined {
  try {
    return target ? recordSchema.parse(JSON.parse(readFileSync(target, "utf8"))) : undefined;
  } catch {
    return undefined;
  }
}

function changing(target: string, change: () => void): void {
  try {
    change();
  } catch (error) {
    throw new ConfigError(`cannot write to ${dirname(target)} (${codeOf(error)})`);
  }
}
