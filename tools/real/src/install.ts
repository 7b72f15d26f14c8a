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
};

type Program = keyof typeof BUILDS;

export const CACHE: string = join(
  process.env.XDG_CACHE_HOME || join(homedir(), ".cache"),
  "callward-real",
);

const prefixOf = ({ name, version }: (typeof BUILDS)[Program]): string =>
  join(CACHE, `${name}-${version}`);

/** Where `setup` puts a program, or another that comes with it. */
export const pathOf = (program: Program, file: string = program): string =>
  join(prefixOf(BUILDS[program]), "bin", file);

/** Installs the builds that the cache lacks. Vitest calls it before the first test. */
export function setup(): void {
  for (const build of Object.values(BUILDS)) {
    const prefix = prefixOf(build);
    // Written last, so that an install that was cut short starts again.
    const receipt = join(prefix, "installed");
    if (existsSync(receipt)) continue;
    console.log(`Installing ${build.name} ${build.version} from conda-forge in ${prefix}`);
    rmSync(prefix, { recursive: true, force: true });
    const pinned = `${build.name}=${build.version}=${build.build}`;
    micromamba(["create", `--prefix=${prefix}`, pinned, ...build.extras]);
    writeFileSync(receipt, "");
  }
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
