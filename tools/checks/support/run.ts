import { execFile } from "node:child_process";
import { join } from "node:path";
import { root } from "./workspace.js";

/** Gives a program's standard output, or throws with all that it printed. */
export function run(
  [program, ...args]: readonly [string, ...string[]],
  cwd: string,
  env: NodeJS.ProcessEnv = process.env,
): Promise<string> {
  return new Promise((resolve, reject) => {
    execFile(program, args, { cwd, env, timeout: 500_000 }, (error, stdout) =>
      error ? reject(new Error(error.message + stdout)) : resolve(stdout),
    );
  });
}

const tool = (name: string): string => join(root, "node_modules/.bin", name);

/** Compiles files as a strict user would, with none of the workspace's settings. */
export const compile = (files: readonly string[], cwd: string, ...flags: string[]) =>
  run([tool("tsc"), "--ignoreConfig", "--strict", "--module", "nodenext", ...flags, ...files], cwd);
