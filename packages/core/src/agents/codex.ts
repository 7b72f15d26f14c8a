import { parseJson } from "../json/lossless.js";
import { asObject, asText, type JsonObject } from "../json/values.js";
import type { Agent, AgentTool, Comparison, Header } from "./agent.js";

/** A tool for sub-agents, in each of the namespaces that Codex has had for them. */
const agentTool = (name: string, comparison: Comparison = {}): AgentTool => ({
  names: ["", "collaboration.", "multi_agent_v1."].map((prefix) => prefix + name),
  ...comparison,
});

/** A program and its arguments as one line. For `bash -lc LINE`, that is the line. */
function lineOf(command: unknown): unknown {
  if (!Array.isArray(command)) return command;
  const line = command.join(" ");
  return command.length === 3 ? line.replace(/^\S*sh -l?c /, "") : line;
}

/** Codex CLI. The Agents SDK gives its shell and patch tools the same names. */
export const codex: Agent = {
  sideEffects: [
    { names: ["exec_command"], runs: ({ cmd }) => cmd },
    {
      names: ["shell", "local_shell", "shell_command"],
      runs: ({ command, commands }) => commands ?? lineOf(command),
    },
    // Only running a script would tell its commands apart from the rest.
    { names: ["exec"], runs: ({ input }) => input },
    { names: ["apply_patch"] },
    { names: ["send_message_to_user_async", "request_user_input_async"] },
    { names: ["create_goal", "update_goal"].flatMap((name) => [name, `goals.${name}`]) },
    {
      names: ["write_stdin"],
      pollIfEmpty: "chars",
      session: "session_id",
      runs: ({ chars }) => chars,
    },
    ...[
      "send_input",
      "send_message",
      "followup_task",
      "close_agent",
      "resume_agent",
      "interrupt_agent",
    ].map((name) => agentTool(name)),
    agentTool("wait_agent", { unordered: ["targets"] }),
  ],
  unsupported: [/unsupported (custom tool )?call: /],
  unparsable: [
    /failed to parse function arguments/,
    // Also from within a script. opencode has the same words for a patch.
    /(Script failed\nWall time .*\nOutput:\s+Script error:\s+)?apply_patch verification failed/,
  ],
  // Programs that embed Codex put their own name in `originator`.
  isSender: (header) =>
    header("x-codex-turn-metadata") !== undefined || /^codex/i.test(header("originator") ?? ""),
  ownBackend: "chatgpt",
  readsPrivateEvents: true,
};

/** Arguments that the model changes when it replays a call. They are ignored in every listed tool. */
export const VOLATILE_ARGUMENTS: readonly string[] = [
  "yield_time_ms",
  "max_output_tokens",
  "max_output_length",
  "timeout_ms",
  "max_tokens",
  "justification",
  "prefix_rule",
];

/** The first line of a script, in which code mode passes such arguments. */
export const EXEC_PRAGMA: RegExp = /^[ \t]*\/\/ @exec:.*\r?\n/;

/** Codex declares these arguments as `number`, and then refuses `1000.0`. */
export const INTEGER_ARGUMENTS: ReadonlySet<string> = new Set([
  "timeout_ms",
  "yield_time_ms",
  "duration_ms",
  "max_output_tokens",
  "max_tokens",
  "session_id",
]);

/** What differs between two runs in the heading of a command's output, as lines or as a script's JSON. */
export const RUN_DETAILS: RegExp =
  /^(Chunk ID|Wall time|Original token count)\b.*|"(chunk_id|wall_time_seconds|duration_seconds)":[^,}]*/gm;

/** How that heading says that the command failed, or is still running. */
export const NO_SUCCESS: RegExp =
  /^(Process exited with code (?!0)|Exit code: (?!0)|Script failed|(Process|Script) running with )|"exit_code":(?! ?0)/m;

/** What Codex says about the thread of a request. Other clients leave most of it out. */
export interface CodexMetadata {
  readonly threadId: string | undefined;
  /** The thread whose history this one started from. */
  readonly parentId: string | undefined;
  /** The id of the first thread, from which spawned agents descend. */
  readonly sessionId: string | undefined;
  /** Goes up with each compaction. */
  readonly window: number | undefined;
  /** False for a prewarm, a compaction and other requests beside the conversation. */
  readonly isTurn: boolean;
}

export function codexMetadataOf(request: JsonObject, header: Header): CodexMetadata {
  const own = asObject(request.client_metadata) ?? {};
  // On a WebSocket the headers are those of the upgrade, so the request's own word comes first.
  const read = (name: string): string | undefined => asText(own[name]) ?? asText(header(name));
  const turn = asObject(parseJson(read("x-codex-turn-metadata") ?? "{}")) ?? {};
  const isSpawned = (read("x-openai-subagent") ?? "collab_spawn") === "collab_spawn";
  const spawnedBy = isSpawned
    ? (read("x-codex-parent-thread-id") ?? asText(turn.parent_thread_id))
    : undefined;
  return {
    threadId: asText(own.thread_id) ?? asText(turn.thread_id) ?? read("thread-id"),
    parentId:
      turn.history_initialization === "new"
        ? undefined
        : (asText(turn.forked_from_thread_id) ?? spawnedBy),
    sessionId: asText(own.session_id) ?? read("session-id"),
    window: typeof turn.window_number === "number" ? turn.window_number : undefined,
    isTurn: request.generate !== false && (turn.request_kind ?? "turn") === "turn",
  };
}
