import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { type MockOptions, type MockUpstream, startMockUpstream } from "@callward/mock-upstream";
import { onTestFinished, vi } from "vitest";

/** The built command. The suites at the root name its bundle. */
export const BIN =
  process.env.TESTED_BIN ?? fileURLToPath(new URL("../../dist/bin.js", import.meta.url));

/** A time limit for tests that start processes: generous, since it only matters when one hangs. */
export const TIMEOUT_MS = 90_000;

type Files = Readonly<Record<string, string | Uint8Array | object>>;

export interface Options {
  /** Written to a new working directory. An object is written as JSON. */
  readonly files?: Files;
  /** The text of the user's own config file. */
  readonly config?: string;
  readonly cwd?: string;
  readonly env?: Readonly<Record<string, string>>;
  readonly stdin?: string | Uint8Array;
}

export interface Run {
  readonly code: number | null;
  readonly stdout: string;
  readonly stderr: string;
}

interface Running {
  readonly child: ChildProcessWithoutNullStreams;
  readonly done: Promise<Run>;
  /** Waits for standard output to match, and gives the match. */
  printed(pattern: RegExp): Promise<string>;
}

/** A folder with these files, which is removed when the test ends. */
export function folderWith(files: Files = {}): string {
  const folder = mkdtempSync(join(tmpdir(), "callward-cli-"));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  for (const [name, content] of Object.entries(files)) {
    const isRaw = typeof content === "string" || content instanceof Uint8Array;
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), isRaw ? content : JSON.stringify(content));
  }
  return folder;
}

/** Where the command runs, with none of this machine's settings or variables. */
export function surroundingsOf(options: Options): { cwd: string; env: Record<string, string> } {
  const { cwd = folderWith(options.files), config, env } = options;
  const home = folderWith(config === undefined ? {} : { "callward/config.toml": config });
  return { cwd, env: { XDG_CONFIG_HOME: home, XDG_STATE_HOME: home, ...env } };
}

/** Starts the command as a process of its own. */
export function startCallward(args: readonly string[], options: Options = {}): Running {
  const child = spawn(process.execPath, [BIN, ...args], surroundingsOf(options));
  onTestFinished(() => void child.kill());
  const output = { stdout: "", stderr: "" };
  for (const name of ["stdout", "stderr"] as const) {
    child[name].setEncoding("utf8").on("data", (text: string) => (output[name] += text));
  }
  child.stdin.on("error", () => {}).end(options.stdin ?? "");
  const match = (pattern: RegExp): string => {
    const found = pattern.exec(output.stdout)?.[0];
    if (found === undefined) throw new Error(`No ${pattern} in ${JSON.stringify(output)}`);
    return found;
  };
  return {
    child,
    done: once(child, "close").then(() => ({ code: child.exitCode, ...output })),
    printed: (pattern) => vi.waitFor(() => match(pattern), { timeout: TIMEOUT_MS / 2 }),
  };
}

/** Runs the command to its end. */
export const callward = (args: readonly string[], options?: Options): Promise<Run> =>
  startCallward(args, options).done;

/** Starts `callward serve` on a free port. `stop` sends it SIGTERM. */
export async function startServe(
  upstream: Pick<MockUpstream, "url">,
  args: readonly string[] = [],
  options?: Options,
): Promise<{ origin: string; stop: () => Promise<Run> }> {
  const running = startCallward(
    ["serve", "--port", "0", "--upstream", upstream.url, ...args],
    options,
  );
  const origin = await running.printed(/http:\/\/127\.0\.0\.1:\d+(?=\s)/);
  return {
    origin,
    stop() {
      running.child.kill();
      return running.done;
    },
  };
}

/** A mock backend that stops when the test ends. */
export async function startBackend(options?: MockOptions): Promise<MockUpstream> {
  const upstream = await startMockUpstream(options);
  onTestFinished(upstream.close);
  return upstream;
}

/** Posts a request to a proxy, and gives the text of the answer. */
export async function post(origin: string, body: object, headers = {}): Promise<string> {
  const options = { method: "POST", body: JSON.stringify(body), headers };
  return (await fetch(`${origin}/v1/responses`, options)).text();
}

/** The findings that `check --json` printed. */
export const findingsOf = (json: string): { file: string; rule: string; action: string }[] =>
  JSON.parse(json).findings;

/** The rules of those findings. */
export const rulesOf = (json: string): string[] => findingsOf(json).map(({ rule }) => rule);
