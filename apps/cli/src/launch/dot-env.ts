// Finds a base URL that a program would load from a `.env` file. Such a file gives way to a variable
// that is already set, so the proxy's address would hide its URL, but not its key.
import { accessSync, constants, readFileSync, statSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { parse } from "dotenv";

/** As Node, Bun, Deno and uv spell it. */
const ENV_FILE_FLAG = /^--env-file(-if-exists)?(=|$)/;

export interface BaseUrl {
  /** Where it is set, for an error. */
  readonly source: string;
  readonly url: string;
}

/** The base URLs for a vendor's SDK that a program which is run with these words could find. */
export function findBaseUrls(vendor: "OPENAI" | "ANTHROPIC", words: readonly string[]): BaseUrl[] {
  // LiteLLM and other libraries read the older name only if the newer one is not set.
  const pattern = new RegExp(`^${vendor}_(BASE_URL|API_BASE)$`, "i");
  const urlsIn = (variables: NodeJS.ProcessEnv, describe: (name: string) => string): BaseUrl[] =>
    Object.entries(variables).flatMap(([name, url = ""]) =>
      pattern.test(name) && url.trim() !== "" ? { source: describe(name), url } : [],
    );
  return [
    ...urlsIn(process.env, (name) => `The variable ${name}`),
    ...[...envFilesOf(words)].flatMap((file) =>
      urlsIn(parse(readFileSync(file)), (name) => `${name} in ${file}`),
    ),
  ];
}

/** Loaders look in the working directory or beside the script, and python-dotenv above those too. */
function envFilesOf(words: readonly string[]): Set<string> {
  const named = words.flatMap((word, at) =>
    ENV_FILE_FLAG.test(word) ? word.replace(ENV_FILE_FLAG, "") || words[at + 1] || [] : [],
  );
  const folders = [".", ...words.filter(isReadableFile).map(dirname)];
  return new Set([
    ...named.filter(isReadableFile),
    ...folders.flatMap((each) => nearestFrom(resolve(each))),
  ]);
}

function nearestFrom(folder: string): string[] {
  const mode = process.env.NODE_ENV || "development";
  const files = [".env", ".env.local", `.env.${mode}`, `.env.${mode}.local`]
    .map((name) => join(folder, name))
    .filter(isReadableFile);
  return files.length > 0 || folder === dirname(folder) ? files : nearestFrom(dirname(folder));
}

/** A Python environment is often a folder named `.env`, and an argument may be any text. */
export function isReadableFile(path: string): boolean {
  try {
    accessSync(path, constants.R_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}
