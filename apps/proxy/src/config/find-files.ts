import { existsSync } from "node:fs";
import { devNull } from "node:os";
import { join, resolve } from "node:path";
import { userFolder } from "../user-folders.js";
import { ConfigError } from "./errors.js";
import { readText } from "./file.js";
import { trustOf } from "./trust.js";
import { FILE_VARIABLE } from "./variables.js";

export const PROJECT_FILE = "callward.toml";

/** A config file that counts, as it was read. */
export interface ConfigFile {
  readonly kind: "user" | "project" | "named";
  readonly path: string;
  readonly text: string;
}

/** Where the user's own config file is, or would be. */
function userConfigFile(env: NodeJS.ProcessEnv): string | undefined {
  const folder = userFolder("config", env);
  return folder && join(folder, "config.toml");
}

/**
 * The file that was named, or else the user's own and then the working directory's.
 *
 * @throws `ConfigError` if the working directory's is not trusted. It may have come with a cloned
 * repository, and could choose who gets the user's credentials and prompts.
 */
export function findFiles(
  named: string | undefined,
  cwd: string,
  env: NodeJS.ProcessEnv,
): ConfigFile[] {
  if (named !== undefined) {
    const path = resolve(cwd, named);
    return [{ kind: "named", path, text: readText(path) }];
  }
  const user = readIfThere("user", userConfigFile(env));
  const project = readIfThere("project", resolve(cwd, PROJECT_FILE));
  // For `callward lessons >> callward.toml`, the shell makes an empty file before the command runs.
  if (!project?.text) return user ? [user] : [];
  const trust = trustOf(project.path, project.text, env);
  if (trust === "trusted") return user ? [user, project] : [project];
  const cause =
    trust === "changed"
      ? "or its rule_module has changed since you trusted it"
      : "is not trusted, and such a file can choose who gets your credentials and prompts";
  const other = user?.path ?? devNull;
  const word = /^[\w./:\\-]+$/.test(other) ? other : `"${other}"`;
  throw new ConfigError(
    `${project.path} ${cause}. To go on with it, read it and run \`callward trust\`. To go on without it, add \`--config ${word}\`. ${FILE_VARIABLE} names a file too, and a named file needs no trust.`,
  );
}

const readIfThere = (kind: ConfigFile["kind"], path: string | undefined): ConfigFile | undefined =>
  path && existsSync(path) ? { kind, path, text: readText(path) } : undefined;
