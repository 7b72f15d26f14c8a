import type { Agent, AgentTool, Header } from "./agent.js";
import { agentsSdk } from "./agents-sdk.js";
import { aiSdk } from "./ai-sdk.js";
import { claudeCode } from "./claude-code.js";
import { cline } from "./cline.js";
import { codex } from "./codex.js";
import { goose } from "./goose.js";
import { openaiSdk } from "./openai-sdk.js";
import { opencode } from "./opencode.js";
import { pi } from "./pi.js";
import { qwenCode } from "./qwen-code.js";

export const AGENTS: readonly Agent[] = [
  codex,
  claudeCode,
  opencode,
  pi,
  qwenCode,
  goose,
  cline,
  aiSdk,
  agentsSdk,
  openaiSdk,
];

export const AGENT_TOOLS: readonly AgentTool[] = AGENTS.flatMap(({ sideEffects }) => sideEffects);

export const agentOf = (header: Header): Agent | undefined =>
  AGENTS.find((agent) => agent.isSender?.(header));

type Rejection = "unsupported" | "unparsable";

/** Anchored, so that a file or a log which quotes such words is no rejection. */
const wordsFor = (kind: Rejection | "unexplained"): RegExp =>
  new RegExp(
    `^(?:Error: )?(?:${AGENTS.flatMap((agent) => agent[kind] ?? [])
      .map(({ source }) => source)
      .join("|")})`,
  );

const UNSUPPORTED = wordsFor("unsupported");
const UNPARSABLE = wordsFor("unparsable");
const UNEXPLAINED = wordsFor("unexplained");

/** Whether a tool's output may be a rejection of its arguments, or a failure of the tool. */
export const isUnexplained = (text: string): boolean => UNEXPLAINED.test(text);

/** What kind of rejection a tool's output is, if it is one. */
export function rejectionIn(text: string): Rejection | undefined {
  if (UNSUPPORTED.test(text)) return "unsupported";
  return UNPARSABLE.test(text) ? "unparsable" : undefined;
}
