// Every type of item in the Responses API: who writes it, and for a call, who runs and answers it.
import { asList, asObject, asText, type JsonObject } from "../json/values.js";

type Runner = "client" | "backend";
type Author = Runner | "model";

export interface ItemType {
  /** Absent for an output, which the runner of its call writes, and for a message or reference. */
  readonly author?: Author;
  /** The `type` of the tool that gives rise to such items, without a version or `_preview`. */
  readonly tool?: string;
  /** How the API begins its `id`, where that is known. */
  readonly idPrefix?: string;
  /** Only calls and outputs have this. A function reads it from the item. */
  readonly runner?: Runner | ((item: JsonObject) => Runner);
  /** For a call: the type of its output. Without one, the call holds its own result. */
  readonly output?: string;
  /** For a call: the member that says what to run. */
  readonly payload?: string;
  /** For a call: the common start of the types of the events that stream its payload. */
  readonly events?: string;
  readonly isOutput?: true;
}

const byExecution = ({ execution }: JsonObject): Runner =>
  execution === "client" ? "client" : "backend";

/** A shell's output has no `environment`, so only its call tells that the backend wrote it. */
const byEnvironment = ({ environment }: JsonObject): Runner =>
  (asObject(environment)?.type ?? "local") === "local" ? "client" : "backend";

const call = (tool: string, runner: ItemType["runner"] & {}, more?: ItemType): ItemType => ({
  author: "model",
  tool,
  runner,
  ...more,
});

/** An output's row is made from that of its call. */
const ROWS: Readonly<Record<string, ItemType>> = {
  function_call: call("function", "client", {
    output: "function_call_output",
    payload: "arguments",
    events: "response.function_call_arguments",
    idPrefix: "fc",
  }),
  custom_tool_call: call("custom", "client", {
    output: "custom_tool_call_output",
    payload: "input",
    events: "response.custom_tool_call_input",
    idPrefix: "ctc",
  }),
  tool_search_call: call("tool_search", byExecution, {
    output: "tool_search_output",
    payload: "arguments",
    idPrefix: "tsc",
  }),
  local_shell_call: call("local_shell", "client", {
    output: "local_shell_call_output",
    payload: "action",
  }),
  shell_call: call("shell", byEnvironment, { output: "shell_call_output", payload: "action" }),
  apply_patch_call: call("apply_patch", "client", {
    output: "apply_patch_call_output",
    payload: "operation",
  }),
  computer_call: call("computer", "client", { output: "computer_call_output", payload: "action" }),
  video_read_call: call("video_read", byExecution, { output: "video_read_call_output" }),
  video_metadata_call: call("video_read", byExecution, { output: "video_metadata_call_output" }),

  clock_call: call("clock", "backend", { output: "clock_call_output" }),
  multi_agent_call: call("multi_agent", "backend", { output: "multi_agent_call_output" }),
  program: call("programmatic_tool_calling", "backend", { output: "program_output" }),
  code_interpreter_call: call("code_interpreter", "backend"),
  file_search_call: call("file_search", "backend", { idPrefix: "fs" }),
  image_generation_call: call("image_generation", "backend"),
  mcp_call: call("mcp", "backend", { idPrefix: "mcp" }),
  web_search_call: call("web_search", "backend", { idPrefix: "ws" }),

  message: { idPrefix: "msg" },
  item_reference: {},
  reasoning: { author: "model", idPrefix: "rs" },
  mcp_list_tools: { author: "model", tool: "mcp", idPrefix: "mcpl" },
  mcp_approval_request: { author: "model", tool: "mcp" },
  mcp_approval_response: { author: "client", tool: "mcp" },
  additional_tools: { author: "client" },
  compaction_trigger: { author: "client" },
  configuration_update: { author: "client" },
  agent_message: { author: "backend", tool: "multi_agent" },
  compaction: { author: "backend" },
  current_time_reminder: { author: "backend" },
  reasoning_deadline: { author: "backend" },
};

export const ITEM_TYPES: ReadonlyMap<unknown, ItemType> = new Map(
  Object.entries(ROWS).flatMap(([type, row]): [string, ItemType][] => {
    const { output, tool, runner } = row;
    if (!output || !tool || !runner) return [[type, row]];
    return [
      [type, row],
      [output, { isOutput: true, tool, runner }],
    ];
  }),
);

const UNKNOWN: ItemType = {};

/**
 * A type that the table lacks is read by the API's naming habit, and as hosted, since the guard
 * neither hides a hosted call nor answers one.
 */
export function itemType(type: unknown): ItemType {
  const known = ITEM_TYPES.get(type);
  if (known || typeof type !== "string") return known ?? UNKNOWN;
  const suffix = /(?:_tool)?_call(_output)?$/.exec(type);
  if (!suffix) return {};
  const tool = type.slice(0, suffix.index);
  if (suffix[1]) return { isOutput: true, tool, runner: "backend" };
  return call(tool, "backend", { output: `${type}_output` });
}

/** Who runs the call that this item is or answers. `undefined` for any other item. */
export function runnerOf(item: JsonObject): Runner | undefined {
  const { runner } = itemType(item.type);
  return typeof runner === "function" ? runner(item) : runner;
}

/** `undefined` if the item does not tell, as with a reference or an unknown type. */
export function authorOf(item: JsonObject): Author | undefined {
  if (item.role !== undefined) return item.role === "assistant" ? "model" : "client";
  return itemType(item.type).author ?? runnerOf(item);
}

/** A reference may leave out its `type`, as a message may, but it has no `role`. */
export const isReference = ({ type, role, id }: JsonObject): boolean =>
  type === "item_reference" || (type == null && role === undefined && asText(id) !== undefined);

/** Codex ends a request with this item, and then needs exactly one `compaction` item back. */
export const COMPACTION_TRIGGER = "compaction_trigger";

export const asksForCompaction = ({ input }: JsonObject): boolean =>
  asList(input).some((item) => asObject(item)?.type === COMPACTION_TRIGGER);
