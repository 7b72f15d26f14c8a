// qwen-code's settings and variables, as it layers them.
import { readFileSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { asObject, type JsonObject } from "@callward/core/internal";
import { parse } from "dotenv";
import { layered, readSettings } from "./agent-settings.js";
import { isReadableFile } from "./dot-env.js";

const SYSTEM_FILES: Partial<Record<NodeJS.Platform, string>> = {
  darwin: "/Library/Application Support/QwenCode/settings.json",
  win32: "C:\\ProgramData\\qwen-code\\settings.json",
};

export const systemFile = (): string =>
  process.env.QWEN_CODE_SYSTEM_SETTINGS_PATH ||
  (SYSTEM_FILES[process.platform] ?? "/etc/qwen-code/settings.json");

export const defaultsFile = (): string =>
  process.env.QWEN_CODE_SYSTEM_DEFAULTS_PATH || join(dirname(systemFile()), "system-defaults.json");

/** The settings, whose `env` has the variables from every source. */
export async function readQwenSettings(withProject: boolean): Promise<JsonObject> {
  const home = process.env.QWEN_HOME?.replace(/^~/, homedir()) || join(homedir(), ".qwen");
  const files = [
    defaultsFile(),
    join(home, "settings.json"),
    ...(withProject ? [resolve(".qwen/settings.json")] : []),
    systemFile(),
  ];
  const settings = layered(
    ...(await Promise.all(files.map((file) => readSettings(file, "jsonc")))),
  );
  const fromFiles = [
    join(homedir(), ".env"),
    join(homedir(), ".qwen/.env"),
    join(home, ".env"),
    ...(withProject ? nearestEnvFile(resolve()) : []),
  ]
    .filter(isReadableFile)
    .map((file) => parse(readFileSync(file)));
  return {
    ...settings,
    env: layered(asObject(settings.env) ?? {}, ...fromFiles, { ...process.env }),
  };
}

function nearestEnvFile(folder: string): string[] {
  if (folder === homedir()) return [];
  const file = [".qwen/.env", ".env"].map((name) => join(folder, name)).find(isReadableFile);
  if (file) return [file];
  return folder === dirname(folder) ? [] : nearestEnvFile(dirname(folder));
}
