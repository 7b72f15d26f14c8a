import { existsSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { homedir } from "node:os";
import { dirname, join, resolve, win32 } from "node:path";
import { parse, TomlError } from "smol-toml";
import { InputError } from "../input/error.js";
import { readSource, textOf } from "../input/source.js";
import type { CodexArgs } from "./codex-args.js";

/** Looks a setting up by its keys, as Codex would see it. */
export type CodexConfig = (...keys: string[]) => unknown;

const PROJECT_FILE = ".codex/config.toml";

/** The settings that name a file. In a config file, such a path starts at that file's folder. */
const FILE_KEYS = ["model_catalog_json", "model_instructions_file"] as const;

const pathFrom = (folder: string, path: string): string =>
  resolve(folder, path.replace(/^~(?=[\\/])/, homedir()));

/** The text of the file that a setting names, or `undefined` if it is not set. Codex itself reports one that cannot be read. */
export async function readNamedFile(
  config: CodexConfig,
  key: (typeof FILE_KEYS)[number],
  { folder = "" }: CodexArgs,
): Promise<string | undefined> {
  const path = config(key);
  if (typeof path !== "string") return undefined;
  return readFile(pathFrom(folder, path), "utf8").catch(() => "");
}

export const codexHome = (): string => process.env.CODEX_HOME || join(homedir(), ".codex");

export const systemFile = ({
  platform,
  env,
}: Pick<NodeJS.Process, "platform" | "env"> = process): string =>
  platform === "win32"
    ? win32.join(env.ProgramData || "C:\\ProgramData", "OpenAI", "Codex", "config.toml")
    : "/etc/codex/config.toml";

export const profileFile = (name: string): string => join(codexHome(), `${name}.config.toml`);

/** Only what the `-c` overrides set. */
export function readOverrides({ overrides }: CodexArgs): CodexConfig {
  const layers = overrides.map(parseOverride);
  return (...keys) => lookUp(layers, keys);
}

/**
 * Reads Codex's config files and `-c` overrides. A project's files are read only `withProject`,
 * since they cannot set the provider.
 */
export async function readCodexConfig(
  args: CodexArgs,
  { withProject = false }: { withProject?: boolean } = {},
): Promise<CodexConfig> {
  const files = [
    systemFile(),
    ...(args.ignoresUserConfig ? [] : [join(codexHome(), "config.toml")]),
    ...(args.profile === undefined ? [] : [profileFile(args.profile)]),
    ...(withProject ? projectFiles(resolve(args.folder ?? "")) : []),
  ];
  const fromFiles = await Promise.all(files.filter((file) => existsSync(file)).map(readToml));
  const fromArgs = args.overrides.map(parseOverride);
  // Earlier versions of Codex keep their profiles in the main file.
  const profile = args.profile ?? lookUp([...fromFiles, ...fromArgs], ["profile"]);
  const inline = typeof profile === "string" ? lookUp(fromFiles, ["profiles", profile]) : undefined;
  return (...keys) => lookUp([...fromFiles, inline, ...fromArgs], keys);
}

/** From the repository's root down to `folder`. Outside a repository, only that folder counts. */
function projectFiles(folder: string): string[] {
  const folders = [folder];
  for (let at = folder; !existsSync(join(at, ".git")); at = dirname(at)) {
    if (at === dirname(at)) return [join(folder, PROJECT_FILE)];
    folders.unshift(dirname(at));
  }
  return folders.map((each) => join(each, PROJECT_FILE));
}

function lookUp(layers: readonly unknown[], keys: readonly string[]): unknown {
  const member = (table: unknown, key: string): unknown =>
    table && Object.hasOwn(table, key) ? (table as Record<string, unknown>)[key] : undefined;
  return layers.map((layer) => keys.reduce(member, layer)).findLast((value) => value !== undefined);
}

async function readToml(file: string): Promise<unknown> {
  const text = textOf(await readSource(file)).replace(/^\uFEFF/, "");
  try {
    const table = parse(text, { integersAsBigInt: "asNeeded" });
    for (const key of FILE_KEYS) {
      const path = table[key];
      if (typeof path === "string") table[key] = pathFrom(dirname(file), path);
    }
    return table;
  } catch (error) {
    if (!(error instanceof TomlError)) throw error;
    // Only the message's first line is shown. The rest quote the file, which may hold a key.
    const { line, column, message } = error;
    throw new InputError(file, message.replace(/\n.*/s, ""), { line, column });
  }
}

function parseOverride(override: string): unknown {
  const [, path = "", text = ""] = /^([^=]*)=(.*)$/s.exec(override) ?? [];
  return path
    .trim()
    .split(".")
    .reduceRight((value, key) => ({ [key]: value }), parseValue(text.trim()));
}

/** Parses the value of a `-c` override. Like Codex, it takes invalid TOML as a plain string. */
function parseValue(text: string): unknown {
  try {
    return parse(`value = ${text}`).value;
  } catch {
    return text.replace(/^["']+|["']+$/g, "");
  }
}
