// The agents that the doctor can test a backend for.
import type { ApiName } from "@callward/core";
import { CODEX_PROMPT_TOKENS } from "../context-advice.js";
import { CHAT_PARTS, MESSAGES_PARTS, type Part, PARTS } from "./parts.js";

export interface Client {
  /** That of its launcher. */
  readonly name: string;
  readonly title: string;
  /** About how large its first request is. But for Codex, this is a quarter of its bytes. */
  readonly promptTokens: number;
  readonly api: ApiName;
  readonly apiTitle: string;
  readonly path: string;
  readonly parts: readonly Part[];
}

export const CODEX: Client = {
  name: "codex",
  title: "Codex",
  promptTokens: CODEX_PROMPT_TOKENS,
  api: "responses",
  apiTitle: "Responses",
  path: "/responses",
  parts: PARTS,
};

const CHAT = {
  api: "chat",
  apiTitle: "Chat Completions",
  path: "/chat/completions",
  parts: CHAT_PARTS,
} as const;

export const CLIENTS: readonly Client[] = [
  CODEX,
  {
    name: "claude",
    title: "Claude Code",
    promptTokens: 13_000,
    api: "messages",
    apiTitle: "Messages",
    path: "/messages",
    parts: MESSAGES_PARTS,
  },
  { ...CHAT, name: "opencode", title: "opencode", promptTokens: 8000 },
  { ...CHAT, name: "pi", title: "pi", promptTokens: 2000 },
  { ...CHAT, name: "qwen", title: "qwen-code", promptTokens: 18_000 },
  { ...CHAT, name: "cline", title: "Cline", promptTokens: 4000 },
];
