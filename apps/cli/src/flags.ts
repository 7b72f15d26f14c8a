import { type Command, InvalidArgumentError } from "commander";

/** The flags that say how the guard behaves. */
export interface GuardFlags {
  readonly profile?: string;
  readonly sideEffect?: string[];
  readonly dryRun?: boolean;
  readonly config?: string;
}

/** The flags of the commands that start a proxy. */
export interface ProxyFlags extends GuardFlags {
  readonly port?: number;
  readonly host?: string;
  readonly upstream?: string;
  readonly store?: string;
  readonly capture?: string;
}

/** The flag of the commands that have a result. */
export interface JsonFlag {
  readonly json?: boolean;
}

/** The help for `--config`. */
export const CONFIG_HELP =
  "the only config file (default: your own, and a trusted ./callward.toml)";

/** The help for `--store`. */
export const STORE_HELP = "disk, memory, or the URL of a Valkey or Redis server (default: disk)";

/** Reads the value of `--port`. */
export function parsePort(text: string): number {
  if (/^\d+$/.test(text.trim()) && Number(text) <= 65_535) return Number(text);
  throw new InvalidArgumentError("Expected a number from 0 to 65535.");
}

/** Adds {@link GuardFlags}. None has a default here, since it would override the config file. */
export const withGuardFlags = (command: Command): Command =>
  command
    .option(
      "--profile <name>",
      "the profile that describes the backend (default: the one that suits it)",
    )
    .option(
      "--side-effect <glob>",
      "also hide repeats of these tools; may be given again",
      (glob: string, earlier?: string[]) => [...(earlier ?? []), glob],
    )
    .option("--dry-run", "report what would be changed, and change nothing")
    .option("--config <file>", CONFIG_HELP);

/** Adds {@link ProxyFlags}. */
export const withProxyFlags = (command: Command, defaultPort: string): Command =>
  withGuardFlags(
    command
      .option("--port <n>", `the port to listen on (default: ${defaultPort})`, parsePort)
      .option("--host <address>", "the address to listen on (default: 127.0.0.1)")
      .option("--upstream <url>", "the backend's base URL, such as http://127.0.0.1:9000/v1"),
  )
    .option("--store <where>", STORE_HELP)
    .option("--capture <dir>", "save every exchange, prompts included, for check and cache-diff");
