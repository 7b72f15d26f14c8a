// Finds a base URL that a program would load from a `.env` file. Such a file gives way to a variable
// that is already set, so the proxy's address would hide its URL, but not its key.
import { accessSync, constants, readFileSync, statSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { isSameBackend, OPENAI_URL } from "@callward/proxy/internal";
import { parse } from "dotenv";

/** LiteLLM and other libraries read the older name only if the newer one is not set. */
const BASE_URL_VARIABLE = /^OPENAI_(BASE_URL|API_BASE)$/i;

/** As Node, Bun, Deno and uv spell it. */
const ENV_FILE_FLAG = /^--env-file(-if-exists)?(=|$)/;

/** Says where a program that is run with these words would find a base URL other than OpenAI's. */
export function findOtherBaseUrl(words: readonly string[]): string | undefined {
  const inEnvironment = otherUrlIn(process.env);
  if (inEnvironment) return `The variable ${inEnvironment}`;
  for (const file of envFilesOf(words)) {
    const name = otherUrlIn(parse(readFileSync(file)));
    if (name) return `${name} in ${file}`;
  }
  return undefined;
}

const otherUrlIn = (variables: NodeJS.ProcessEnv): string | undefined =>
  Object.entries(variables).find(
    ([name, url = ""]) =>
      BASE_URL_VARIABLE.test(name) && url.trim() !== "" && !isSameBackend(url, OPENAI_URL),
  )?.[0];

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
function isReadableFile(path: string): boolean {
  try {
    accessSync(path, constants.R_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}
