import { readFileSync } from "node:fs";
import { type CallRule, createGuard, type Guard, OptionsError } from "@callward/core";
import { z } from "zod";
import { codeOf } from "../errors.js";
import { ConfigError, expectation } from "./errors.js";
import { type Config, configSchema } from "./schema.js";

/** Checked settings, with secrets read from their files, and the guard that they describe. */
export interface Resolved {
  readonly config: Config;
  readonly guard: Guard;
}

/** Words a mistake: in the terms of the place where the setting was made. */
export type Blame = (path: readonly PropertyKey[], expected: string) => string;

const blameOption: Blame = (path, expected) =>
  `${z.core.toDotPath([...path]) || "options"}: ${expected}`;

export function resolveConfig(
  input: unknown,
  callRules?: readonly CallRule[],
  blame: Blame = blameOption,
): Resolved {
  const { data, error } = configSchema.safeParse(input, { error: expectation });
  if (!data) {
    throw new ConfigError(blame(error.issues[0]?.path ?? [], error.issues[0]?.message ?? ""));
  }

  function secret(
    value: string | undefined,
    file: string | undefined,
    path: readonly string[],
  ): string | undefined {
    if (file === undefined) return value;
    if (value !== undefined) {
      throw new ConfigError(blame(path, "expected either the secret or its file, not both"));
    }
    let text: string;
    try {
      text = readFileSync(file, "utf8").trim();
    } catch (cause) {
      // The path is left out, since it may be the secret itself, put under the wrong key.
      throw new ConfigError(blame(path, `expected a file that can be read (${codeOf(cause)})`));
    }
    if (!/^[\x20-\x7e]+$/.test(text)) {
      throw new ConfigError(blame(path, `expected one line of ASCII text in ${file}`));
    }
    return text;
  }

  const token = secret(data.token, data.tokenFile, ["tokenFile"]);
  const apiKey = secret(data.upstream.apiKey, data.upstream.apiKeyFile, ["upstream", "apiKeyFile"]);
  const config = { ...data, token, upstream: { ...data.upstream, apiKey } };
  const { profile, profiles, sideEffects, repeatable, rules, dryRun } = config;
  try {
    return {
      config,
      guard: createGuard({ profile, profiles, sideEffects, repeatable, rules, dryRun, callRules }),
    };
  } catch (cause) {
    throw cause instanceof OptionsError ? new ConfigError(blame(cause.path, cause.reason)) : cause;
  }
}
