import {
  customCall,
  customTool,
  functionCall,
  functionTool,
  type Item,
  request,
  response,
  type Tool,
} from "@callward/fixtures";
import { Ajv2020 } from "ajv/dist/2020.js";
import fc from "fast-check";
import { expect, test } from "vitest";
import { createGuard } from "../src/index.js";

const guard = createGuard({ rules: { "call-numbers": "off" } });
const sample = <T>(each: fc.Arbitrary<T>, numRuns: number): T[] =>
  fc.sample(each, { seed: 15, numRuns });
const delivered = (call: Item, tools: Tool[]): Item[] =>
  guard.open(request({ tools })).reply.respond(response([call])).output;
function isKept(call: Item, tools: Tool[]): boolean {
  const sent = response([call]);
  return guard.open(request({ tools })).reply.respond(sent) === sent;
}
const fenced = (text: string): string => `\`\`\`\n${text}\n\`\`\``;
/** From one character on: empty arguments are a whole call to a tool that takes none. */
const prefixesOf = (wholes: string[]): string[] => [
  ...new Set(wholes.flatMap((text) => Array.from(text.slice(1), (_, at) => text.slice(0, at + 1)))),
];

const names = fc.constantFrom("cmd", "command", "input", "path");
const leaf = fc.constantFrom<object>(
  {},
  { type: "string" },
  { type: "array" },
  { type: "object" },
  { type: ["string", "array"] },
  { type: "array", items: { type: "string" }, minItems: 1 },
  { type: "object", required: ["cmd"] },
  { enum: ["[1]", [1]] },
  { $ref: "#/$defs/list" },
);
const schemas = fc.record({
  type: fc.constant("object"),
  properties: fc.dictionary(names, fc.oneof(leaf, fc.record({ anyOf: fc.tuple(leaf, leaf) })), {
    minKeys: 1,
  }),
  required: fc.uniqueArray(names, { maxLength: 2 }),
  additionalProperties: fc.boolean(),
  $defs: fc.constant({ list: { type: "array", items: { type: "integer" } } }),
});
const values = fc.constantFrom<unknown>(
  "ls",
  "[1]",
  '["a"]',
  "{}",
  '{"cmd":1}',
  "}{",
  ",]",
  "```",
  [1],
  ["a"],
  {},
);
const texts = sample(fc.dictionary(names, values, { minKeys: 1, maxKeys: 2 }), 60).map((each) =>
  JSON.stringify(each),
);
const SPOILERS: ((text: string) => string)[] = [
  (text) => text,
  fenced,
  (text) => `${text.slice(0, -1)},}`,
  (text) => text + text,
];

test("valid arguments never change, and changed ones are valid", () => {
  const ajv = new Ajv2020({ strict: false, validateSchema: false, code: { optimize: false } });
  const seen = { valid: 0, repaired: 0 };
  for (const [round, parameters] of sample(schemas, 100).entries()) {
    const isValid = ajv.compile(parameters);
    const tools = [functionTool("f", { parameters })];
    for (const [at, text] of texts.entries()) {
      const wasValid = isValid(JSON.parse(text));
      if (wasValid) seen.valid++;
      // A text takes the spoilers in turn, so it meets each under a quarter of the schemas.
      const sent = SPOILERS[(round + at) % SPOILERS.length](text);
      const got = delivered(functionCall("f", sent), tools).map((call) => String(call.arguments));
      if (wasValid) expect(got).toEqual([text]);
      if (wasValid || got[0] === sent) continue;
      seen.repaired++;
      expect(
        got.map((each) => isValid(JSON.parse(each))),
        sent,
      ).toEqual([true]);
    }
  }
  expect(seen.valid).toBeGreaterThan(500);
  expect(seen.repaired).toBeGreaterThan(200);
});

test("no prefix of arguments is changed, whether they were valid or spoiled", () => {
  const tools = [functionTool("f")];
  const wholes = texts.slice(0, 20).flatMap((text) => SPOILERS.map((spoil) => spoil(text)));
  for (const whole of wholes) {
    expect(
      JSON.parse(String(delivered(functionCall("f", whole), tools)[0]?.arguments)),
    ).toBeDefined();
  }
  expect(prefixesOf(wholes).filter((cut) => !isKept(functionCall("f", cut), tools))).toEqual([]);
});

const line = fc
  .tuple(
    fc.constantFrom("+", "-", " "),
    fc.constantFrom("a", "", "```", "*** End Patch", "*** End Patch ***", "EOF", '"]}'),
  )
  .map((parts) => parts.join(""));
const hunk = fc.oneof(
  fc.constant(["*** Delete File: build/tmp"]),
  fc
    .array(line, { minLength: 1, maxLength: 3 })
    .map((lines) => ["*** Update File: a", "@@", ...lines]),
);
const patches = sample(fc.array(hunk, { minLength: 1, maxLength: 2 }), 15).map((hunks) =>
  ["*** Begin Patch", ...hunks.flat(), "*** End Patch"].join("\n"),
);
const WRAPPINGS: ((text: string) => string)[] = [
  (text) => text,
  fenced,
  (text) => text.replace("Patch", "Patch ***"),
  (text) => JSON.stringify({ command: ["apply_patch", text] }),
];

test("a whole patch comes out as it was meant, and no prefix is changed", () => {
  const tools = [
    customTool("apply_patch"),
    customTool("exec", { description: "Has apply_patch." }),
  ];
  for (const meant of patches) {
    expect(isKept(customCall("apply_patch", meant), tools)).toBe(true);
    for (const whole of WRAPPINGS.map((wrap) => wrap(meant))) {
      expect(delivered(customCall("apply_patch", whole), tools)[0]?.input?.trim()).toBe(meant);
    }
  }
  const cuts = prefixesOf(patches.flatMap((meant) => WRAPPINGS.map((wrap) => wrap(meant))));
  for (const name of ["apply_patch", "exec"]) {
    expect(cuts.filter((cut) => !isKept(customCall(name, cut), tools))).toEqual([]);
  }
});

test("a declared name is never changed, however like another it is", () => {
  const name = fc.constantFrom("run", "Run", "RUN", "run<|channel|>a", "functions.run", "a__run");
  for (const declared of sample(fc.uniqueArray(name, { minLength: 2 }), 100)) {
    const tools = declared.map((each) => functionTool(each));
    expect(declared.filter((each) => !isKept(functionCall(each), tools))).toEqual([]);
  }
});
