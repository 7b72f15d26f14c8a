// The agents that the doctor can test a backend for.
import type { ApiName } from "@callward/core";
import { describeApi } from "@callward/core/internal";
import { CODEX_PROMPT_TOKENS } from "../context-advice.js";
import type { Launcher } from "../launch/launcher.js";
import { LAUNCHERS } from "../launch/launchers.js";
import { CHAT_PARTS, MESSAGES_PARTS, type Part, PARTS } from "./parts.js";

export interface Client {
  /** That of its launcher. */
  readonly name: string;
  readonly title: string;
  /** About how large its first request is. */
  readonly promptTokens: number;
  readonly api: ApiName;
  readonly apiTitle: string;
  readonly path: string;
  readonly parts: readonly Part[];
  /** Codex has none. */
  readonly load?: () => Promise<{ launcher: Launcher }>;
}

const PARTS_BY_API = { responses: PARTS, chat: CHAT_PARTS, messages: MESSAGES_PARTS };

function clientOf(agent: Omit<Client, "apiTitle" | "path" | "parts">): Client {
  const { title: apiTitle, path } = describeApi(agent.api);
  return { ...agent, apiTitle, path, parts: PARTS_BY_API[agent.api] };
}

export const CODEX: Client = clientOf({
  name: "codex",
  title: "Codex",
  promptTokens: CODEX_PROMPT_TOKENS,
  api: "responses",
});

export const CLIENTS: readonly Client[] = [CODEX, ...LAUNCHERS.map(clientOf)];
