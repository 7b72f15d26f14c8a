import { functionTool, request } from "@callward/fixtures";
import { expect, test } from "vitest";
import { createGuard } from "../../src/index.js";
import { send, testSchemaRule } from "../support/request.js";

const id = { type: "string", description: "An id." };
const to = (name: string) => ({ $ref: `#/$defs/${name}` });

testSchemaRule("inline-refs", {
  changes: {
    "follows references to references": [
      { properties: { a: to("A") }, $defs: { A: { items: to("B") }, B: id } },
      { properties: { a: { items: id } } },
    ],
    "lets a keyword beside the reference win": [
      { items: { ...to("A"), description: "Mine." }, $defs: { A: id } },
      { items: { ...id, description: "Mine." } },
    ],
    "adds up properties": [
      {
        ...to("A"),
        properties: { b: id },
        required: ["b"],
        $defs: { A: { properties: { a: id }, required: ["a"] } },
      },
      { properties: { a: id, b: id }, required: ["a", "b"] },
    ],
    "decodes the pointer": [
      { anyOf: [to("a~1b%20c"), to("5%")], $defs: { "a/b c": id, "5%": id } },
      { anyOf: [id, id] },
    ],
    "looks inside every keyword that holds a schema": [
      { if: to("A"), propertyNames: to("A"), $defs: { A: id } },
      { if: id, propertyNames: id },
    ],
    "cuts recursion at the type": [
      { type: "object", properties: { next: { $ref: "#" } } },
      { type: "object", properties: { next: { type: "object" } } },
    ],
    "removes a reference to nothing": [{ items: to("Gone") }, { items: {} }],
  },
  leaves: {
    "a remote reference": [{ items: { $ref: "other.json#/a" } }],
    "properties and data that look like keywords": [
      { properties: { $ref: id, definitions: id }, default: to("A") },
    ],
  },
});

test.each([
  [
    "doubles at each step",
    (next: object) => ({ type: "array", prefixItems: [next, next], title: "x".repeat(500) }),
    60,
  ],
  ["is thousands of references deep", (next: object) => ({ type: "array", items: next }), 5000],
])("inline-refs stays bounded on a schema that %s", (_, link, length) => {
  const $defs = Object.fromEntries(Array.from({ length }, (_, at) => [at, link(to(`${at + 1}`))]));
  const body = request({ tools: [functionTool("f", { parameters: { ...to("0"), $defs } })] });
  const sent = send(createGuard({ rules: { "inline-refs": "fix" } }), body);
  expect(sent.findings).toMatchObject([{ action: "fixed" }]);
  expect(JSON.stringify(sent.request)).not.toContain("$ref");
  expect(JSON.stringify(sent.request).length).toBeLessThan(400_000);
});
