// Checks the files that derive from the schema. `npm run generate` runs this in a mode that
// writes them first.
import { readFileSync, writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { proxySchema } from "../src/config/schema.js";
import { SETTINGS, type Shape } from "../src/config/shape.js";
import { snakeCase } from "../src/config/spelling.js";
import { variableName } from "../src/config/variables.js";

const SCHEMA = new URL("../callward.schema.json", import.meta.url);
const PAGE = new URL("../../../docs/configuration.md", import.meta.url);
const STALE = "Stale: run `npm run generate`";
const isGenerating = process.env.MODE === "generate";

/** The schema of the file: in snake case, and without the notes that only our readers know. */
function published({ shorthand, isPath, properties, required, items, ...rest }: Shape): object {
  const keys = Object.entries(properties ?? {});
  const schema = {
    ...rest,
    // Editors disagree on Unicode classes in a pattern.
    ...(isPath && { pattern: undefined }),
    items: items && published(items),
    properties:
      properties &&
      Object.fromEntries(keys.map(([key, shape]) => [snakeCase(key), published(shape)])),
    required: required?.map(snakeCase),
  };
  const text = shorthand && properties?.[shorthand];
  return text ? { description: rest.description, anyOf: [published(text), schema] } : schema;
}

/** A time needs its unit, so only a size takes a bare number. */
const isSize = (limit: string): boolean =>
  proxySchema.safeParse({ limits: { [limit]: 1 } }).success;

function kindOf(key: string, shape: Shape): string {
  if (shape.enum) return shape.enum.map((value) => `\`${value}\``).join(", ");
  if (shape.isPath) return "path";
  if (shape.items) return "list";
  if (shape.shorthand) return "URL or table";
  if (Array.isArray(shape.type)) return isSize(key) ? "size" : "time";
  return { object: "table", string: "text" }[String(shape.type)] ?? String(shape.type);
}

/** @param path Where the keys are, if variables can name them. */
function table(shape: Shape | undefined, path?: string[]): string {
  const rows = Object.entries(shape?.properties ?? {}).map(([key, each]) => {
    const fallback = ["undefined", "object"].includes(typeof each.default)
      ? ""
      : `\`${String(each.default)}\``;
    const kind = kindOf(key, each) + (shape?.required?.includes(key) ? ", required" : "");
    const more = path ? [`\`${variableName([...path, key])}\``, kind, fallback] : [kind];
    return [`\`${snakeCase(key)}\``, ...more, each.description];
  });
  const head = ["Key", ...(path ? ["Variable", "Kind", "Default"] : ["Kind"]), "Meaning"];
  return [head, head.map(() => "---"), ...rows].map((row) => `| ${row.join(" | ")} |`).join("\n");
}

function reference(): string {
  const { upstream, chatgptUpstream, anthropicUpstream, profiles, sideEffects, limits } =
    SETTINGS.properties ?? {};
  return [
    "## Settings",
    table(SETTINGS, []),
    "### `[upstream]`",
    table(upstream, ["upstream"]),
    "### `[chatgpt_upstream]`",
    table(chatgptUpstream, ["chatgptUpstream"]),
    "### `[anthropic_upstream]`",
    table(anthropicUpstream, ["anthropicUpstream"]),
    "### `[[profiles]]`",
    table(profiles?.items),
    "### `[[side_effects]]`",
    table(sideEffects?.items),
    "## Limits",
    "These go under `[limits]`. [Memory](operations.md#memory) says what counts towards `memory`.",
    table(limits, ["limits"]),
  ].join("\n\n");
}

test("callward.schema.json is current", () => {
  const schema = JSON.stringify({ title: "callward.toml", ...published(SETTINGS) }, null, 2);
  if (isGenerating) writeFileSync(SCHEMA, schema);
  expect(JSON.parse(readFileSync(SCHEMA, "utf8")), STALE).toEqual(JSON.parse(schema));
});

test("the tables in docs/configuration.md are current", () => {
  const [byHand] = readFileSync(PAGE, "utf8").split(/(?<=-->)/);
  const page = `${byHand}\n\n${reference()}\n`;
  if (isGenerating) writeFileSync(PAGE, page);
  expect(readFileSync(PAGE, "utf8"), STALE).toBe(page);
});
