import type { Launcher } from "./launcher.js";

type Entry = readonly [command: string, title: string, load: () => Promise<{ launcher: Launcher }>];

/** The agents besides Codex. Each loads only when it runs, so that `--help` starts quickly. */
export const LAUNCHERS: readonly Entry[] = [
  ["claude", "Claude Code", () => import("./claude.js")],
  ["opencode", "opencode", () => import("./opencode.js")],
  ["pi", "pi", () => import("./pi.js")],
  ["qwen", "qwen-code", () => import("./qwen.js")],
  ["cline", "Cline", () => import("./cline.js")],
];
