import { readFileSync } from "node:fs";
import { dirname } from "node:path";
import { parse, TomlError } from "smol-toml";
import { z } from "zod";
import { codeOf } from "../errors.js";
import { ConfigError } from "./errors.js";
import type { Layer } from "./layer.js";
import type { Path, Table } from "./shape.js";
import { snakeCase } from "./spelling.js";

export const fileLayer = (file: string, text = readText(file)): Layer => ({
  values: parseToml(text, ({ line, column }) => `${file}:${line}:${column}`),
  folder: dirname(file),
  isFile: true,
  label: (path) => `${file}: ${z.core.toDotPath(path.map(spellKey))}`,
});

/** The file spells `dryRun` as `dry_run`. A query parameter's name is the user's own. */
const spellKey = (key: PropertyKey, at: number, path: Path): PropertyKey =>
  typeof key === "string" && /^[a-z]/.test(key) && path[at - 1] !== "query" ? snakeCase(key) : key;

export function parseToml(text: string, placeOf: (error: TomlError) => string): Table {
  try {
    return parse(text);
  } catch (error) {
    if (!(error instanceof TomlError)) throw error;
    // The lines after the first quote the text, which may hold a secret.
    const reason = error.message.replace(/^Invalid TOML document: |\n.*/gs, "");
    throw new ConfigError(`${placeOf(error)}: expected valid TOML (${reason})`);
  }
}

export function readText(file: string): string {
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(readFileSync(file));
  } catch (error) {
    throw new ConfigError(
      error instanceof TypeError
        ? `${file}: expected a file saved as UTF-8`
        : `${file}: cannot read the config file (${codeOf(error)})`,
    );
  }
}
