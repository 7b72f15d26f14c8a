import type { ApiName } from "@callward/core";
import type { Launcher } from "./launcher.js";

/** What `--help` and the doctor know of an agent. */
interface Entry {
  /** That of its command. */
  readonly name: string;
  readonly title: string;
  /** The API that the doctor tests for it. */
  readonly api: ApiName;
  /** About how large its first request is: a quarter of its bytes. */
  readonly promptTokens: number;
  readonly load: () => Promise<{ launcher: Launcher }>;
}

/** The agents besides Codex. Each loads only when it runs, so that `--help` starts quickly. */
export const LAUNCHERS: readonly Entry[] = [
  {
    name: "claude",
    title: "Claude Code",
    api: "messages",
    promptTokens: 13_000,
    load: () => import("./claude.js"),
  },
  {
    name: "opencode",
    title: "opencode",
    api: "chat",
    promptTokens: 8000,
    load: () => import("./opencode.js"),
  },
  { name: "pi", title: "pi", api: "chat", promptTokens: 2000, load: () => import("./pi.js") },
  {
    name: "qwen",
    title: "qwen-code",
    api: "chat",
    promptTokens: 18_000,
    load: () => import("./qwen.js"),
  },
  {
    name: "cline",
    title: "Cline",
    api: "chat",
    promptTokens: 4000,
    load: () => import("./cline.js"),
  },
];
