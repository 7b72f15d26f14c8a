import { printable } from "../monitor/log.js";
import { bindCredentials } from "./bind-credentials.js";
import { ConfigError } from "./errors.js";
import { fileLayer } from "./file.js";
import { findFiles } from "./find-files.js";
import { type Layer, normalize } from "./layer.js";
import { joinLists, merge } from "./merge.js";
import { resolveConfig } from "./resolve.js";
import { proxySchema } from "./schema.js";
import type { Path, Table } from "./shape.js";
import { kebabCase, snakeCase } from "./spelling.js";
import type { ProxyConfig } from "./types.js";
import { FILE_VARIABLE, ownVariables, variableLayer } from "./variables.js";

/** Where {@link loadConfig} looks. */
export interface ConfigSources {
  /** Settings from a command line. Those that are `undefined` are ignored. */
  readonly flags?: ProxyConfig | undefined;
  /**
   * The only config file to read. Default: `CALLWARD_CONFIG`, or else the user's own file, and over
   * it `callward.toml` in `cwd`, which must be trusted.
   */
  readonly file?: string | undefined;
  /** Default: `process.env`. */
  readonly env?: NodeJS.ProcessEnv | undefined;
  /** Default: the working directory. */
  readonly cwd?: string | undefined;
  /** Told when a key is left out, since it was set for another upstream. Default: stderr. */
  readonly warn?: ((line: string) => void) | undefined;
}

/**
 * Reads flags over `CALLWARD_*` variables over the config files, key by key, and checks the result.
 * Defaults are left for the proxy to fill in, and `upstream` is always a table.
 *
 * @throws {@link ConfigError} naming the flag, the variable or the file and key at fault, or a
 * `callward.toml` that is not trusted.
 *
 * @example
 * await serve(loadConfig({ flags: { port: 9000 } }));
 */
export function loadConfig(sources: ConfigSources = {}): ProxyConfig {
  const { flags = {}, env = process.env, cwd = process.cwd(), warn = warnOnStderr } = sources;
  const variables = ownVariables(env);
  const named = sources.file ?? variables.get(FILE_VARIABLE);
  variables.delete(FILE_VARIABLE);
  const files = findFiles(named, cwd, env);
  const fromFiles = files.map(({ path, text }) => checkLayer(fileLayer(path, text)));
  const fromVariables = [...variables].map(([name, text]) =>
    checkLayer(variableLayer(name, text, cwd)),
  );
  const fromFlags = checkLayer({ values: { ...flags }, folder: cwd, label: flagName });

  const layers = [...fromFiles, ...fromVariables, fromFlags];
  const onClash = (path: Path): never => {
    throw new ConfigError(
      `${labelAmong(fromVariables, path)}: another variable sets this too; keep one`,
    );
  };
  const environment = fromVariables.reduce<Table>(
    (all, one) => merge(all, one.values, onClash),
    {},
  );
  const user = files[0]?.kind === "user" ? fromFiles[0]?.values : undefined;
  const ranked = [
    ...fromFiles.map(({ values }, at) => ({
      values: user && at > 0 ? joinLists(user, values) : values,
      isFound: named === undefined,
    })),
    { values: environment },
    fromFlags,
  ];
  const merged: Table = bindCredentials(ranked, (line) => warn(printable(line))).reduce(
    (lower, upper) => merge(lower, upper),
    { upstream: {} },
  );
  const settings = {
    ...merged,
    ...Object.fromEntries(
      files.map(({ kind, path }) => [kind === "user" ? "userConfigFile" : "configFile", path]),
    ),
    ...(typeof user?.ruleModule === "string" && { userRuleModule: user.ruleModule }),
  };
  resolveConfig(settings, (path) => labelAmong(layers, path));
  return settings;
}

const warnOnStderr = (line: string): void => void process.stderr.write(`callward: ${line}\n`);

/** A flag that is repeated to make a list has its name in the singular. */
function flagName([key, inner]: Path): string {
  const name = `--${kebabCase(snakeCase(String(key)))}`;
  if (typeof inner === "number") return name.replace(/s$/, "");
  return inner === undefined || inner === "url" ? name : `${name} ${String(inner)}`;
}

/** Refuses a wrong value even if another layer overrides it. Another may supply a missing one. */
export function checkLayer(typed: Layer): Layer {
  const layer = normalize(typed);
  const { error } = proxySchema.safeParse(layer.values);
  const issue = error?.issues.find(({ path }) => sets(layer, path));
  if (issue) throw new ConfigError(`${layer.label(issue.path)}: ${issue.message}`);
  return layer;
}

const sets = ({ values }: Layer, path: Path): boolean =>
  path.reduce<unknown>((value, key) => Object(value)[key], values) !== undefined;

/** Names the last layer that sets `path`. For a missing key, it names the table that lacks it. */
function labelAmong(layers: readonly Layer[], path: Path): string {
  const label = layers.findLast((layer) => sets(layer, path))?.label(path);
  return label ?? `${labelAmong(layers, path.slice(0, -1))} (${snakeCase(String(path.at(-1)))})`;
}
