import { type Fields, type Item, type RequestBody, request, type Tool } from "@callward/fixtures";
import { expect, test } from "vitest";
import {
  createGuard,
  type Finding,
  type Guard,
  type Profile,
  type Refusal,
  type Switches,
  type TurnOptions,
} from "../../src/index.js";
import { frozen } from "./frozen.js";

export interface SendOptions extends TurnOptions {
  /** What the backend answers the first attempt with. A string is the message of a 400. */
  readonly refusal?: string | Refusal | undefined;
}

/** The attempt that the backend accepts, with the turn's findings and the guard of its reply. */
export function send<Body extends object>(
  guard: Guard,
  body: Body,
  { refusal, ...options }: SendOptions = {},
) {
  const turn = guard.open(frozen(body), options);
  if (refusal) turn.refused(typeof refusal === "string" ? { status: 400, body: refusal } : refusal);
  const { request: sent, outgoing, problem, reply } = turn;
  turn.accepted();
  const memories = turn.remember(options.memories);
  const lessons = [memories.backend?.lessons, memories.thread?.lessons, memories.backend?.guesses]
    .flatMap((list) => list ?? [])
    .map(({ switches }) => switches);
  return {
    request: sent,
    outgoing,
    problem,
    reply,
    memories,
    lessons,
    findings: turn.findings as Finding[],
  };
}

export const asLessons = (...lessons: Switches[]): SendOptions => ({
  needs: lessons.map((lesson) => ({ ...lesson, source: "lesson" })),
});

export const namesIn = (tools: readonly Tool[] = []): string[] =>
  tools.map((tool) => tool.name ?? tool.type);

export const everyTool = ({ tools = [], input }: RequestBody): Tool[] =>
  [...tools, ...input.flatMap((item) => item.tools ?? [])].flatMap((tool) => [
    tool,
    ...(tool.tools ?? []),
  ]);

export const said = (...texts: string[]): Item => ({
  type: "message",
  role: "user",
  content: texts.map((text) => ({ type: "input_text", text })),
});

interface Table<Value> {
  /** Switches beside the rule itself. */
  profile?: Omit<Profile, "name">;
  changes: Record<string, [given: Value, want: Value, options?: SendOptions]>;
  leaves: Record<string, [given: Value, options?: SendOptions]>;
}

/**
 * Runs a rule's table. A change must also be reported, be final, and not be made in a dry run.
 * @param asFields Where a value of the table goes in a request.
 */
function testRule<Value>(id: string, table: Table<Value>, asFields: (value: Value) => Fields) {
  const settings = {
    profile: "only",
    profiles: [{ name: "only", ...table.profile }],
    rules: { [id]: "fix" as const },
  };
  const guard = createGuard(settings);
  const dryRun = createGuard({ ...settings, dryRun: true });

  for (const [name, [given, want, options]] of Object.entries(table.changes)) {
    test(`${id} ${name}`, () => {
      const body = request(asFields(given));
      const fixed = send(guard, body, options);
      expect(fixed.request).toStrictEqual(request(asFields(want)));
      expect(fixed.findings).toContainEqual(expect.objectContaining({ rule: id, action: "fixed" }));
      const again = { ...options, refusal: undefined, memories: fixed.memories };
      expect(send(guard, fixed.request, again).request).toBe(fixed.request);

      const reported = send(dryRun, body, options);
      expect(reported.request).toBe(body);
      expect(new Set(reported.findings.map(({ action }) => action))).toEqual(new Set(["reported"]));
    });
  }
  for (const [name, [given, options]] of Object.entries(table.leaves)) {
    test(`${id} leaves ${name} alone`, () => {
      const body = request(asFields(given));
      const sent = send(guard, body, options);
      expect(sent.request).toBe(body);
      expect(sent.findings).toEqual([]);
    });
  }
}

/** A list is the request's `tools`; anything else is its fields. */
export function testToolRule(id: string, table: Table<Tool[] | Fields>): void {
  testRule(id, table, (value) => (Array.isArray(value) ? { tools: value } : value));
}

/** A list is the request's `input`; anything else is its fields. */
export function testRequestRule(id: string, table: Table<Item[] | Fields>): void {
  testRule(id, table, (value) => (Array.isArray(value) ? { input: value } : value));
}

/** Each value is the `parameters` of the request's only tool. */
export function testSchemaRule(id: string, table: Table<unknown>): void {
  testRule(id, table, (parameters) => ({ tools: [{ type: "function", name: "f", parameters }] }));
}
