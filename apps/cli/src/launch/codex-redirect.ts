// How each kind of Codex provider is pointed at the proxy, and given the run's secret.
import { TOKEN_HEADER } from "@callward/proxy/internal";
import { UsageError } from "../exit.js";
import type { Invocation } from "./child.js";
import type { CodexConfig } from "./codex-config.js";
import type { Access } from "./launch.js";
import { rootWith } from "./run-secret.js";

/** The `-c` overrides and the variables of one run. The secret is only ever in a variable. */
export interface Redirect {
  readonly overrides: readonly string[];
  readonly env: NonNullable<Invocation["env"]>;
}

/** Not `CALLWARD_*`, which a callward command that Codex runs would read as a setting. */
const SECRET_VARIABLE = "CODEX_CALLWARD_TOKEN";
const PROJECT_VARIABLE = "OPENAI_PROJECT";

const quoted = (text: string): string => JSON.stringify(text);

/**
 * Codex's `openai` provider can be given no header, and under another id Codex would not find its
 * saved threads. So the secret goes before the project's id, which that provider takes from a variable.
 */
export function redirectBuiltIn(
  { origin, secret }: Access,
  prefix: string,
  config: CodexConfig,
): Redirect {
  const overrides = [`openai_base_url=${quoted(origin + prefix)}`];
  if (!secret) return { overrides, env: {} };
  const project = process.env[PROJECT_VARIABLE] ?? "";
  // The commands that Codex runs must get the user's own value, or they would send ours to OpenAI.
  const keys = ["shell_environment_policy", "set", PROJECT_VARIABLE];
  if (config(...keys) === undefined) overrides.push(`${keys.join(".")}=${quoted(project)}`);
  return { overrides, env: { [PROJECT_VARIABLE]: secret + project.trim() } };
}

export function redirectDeclared({ origin, secret }: Access, prefix: string, id: string): Redirect {
  if (secret && id.startsWith("amazon-bedrock")) {
    throw new UsageError(
      `Codex's provider "${id}" cannot present the secret that a held key or a token calls for; declare it under another id`,
    );
  }
  const fields: [key: string, value: string][] = [["base_url", origin + prefix]];
  if (secret) fields.push([`env_http_headers.${TOKEN_HEADER}`, SECRET_VARIABLE]);
  const lines = fields.map(([key, value]) => `${key}=${quoted(value)}`);
  return {
    // Codex splits a key at every dot, even within quotes, so such an id goes in a table.
    overrides: id.includes(".")
      ? [`model_providers={${quoted(id)}={${lines.join()}}}`]
      : lines.map((line) => `model_providers.${id}.${line}`),
    env: secret ? { [SECRET_VARIABLE]: secret } : {},
  };
}

/** Codex reads the URL of Ollama and LM Studio only from a variable. */
export const redirectLocal = ({ origin, secret }: Access, path: string, id: string): Redirect => ({
  // With any `-c`, Codex does not hand the session to its background server, which would not
  // have the variable.
  overrides: [`oss_provider=${quoted(id)}`],
  env: { CODEX_OSS_BASE_URL: rootWith(origin, secret) + path },
});
