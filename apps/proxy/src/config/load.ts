import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { printable } from "../monitor/log.js";
import { destinationsOf } from "./destinations.js";
import { ConfigError, expectation } from "./errors.js";
import { fileSource } from "./file.js";
import { Layer, type Path } from "./layer.js";
import { mergeVariables, override } from "./merge.js";
import { type Blame, resolveConfig } from "./resolve.js";
import { settingsSchema } from "./schema.js";
import type { Table } from "./shape.js";
import { kebabCase, snakeCase } from "./spelling.js";
import type { ProxyConfig } from "./types.js";
import { FILE_VARIABLE, ownVariables, variableSource } from "./variables.js";

/** Where {@link loadConfig} looks. */
export interface ConfigSources {
  /** Settings from a command line. Those that are `undefined` are ignored. */
  readonly flags?: ProxyConfig | undefined;
  /** Default: `CALLWARD_CONFIG`, or else `callward.toml` in `cwd` if there is one. */
  readonly file?: string | undefined;
  /** Default: `process.env`. */
  readonly env?: NodeJS.ProcessEnv | undefined;
  /** Default: the working directory. */
  readonly cwd?: string | undefined;
  /** Told when a `callward.toml` that nobody named steers traffic. Default: standard error. */
  readonly warn?: ((line: string) => void) | undefined;
}

const DEFAULT_FILE = "callward.toml";
const KEYS_THAT_STEER_TRAFFIC = ["upstream", "chatgptUpstream", "store", "capture", "host"];

/**
 * Reads flags over `CALLWARD_*` variables over the config file, key by key, and checks the result.
 * Defaults are left for the proxy to fill in, and `upstream` is always a table.
 *
 * @throws {@link ConfigError} naming the flag, the variable or the file and key at fault.
 *
 * @example
 * await serve(loadConfig({ flags: { port: 9000 } }));
 */
export function loadConfig(sources: ConfigSources = {}): ProxyConfig {
  const { flags = {}, env = process.env, cwd = process.cwd(), warn = warnOnStderr } = sources;
  const variables = ownVariables(env);
  const named = sources.file ?? variables.get(FILE_VARIABLE);
  variables.delete(FILE_VARIABLE);
  const file = resolve(cwd, named ?? DEFAULT_FILE);
  const fromFile =
    named !== undefined || existsSync(file) ? new Layer(fileSource(file)) : undefined;
  const fromVariables = [...variables].map(
    ([name, text]) => new Layer(variableSource(name, text, cwd)),
  );
  const fromFlags = new Layer({ values: { ...flags }, folder: cwd, label: flagName });

  const layers = [...(fromFile ? [fromFile] : []), ...fromVariables, fromFlags];
  for (const layer of layers) check(layer);
  const blame = blameAmong(layers);
  const environment = fromVariables.reduce<Table>(
    (all, { values }) => mergeVariables(all, values, blame),
    {},
  );
  const merged = [fromFile?.values ?? {}, environment, fromFlags.values].reduce(override, {
    upstream: {},
  });
  const { config } = resolveConfig(merged, undefined, blame);

  // Such a file may have come with a cloned repository, and the proxy sees every credential.
  if (named === undefined && KEYS_THAT_STEER_TRAFFIC.some((key) => fromFile?.labelOf([key]))) {
    warn(printable(`Using ${file}, found in this folder. ${destinationsOf(config).join(" ")}`));
  }
  return fromFile ? { ...merged, configFile: file } : merged;
}

const warnOnStderr = (line: string): void => void process.stderr.write(`callward: ${line}\n`);

/** A flag that is repeated to make a list has its name in the singular. */
function flagName([key, inner]: Path): string {
  const name = `--${kebabCase(snakeCase(String(key)))}`;
  if (typeof inner === "number") return name.replace(/s$/, "");
  return inner === undefined || inner === "url" ? name : `${name} ${String(inner)}`;
}

/** A wrong value is a mistake even where another overrides it. A missing one may come later. */
function check(layer: Layer): void {
  const { error } = settingsSchema.safeParse(layer.values, { error: expectation });
  for (const { path, message } of error?.issues ?? []) {
    const label = layer.labelOf(path);
    if (label !== undefined) throw new ConfigError(`${label}: ${message}`);
  }
}

/** Blames the layer that won the setting, or else the one whose table lacks it. */
const blameAmong =
  (layers: readonly Layer[]): Blame =>
  (path, expected) => {
    for (let length = path.length; length > 0; length--) {
      const known = path.slice(0, length);
      const label = layers.findLast((layer) => layer.labelOf(known))?.labelOf(known);
      const rest = path.slice(length).map((key) => ` (${snakeCase(String(key))})`);
      if (label !== undefined) return `${label}${rest.join("")}: ${expected}`;
    }
    return expected;
  };
