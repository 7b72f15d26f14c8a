// Backends that refuse a random set of a request's parts, each in words and a wrapping of its own.
import { createGuard } from "@callward/core";
import {
  additionalTools,
  customTool,
  developerMessage,
  functionTool,
  namespaceTool,
  request,
  response,
  toolSearchTool,
  userMessage,
} from "@callward/fixtures";
import fc from "fast-check";
import { expect, test } from "vitest";
import { guardHttp } from "../src/index.js";
import { mapStore } from "./support/backend.js";
import { bytesOf, contextWith } from "./support/transports.js";

const guard = createGuard({ rules: { learn: "fix" } });
const compaction = { type: "compaction", encrypted_content: "sealed" };
const reference = { type: "item_reference", id: "msg_0" };
const schema = {
  type: "object",
  properties: { a: { type: "string", minLength: 1, format: "uri" } },
};

const sent = request({
  instructions: "INSTRUCTIONS",
  previous_response_id: "resp_0",
  conversation: "conv_0",
  max_output_tokens: 500,
  temperature: 0.2,
  top_p: 0.9,
  client_metadata: { origin: "cli" },
  reasoning: { effort: "low", summary: "auto" },
  text: { format: { type: "json_object" } },
  tool_choice: { type: "file_search" },
  tools: [
    functionTool("read", { parameters: schema }),
    namespaceTool("mcp__wiki", [functionTool("find")]),
    customTool("apply_patch"),
    toolSearchTool(),
    { type: "web_search" },
    { type: "file_search" },
  ],
  input: [
    compaction,
    reference,
    additionalTools([functionTool("late")]),
    developerMessage("RULE"),
    { ...userMessage("QUESTION"), phase: "first" },
  ],
});

/** A part of a request: what it is called, and its path in a request that has it. */
type Part = [noun: string, word: string, find: (body) => (string | number)[] | undefined];

const inList = (list: string, member: string, has: (entry) => unknown) => (body) => {
  const at = body[list].findIndex(has);
  return at < 0 ? undefined : [list, at, ...member.split(".")];
};
const tool = (type: string): Part => [
  "tool type",
  type,
  inList("tools", "type", (each) => each.type === type),
];
const item = (type: string): Part => [
  "item type",
  type,
  inList("input", "type", (each) => each.type === type),
];
const keyword = (word: string): Part => [
  "schema keyword",
  word,
  inList(
    "tools",
    `parameters.properties.a.${word}`,
    (each) => each.parameters?.properties.a?.[word],
  ),
];
const field = (path: string): Part => [
  "parameter",
  path,
  (body) => path.split(".").reduce((value, key) => value?.[key], body) && path.split("."),
];

const MENDABLE: Part[] = [
  ...["namespace", "custom", "tool_search", "web_search"].map(tool),
  ...["temperature", "top_p", "client_metadata", "reasoning.summary"].map(field),
  ...["minLength", "format"].map(keyword),
  item("additional_tools"),
  [
    "role",
    "developer",
    inList("input", "role", (each) => each.type === "message" && each.role === "developer"),
  ],
  ["item field", "phase", inList("input", "phase", (each) => each.phase)],
];
const NEEDED: Part[] = [
  ...[
    "instructions",
    "previous_response_id",
    "conversation",
    "text.format",
    "max_output_tokens",
  ].map(field),
  ...["compaction", "item_reference"].map(item),
  tool("file_search"),
  ["role", "user", inList("input", "role", (each) => each.role === "user")],
];

const bracketed = (path) => path.join(".").replace(/\.(\d+)/g, "[$1]");
const WORDS = [
  (noun, word) => ({ error: { message: `Unsupported ${noun}: '${word}'.` } }),
  (noun, word) => ({
    error: `unknown ${noun} \`${word}\`, expected one of \`function\`, \`top_p\``,
  }),
  (noun, word) => ({ detail: `The ${noun} ${word} is not allowed here` }),
  (noun, word) => ({
    message: `This model doesn't support the "${word}" ${noun}. See https://a.test/docs/reasoning`,
  }),
  (noun, word) => `Bad request: unrecognized ${noun}: ${word}`,
  (_noun, _word, path) => ({ error: { message: "Not supported.", param: path.join(".") } }),
  (_noun, _word, path) => ({ error: { message: `Unknown or invalid: ${bracketed(path)}` } }),
  (_noun, _word, path) => ({
    detail: [{ loc: ["body", ...path], msg: "Extra inputs are not permitted" }],
  }),
];
const WRAPPINGS = [
  (text: string) => text,
  (text: string) =>
    JSON.stringify({ error: { message: "Provider returned error", metadata: { raw: text } } }),
  (text: string) =>
    JSON.stringify({ error: { message: `gateway.BadRequestError: ${text}. Group=coder` } }),
];

