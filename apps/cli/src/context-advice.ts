import type { Profile } from "@callward/core";
import { numeral } from "./terminal.js";

/** Codex 0.177.3 opens with 6,800 to 9,700 tokens of o200k_base, depending on the model. */
export const CODEX_PROMPT_TOKENS = 10_000;

/** What Ollama advises for coding agents. */
const ROOMY_CONTEXT = 65_536;

const HOW_TO_ENLARGE: Partial<Record<NonNullable<Profile["server"]>, string>> = {
  ollama: `Start Ollama with OLLAMA_CONTEXT_LENGTH=${ROOMY_CONTEXT} or more. If the model sets num_ctx, raise that.`,
  "llama.cpp": `Start llama-server with --ctx-size ${ROOMY_CONTEXT} or more.`,
  vllm: `Start vLLM with --max-model-len ${ROOMY_CONTEXT} or more.`,
};

/** How much context an agent needs, and how this kind of server is made to give it. */
export function contextAdvice(
  server: Profile["server"],
  { title, promptTokens } = { title: "Codex", promptTokens: CODEX_PROMPT_TOKENS },
): string {
  const cure =
    (server && HOW_TO_ENLARGE[server]) ?? `Give the model ${numeral(ROOMY_CONTEXT)} or more.`;
  return `${title}'s first request alone takes up to ${numeral(promptTokens)} tokens. ${cure}`;
}
