// Loading the command costs far more than most of its runs, so these runs share the test's process.
import childProcess from "node:child_process";
import { appendFileSync, closeSync, openSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { Readable, Writable } from "node:stream";
import { vi } from "vitest";
import { folderWith, type Options, type Run, surroundingsOf } from "./callward.js";
import { doctor as doctorBy, type DoctorRun } from "./doctor.js";

let runs = 0;
let isRunning = false;

/**
 * Runs the command to its end, as `callward` does, but in this process and so one at a time.
 * Use `callward` for signals, terminals, the bundle, and to show that the process exits.
 */
export async function invoke(args: readonly string[], options: Options = {}): Promise<Run> {
  if (isRunning) throw new Error("Another run has this process's streams and variables.");
  const { cwd, env } = surroundingsOf(options);
  const folder = folderWith({ stdin: options.stdin ?? "" });
  isRunning = true;
  runs++;
  const restoreStreams = redirectTo(folder);
  const own = enter({ argv: [process.execPath, "callward", ...args], cwd, env });
  try {
    // A new query has the entry point run again, and leaves the modules that it imports loaded.
    await import(/* @vite-ignore */ `../../src/bin.ts?run=${runs}`);
    const textOf = (name: string): string => readFileSync(join(folder, name), "utf8");
    const code = Number(process.exitCode ?? 0);
    return { code, stdout: textOf("stdout"), stderr: textOf("stderr") };
  } finally {
    process.exitCode = undefined;
    enter(own);
    restoreStreams();
    isRunning = false;
  }
}

/** Runs `callward doctor --json` in this process. */
export const doctor = (args: readonly string[], options?: Options): Promise<DoctorRun> =>
  doctorBy(args, options, invoke);

interface Place {
  readonly argv: string[];
  readonly cwd: string;
  readonly env: NodeJS.ProcessEnv;
}

/** Gives the place that it left. */
function enter({ argv, cwd, env }: Place): Place {
  const left = { argv: process.argv, cwd: process.cwd(), env: { ...process.env } };
  process.argv = argv;
  process.chdir(cwd);
  // `homedir` and `tmpdir` would not see a new object.
  for (const name of Object.keys(process.env)) delete process.env[name];
  Object.assign(process.env, env);
  return left;
}

/** The streams are files, so that a program which inherits them writes in order with the command. */
function redirectTo(folder: string): () => void {
  const stdin = join(folder, "stdin");
  const [out, err] = ["stdout", "stderr"].map((name) => openSync(join(folder, name), "a"));
  const stdio = [openSync(stdin, "r"), out, err];
  const writerOf = (file: number) =>
    new Writable({ write: (chunk, _, done) => (appendFileSync(file, chunk), done()) });
  const { spawn } = childProcess;
  const spies = [
    vi.spyOn(process, "stdin", "get").mockReturnValue(Readable.from(readFileSync(stdin)) as never),
    vi.spyOn(process, "stdout", "get").mockReturnValue(writerOf(out) as never),
    vi.spyOn(process, "stderr", "get").mockReturnValue(writerOf(err) as never),
    vi
      .spyOn(childProcess, "spawn")
      .mockImplementation((command, words, given) =>
        spawn(command, words, given.stdio === "inherit" ? { ...given, stdio } : given),
      ),
  ];
  return () => {
    for (const spy of spies) spy.mockRestore();
    for (const file of stdio) closeSync(file);
  };
}