const faultsOf = (parts: Part[], maxLength: number) =>
  fc.shuffledSubarray(parts, { maxLength }).chain((chosen) =>
    fc.tuple(
      ...chosen.map((part) =>
        fc.record({
          part: fc.constant(part),
          words: fc.constantFrom(...WORDS),
          wrap: fc.constantFrom(...WRAPPINGS),
          status: fc.constantFrom(400, 404, 422, 500),
        }),
      ),
    ),
  );

async function turn(faults, context) {
  const attempts = [];
  async function send(edited?: string) {
    const body = edited ? JSON.parse(edited) : sent;
    const fault = faults.find(({ part: [, , find] }) => find(body));
    const [noun, word, find] = fault?.part ?? [];
    const said = fault?.words(noun, word, find(body));
    const answer = fault
      ? {
          status: fault.status,
          text: fault.wrap(typeof said === "string" ? said : JSON.stringify(said)),
        }
      : { status: 200, text: JSON.stringify(response([])) };
    attempts.push({ body, answer });
    return answer;
  }
  const route = { kind: "create" as const };
  const { answer, filter } = await guardHttp(
    { route, body: bytesOf(sent), send, readRefusal: async ({ text }) => text },
    context,
  );
  await filter?.push(bytesOf(answer.text));
  await filter?.end();
  return { attempts, answer, filter };
}

function expectNothingNeededLost({ body }) {
  const { instructions, previous_response_id, conversation, text, tool_choice, max_output_tokens } =
    sent;
  expect(body.instructions).toContain(instructions);
  expect(body).toMatchObject({
    previous_response_id,
    conversation,
    text,
    tool_choice,
    max_output_tokens,
  });
  expect(body.tools).toContainEqual({ type: "file_search" });
  expect(body.input.slice(0, 2)).toEqual([compaction, reference]);
  expect(JSON.stringify(body.input.at(-1))).toMatch(/"role":"user".*QUESTION/);
  expect(JSON.stringify(body)).toMatch(
    /"read".*find.*apply_patch.*RULE|RULE.*"read".*find.*apply_patch/,
  );
}

const RUNS = { seed: 13, numRuns: 150 };

test("up to eight faults take one resend each, and the next turn none", async () => {
  await fc.assert(
    fc.asyncProperty(faultsOf(MENDABLE, 8), async (faults) => {
      const context = contextWith({ guard, store: mapStore() });
      const { attempts, answer } = await turn(faults, context);
      expect(answer.text).toContain("completed");
      expect(attempts).toHaveLength(faults.length + 1);
      for (const attempt of attempts) expectNothingNeededLost(attempt);
      expect((await turn(faults, context)).attempts).toEqual(attempts.slice(-1));
    }),
    RUNS,
  );
});

test("any other backend ends within the bound, in its own words", async () => {
  await fc.assert(
    fc.asyncProperty(faultsOf([...MENDABLE, ...NEEDED], 16), async (faults) => {
      const { attempts, answer, filter } = await turn(
        faults,
        contextWith({ guard, store: mapStore() }),
      );
      expect(attempts.length).toBeLessThanOrEqual(9);
      for (const attempt of attempts) expectNothingNeededLost(attempt);
      const isMendable = faults.every(({ part }) => MENDABLE.includes(part));
      expect(attempts.map((each) => each.answer)).toContain(answer);
      expect(answer.status === 200).toBe(filter !== undefined);
      if (!isMendable || faults.length <= 8) expect(answer.status === 200).toBe(isMendable);
    }),
    RUNS,
  );
});
