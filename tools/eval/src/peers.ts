// Installs the agent and the guard that this repository does not depend on.
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { CACHE, fillOnce, install, installAgent, pathOf } from "@callward/programs";
import { FORGE } from "./arms.js";
import type { Trial } from "./run.js";

export async function installPeers(trials: readonly Trial[]): Promise<void> {
  if (trials.some(({ agent }) => agent === "pi")) installAgent("pi");
  if (trials.some(({ arm }) => arm === "forge")) {
    await install("python");
    await fillOnce(join(CACHE, FORGE.folder), (folder) =>
      execFileSync(pathOf("python"), [
        "-m",
        "pip",
        "install",
        "--quiet",
        "--target",
        folder,
        FORGE.package,
      ]),
    );
  }
}
