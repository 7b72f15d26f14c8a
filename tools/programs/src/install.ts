import { execFileSync } from "node:child_process";
import { existsSync, rmSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";

const BUILDS = {
  "llama-server": { name: "llama.cpp", version: "9222", build: "cpu*", extras: [] },
  ollama: { name: "ollama", version: "0.24.0", build: "cpu*", extras: [] },
  transformers: {
    name: "transformers",
    version: "5.17.0",
    build: "*",
    extras: [
      ["pytorch-cpu", "accelerate", "fastapi", "uvicorn", "openai", "pydantic", "rich", "gguf"],
      ["sentencepiece", "protobuf", "pillow", "requests", "python-multipart"],
    ].flat(),
  },
  python: { name: "python", version: "3.12", build: "*", extras: ["pip", "huggingface_hub"] },
};

type Program = keyof typeof BUILDS;

export const CACHE = join(process.env.XDG_CACHE_HOME || join(homedir(), ".cache"), "callward-real");

const prefixOf = ({ name, version }: (typeof BUILDS)[Program]): string =>
  join(CACHE, `${name}-${version}`);

/** Where `install` puts a program, or another that comes with it. */
export const pathOf = (program: Program, file: string = program): string =>
  join(prefixOf(BUILDS[program]), "bin", file);

/** Installs a program from conda-forge, unless the cache has it. */
export function install(program: Program): Promise<void> {
  const build = BUILDS[program];
  const pinned = `${build.name}=${build.version}=${build.build}`;
  return fillOnce(prefixOf(build), (prefix) =>
    micromamba(["create", `--prefix=${prefix}`, pinned, ...build.extras]),
  );
}

/** Has `fill` make a folder, unless an earlier run did so to the end. */
export async function fillOnce(folder: string, fill: (folder: string) => unknown): Promise<void> {
  // Written last, so that an install that was cut short starts again.
  const receipt = join(folder, "installed");
  if (existsSync(receipt)) return;
  console.log(`Installing ${folder}`);
  rmSync(folder, { recursive: true, force: true });
  await fill(folder);
  writeFileSync(receipt, "");
}

function micromamba(args: readonly string[]): void {
  const source = ["--override-channels", "--channel=conda-forge"];
  try {
    execFileSync("micromamba", [...args, ...source, "--yes", "--quiet"], {
      env: { ...process.env, MAMBA_ROOT_PREFIX: join(CACHE, "micromamba") },
      stdio: "inherit",
    });
  } catch (cause) {
    const isMissing = (cause as NodeJS.ErrnoException).code === "ENOENT";
    throw isMissing ? new Error("Put micromamba on the PATH: it installs the servers.") : cause;
  }
}
