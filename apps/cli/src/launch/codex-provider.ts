import { asText } from "@callward/core/internal";
import { textsIn } from "../lenient.js";
import type { CodexConfig } from "./codex-config.js";
import { codexVariable } from "./codex-env.js";

/** What Codex adds to each request for a provider in its config. */
export interface ProviderAccess {
  readonly headers: Readonly<Record<string, string>>;
  readonly query: Readonly<Record<string, string>>;
  /** The variable that holds its key. */
  readonly envKey: string | undefined;
}

export function accessTo(id: string, config: CodexConfig): ProviderAccess {
  const provider = (key: string): unknown => config("model_providers", id, key);
  const fromVariables = textsIn(provider("env_http_headers")).flatMap(([name, variable]) => {
    const value = codexVariable(variable)?.trim();
    return value ? [[name, value] as const] : [];
  });
  return {
    headers: Object.fromEntries([...textsIn(provider("http_headers")), ...fromVariables]),
    query: Object.fromEntries(textsIn(provider("query_params"))),
    envKey: asText(provider("env_key")),
  };
}
