// Codex loads `$CODEX_HOME/.env` over its environment, so that file may hold its key or its way out.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { parse } from "dotenv";
import { UsageError } from "../exit.js";
import { codexHome } from "./codex-config.js";

const NETWORK_VARIABLE = /^((https?|wss?|all|no)_proxy|SSL_CERT_(FILE|DIR))$/i;

const envFile = (): string => join(codexHome(), ".env");

function readEnvFile(): Record<string, string> {
  let text: string;
  try {
    text = readFileSync(envFile(), "utf8");
  } catch {
    // Codex passes over a file that it cannot read.
    return {};
  }
  const literal = [...text.matchAll(/^\s*(?:export\s+)?(\w+)\s*=\s*'/gm)].map(([, name]) => name);
  const variables: Record<string, string> = {};
  const expand = (_: string, braced?: string, plain?: string): string => {
    const name = braced ?? plain ?? "";
    return variables[name] ?? process.env[name] ?? "";
  };
  for (const [name, value] of Object.entries(parse(text))) {
    if (/^CODEX_/i.test(name)) continue;
    variables[name] = literal.includes(name)
      ? value
      : value.replace(/\$\{(\w+)\}|\$(\w+)/g, expand);
  }
  return variables;
}

/** A variable as Codex will see it. */
export const codexVariable = (name: string): string | undefined =>
  readEnvFile()[name] ?? process.env[name];

/** Makes our own requests take the forward proxy, and trust the authorities, that the file names. */
export function adoptCodexNetwork(): void {
  for (const [name, value] of Object.entries(readEnvFile())) {
    if (!NETWORK_VARIABLE.test(name)) continue;
    process.env[name] = value;
    // Codex prefers the upper case, and our HTTP client the lower.
    if (name.endsWith("_PROXY") && name.toLowerCase() in process.env) {
      process.env[name.toLowerCase()] = value;
    }
  }
}

/**
 * The proxy's origin, by a name that Codex reaches directly. The file's `NO_PROXY` replaces the one
 * that we give Codex.
 */
export function directOrigin(origin: string): string {
  const { NO_PROXY: list } = readEnvFile();
  const isProxied = ["HTTP_PROXY", "http_proxy", "ALL_PROXY", "all_proxy"].some(codexVariable);
  if (list === undefined || !isProxied) return origin;
  const host = new URL(origin).hostname.replace(/^\[|\]$/g, "");
  const listed = list.split(",").map((entry) => entry.trim());
  const covers = (entry: string): boolean =>
    [host, "*"].includes(entry) || (host.startsWith("127.") && /^127\.[\d.]+\/\d+$/.test(entry));
  if (listed.some(covers)) return origin;
  if (host === "127.0.0.1" && listed.includes("localhost")) {
    return origin.replace(host, "localhost");
  }
  throw new UsageError(
    `Codex would send its requests for callward to the forward proxy; add ${host} to NO_PROXY in ${envFile()}`,
  );
}
