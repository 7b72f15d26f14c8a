import { readFileSync, statSync } from "node:fs";
import { createGuard, type Guard, OptionsError } from "@callward/core";
import { z } from "zod";
import { codeOf } from "../errors.js";
import type { ProxyOptions } from "../options.js";
import { ConfigError } from "./errors.js";
import { builtInModes } from "./rule-module.js";
import { type Config, proxySchema } from "./schema.js";
import type { Path } from "./shape.js";

/** Checked settings, with secrets read from their files, and the guard that they describe. */
export interface Resolved {
  readonly config: Config;
  readonly guard: Guard;
  /** Whether each upstream gets the profile that suits it, and not the guard's own. */
  readonly picksProfile: boolean;
}

const KEY_FILE = ["upstream", "apiKeyFile"];
/** The spaces are needed, since a token may have an equals sign of its own. */
const LABELLED = /^([\w.@-]{1,64}) += +(.+)$/;

const optionName = (path: Path): string => z.core.toDotPath([...path]) || "options";

/** @param label Names a setting in an error. */
export function resolveConfig(options: ProxyOptions, label = optionName): Resolved {
  const {
    profileFor: _p,
    scopeFor: _s,
    onFinding: _f,
    onStart: _b,
    onTurn: _t,
    logger: _l,
    configFile: _c,
    userConfigFile: _u,
    userRuleModule: _m,
    ...settings
  } = options;
  if (typeof settings.store === "object") settings.store = undefined;
  try {
    const { data, error } = proxySchema.safeParse(settings);
    if (!data) throw new OptionsError(error.issues[0]?.path ?? [], error.issues[0]?.message ?? "");
    const { upstream } = data;
    const lines = secrets(data.token, data.tokenFile, ["tokenFile"], Infinity);
    const tokenLabels = new Map(
      lines.map((line, at) => {
        const [, label = `#${at + 1}`, token = line] =
          (data.tokenFile && LABELLED.exec(line)) || [];
        return [token, label];
      }),
    );
    const tokens = [...tokenLabels.keys()];
    [upstream.apiKey] = secrets(upstream.apiKey, upstream.apiKeyFile, KEY_FILE, 1);
    if (data.ruleModule && settings.rules) settings.rules = builtInModes(settings.rules);
    const rest = Object.entries(settings).filter(([key]) => !Object.hasOwn(proxySchema.shape, key));
    const guard = createGuard(Object.fromEntries(rest));
    const config = {
      ...data,
      token: tokens[0],
      tokens,
      tokenLabels,
      dryRun: options.dryRun ?? false,
    };
    // To replace the default profile with one's own is to choose it.
    const isChosen =
      options.profile !== undefined ||
      options.profiles?.some(({ name }) => name === guard.profile.name);
    return { config, guard, picksProfile: !isChosen };
  } catch (error) {
    if (!(error instanceof OptionsError)) throw error;
    throw new ConfigError(`${label(error.path)}: ${error.reason}`);
  }
}

function secrets(
  value: string | undefined,
  file: string | undefined,
  path: Path,
  most: number,
): string[] {
  if (file === undefined) return value === undefined ? [] : [value];
  if (value) throw new OptionsError(path, "expected either the secret or its file, not both");
  let text: string;
  try {
    text = readSecretFile(file);
  } catch (cause) {
    // The file's name is left out, since it may be the secret itself, put under the wrong key.
    throw new OptionsError(path, `expected a file that can be read (${codeOf(cause)})`);
  }
  const lines = text
    .split(/[\r\n]/)
    .map((line) => line.trim())
    .filter(Boolean);
  if (lines.length <= most && /^[\x20-\x7e]+$/.test(lines.join(""))) return lines;
  throw new OptionsError(
    path,
    `expected ${most === 1 ? "one line" : "lines"} of ASCII text in ${file}`,
  );
}

const fromPipes = new Map<string, string>();

/** A pipe can be read only once, and the settings are checked more often than that. */
function readSecretFile(file: string): string {
  const text = fromPipes.get(file) ?? readFileSync(file, "utf8").trim();
  // After a plain `statSync` of a pipe, Node 20 follows no link in the next path that it imports.
  if (!fromPipes.has(file) && !statSync(file, { bigint: true }).isFile()) fromPipes.set(file, text);
  return text;
}
