// What agents put in a request, as data. Each step adds one part to the request before it.
import type { JsonObject } from "@callward/core/internal";
import {
  functionTool,
  HELLO,
  IMAGE,
  IMAGE_GROWTH,
  message,
  ONE_TOOL,
  PADDING,
  PADDING_GROWTH,
  PARAMETERS,
  QUESTION,
  type Request,
  text,
} from "./requests.js";

interface Step {
  /** Names the part in the table, where it is not all that the row is about. */
  readonly what?: string;
  readonly add: (request: Request) => Request;
  /** The least by which `input_tokens` grows if the part reaches the model. */
  readonly growth: number;
}

export interface Part {
  readonly id: string;
  readonly title: string;
  readonly base: Request;
  readonly steps: readonly Step[];
  /** An agent can do a task without it. */
  readonly isOptional?: boolean;
}

const tool = (declaration: JsonObject): Step => ({
  add: (request) => ({ ...request, tools: [...(request.tools ?? []), declaration] }),
  growth: PADDING_GROWTH,
});

const insert = (at: number, what: string | undefined, ...items: JsonObject[]): Step => ({
  ...(what && { what }),
  add: (request) => ({ ...request, input: request.input.toSpliced(at, 0, ...items) }),
  growth: PADDING_GROWTH,
});

const END = Infinity;
/** Nine letters and digits, which is all that Mistral's templates take. */
const CALL_ID = "call00001";

const history = (call: JsonObject, output: JsonObject): Step =>
  insert(END, "once called", { ...call, call_id: CALL_ID }, { ...output, call_id: CALL_ID });

const callTo = (name: string): JsonObject => ({
  type: "function_call",
  name,
  arguments: '{"query":"otter"}',
});
const outputOf = (output: unknown): JsonObject => ({ type: "function_call_output", output });

const namespace = (member: JsonObject): JsonObject => ({
  type: "namespace",
  name: "notes",
  description: "Tools for notes.",
  tools: [member],
});

const FIND = functionTool("find", PADDING);
const padded = (role: string): JsonObject => message(role, text(PADDING));

const CODEX_FIELDS = {
  tool_choice: "auto",
  parallel_tool_calls: true,
  reasoning: { summary: "auto" },
  include: ["reasoning.encrypted_content"],
  prompt_cache_key: "callward-doctor",
  client_metadata: { session_id: "callward-doctor" },
};

export const PARTS: readonly Part[] = [
  {
    id: "function-tools",
    title: "Function tools",
    base: HELLO,
    steps: [tool(FIND), history(callTo("find"), outputOf(PADDING))],
  },
  {
    id: "custom-tools",
    title: "Custom tools",
    base: ONE_TOOL,
    steps: [
      tool({
        type: "custom",
        name: "edit",
        description: PADDING,
        format: { type: "grammar", syntax: "lark", definition: "start: /.+/" },
      }),
      history(
        { type: "custom_tool_call", name: "edit", input: "otter" },
        { type: "custom_tool_call_output", output: PADDING },
      ),
    ],
  },
  {
    id: "namespaces",
    title: "Namespaces",
    base: ONE_TOOL,
    steps: [
      tool(namespace(FIND)),
      history({ ...callTo("find"), namespace: "notes" }, outputOf(PADDING)),
    ],
  },
  {
    id: "tool-search",
    title: "Tool search",
    base: ONE_TOOL,
    steps: [
      tool({
        type: "tool_search",
        execution: "client",
        description: PADDING,
        parameters: PARAMETERS,
      }),
      history(
        { type: "tool_search_call", execution: "client", arguments: { query: "notes" } },
        {
          type: "tool_search_output",
          execution: "client",
          status: "completed",
          tools: [namespace({ ...FIND, defer_loading: true })],
        },
      ),
    ],
  },
  {
    id: "additional-tools",
    title: "Additional tools",
    base: ONE_TOOL,
    steps: [insert(0, undefined, { type: "additional_tools", role: "developer", tools: [FIND] })],
  },
  {
    id: "developer-messages",
    title: "Developer messages",
    base: HELLO,
    steps: [
      insert(0, undefined, padded("developer")),
      insert(1, "a second", padded("developer")),
      insert(
        END,
        "a later one",
        message("assistant", { type: "output_text", text: "OK" }),
        padded("developer"),
        message("user", QUESTION),
      ),
    ],
  },
  {
    id: "user-messages",
    title: "Two user messages",
    base: HELLO,
    steps: [insert(0, undefined, padded("user"))],
  },
  {
    id: "request-fields",
    title: "Request fields",
    base: ONE_TOOL,
    steps: [{ add: (request) => ({ ...request, ...CODEX_FIELDS }), growth: -Infinity }],
  },
  {
    id: "images",
    title: "Images",
    base: HELLO,
    isOptional: true,
    steps: [
      {
        add: (request) => ({ ...request, input: [message("user", QUESTION, IMAGE)] }),
        growth: IMAGE_GROWTH,
      },
    ],
  },
  {
    id: "output-images",
    title: "Images from tools",
    base: history(callTo("look_up"), outputOf("Found.")).add(ONE_TOOL),
    isOptional: true,
    steps: [
      {
        add: () => history(callTo("look_up"), outputOf([text("Found."), IMAGE])).add(ONE_TOOL),
        growth: IMAGE_GROWTH,
      },
    ],
  },
];

const SHARED = new Set(["function-tools", "user-messages", "images", "output-images"]);

/** @param roles Those in which this API's clients give their instructions. */
function nativeParts(roles: readonly string[], fields: JsonObject): Part[] {
  const answer = message("assistant", { type: "output_text", text: "OK" });
  const later = insert(END, "a later one", answer, message("user", QUESTION), padded("system"));
  const instructions = roles.map((role, at) =>
    insert(at, at > 0 ? `a second, as ${role}` : undefined, padded(role)),
  );
  return [
    ...PARTS.filter(({ id }) => SHARED.has(id)),
    {
      id: "system-messages",
      title: "System messages",
      base: HELLO,
      steps: [...instructions, later],
    },
    {
      id: "request-fields",
      title: "Request fields",
      base: ONE_TOOL,
      steps: [{ add: (request) => ({ ...request, ...fields }), growth: -Infinity }],
    },
  ];
}

export const CHAT_PARTS: readonly Part[] = nativeParts(["system", "developer"], {
  tool_choice: "auto",
  temperature: 0.5,
});

export const MESSAGES_PARTS: readonly Part[] = nativeParts(["system"], {
  metadata: { user_id: "callward-doctor" },
  thinking: { type: "adaptive" },
});
