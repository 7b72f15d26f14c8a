// Makes a dialect of a native API: the rules get a view, and only what they change is written back.
import type { Dialect } from "../dialects/dialect.js";
import { patch, printJson } from "../json/lossless.js";
import { isImmutable, markImmutable, memoized } from "../json/memoize.js";
import { asList, asObject, editObjects, isObject, type JsonObject } from "../json/values.js";
import type { RuleId } from "../names.js";
import { LOWERING } from "../needs/built-in-profiles.js";
import type { RequestProblem } from "../problem.js";
import { contextOverflow } from "../rules/stream/context-overflow.js";
import { STREAM_RULES } from "../rules/registry.js";
import type { NativeApi } from "./api.js";
import { History, sourceOf } from "./history.js";
import { changesOf, originOf, readFrom } from "./view.js";

/** These are for Codex's tools, for items and chains that only Responses has, and for its events. */
const RESPONSES_ONLY: readonly RuleId[] = [
  ...LOWERING,
  "self-namespace",
  "patch-script",
  "patch-command",
  "no-chains",
  "chat-reasoning",
  "chat-dialect",
  "summarize",
  "fork-cache-key",
  "drop-item-fields",
  "complete-items",
  "output-kind",
  "foreign-reasoning",
  "dangling-reasoning",
  "lost-reasoning",
  "reasoning-nulls",
  "reasoning-text",
  "reasoning-encrypted",
  // Agents put reminders after a tool's output, so the last message does not show who spoke last.
  "empty-reply",
];

export class NativeDialect implements Dialect {
  readonly api: NativeApi;
  readonly name: Dialect["name"];
  readonly path: string;
  readonly needs: Dialect["needs"];
  readonly essentialRules: ReadonlySet<string> = new Set();
  readonly skippedRules: ReadonlySet<string>;
  readonly lacks: Dialect["lacks"] = {};
  /** The error for a backend that does not have this API. */
  readonly missing: RequestProblem;
  readonly native: NonNullable<Dialect["native"]> = this;
  readonly #history: History;

  constructor(api: NativeApi) {
    this.api = api;
    this.name = api.name;
    this.path = api.path;
    this.needs = api.needs;
    const ofEvents = STREAM_RULES.flatMap((rule) => (rule === contextOverflow ? [] : rule.id));
    this.skippedRules = new Set([...RESPONSES_ONLY, ...ofEvents, ...api.skippedRules]);
    this.missing = {
      code: "callward_no_such_api",
      message: `The backend has no ${api.title} API: it does not serve POST ${api.path}, and callward does not translate that API into another. Check the upstream's URL, or have the agent use an API that the backend has.`,
    };
    this.#history = new History(api.history);
  }

  view(request: JsonObject): JsonObject {
    const { messages, tools, ...fields } = request;
    const isHistory = Array.isArray(messages) && messages.every(isObject);
    return readFrom(
      request,
      withoutBlanks({
        ...fields,
        // A vendor's member may have a name that means something else in Responses.
        ...NOT_NATIVE,
        ...this.api.readFields(request),
        tools: Array.isArray(tools) ? memoized(this.#readTools, tools) : undefined,
        input: isHistory ? this.#history.read(messages) : undefined,
      }),
    );
  }

  encode(edited: JsonObject): { body: JsonObject } {
    const { native = edited, view = edited } = originOf(edited) ?? {};
    const { input, ...changes } = changesOf(view, edited);
    const tools = changes.tools && editObjects(asList(changes.tools), this.api.writeTool);
    const body = patch(native, {
      ...this.api.writeFields(changes, native, view),
      ...(tools ? { tools } : {}),
      ...(input ? { messages: this.#history.write(asList(input)) } : {}),
    });
    return { body };
  }

  print(body: JsonObject): string {
    return printJson(body);
  }

  placesIn(body: JsonObject): ReturnType<Dialect["placesIn"]> {
    return this.api.placesIn(body);
  }

  pathIn(view: JsonObject, steps: readonly string[]): readonly string[] {
    const { viewNames } = this.api;
    const named = (rest: readonly string[]): string[] =>
      rest.map((step) => (Object.hasOwn(viewNames, step) ? String(viewNames[step]) : step));
    const start = steps.indexOf("messages");
    if (start < 0 || start > 1) return named(steps);
    const items = asList(view.input);
    const message = asList(originOf(view)?.native.messages)[Number(steps[start + 1])];
    let at = items.findIndex((item) => sourceOf(item)?.message === message);
    if (!message || at < 0) return ["input"];
    let rest = steps.slice(start + 2);
    // A call or a result is an entry in one of the message's lists.
    const entry = asList(asObject(message)?.[rest[0] ?? ""])[Number(rest[1])];
    const inner = entry ? items.findIndex((item) => originOf(item)?.native === entry) : -1;
    if (inner >= 0) [at, rest] = [inner, rest.slice(2)];
    const isOutput = asObject(items[at])?.type === "function_call_output";
    const members = named(rest).map((step) => (isOutput && step === "content" ? "output" : step));
    return ["input", String(at), ...members];
  }

  readonly #readTools = (tools: readonly unknown[]): readonly unknown[] => {
    const views = tools.map((tool) =>
      isObject(tool) ? readFrom(tool, this.api.readTool(tool)) : tool,
    );
    if (isImmutable(tools)) markImmutable(views);
    return views;
  };
}

const NOT_NATIVE = {
  type: undefined,
  instructions: undefined,
  prompt: undefined,
  background: undefined,
  conversation: undefined,
  previous_response_id: undefined,
};

const withoutBlanks = (object: JsonObject): JsonObject =>
  Object.fromEntries(Object.entries(object).filter(([, value]) => value !== undefined));
