// Checks the tables that derive from the registry and the profiles. `npm run generate` runs this in
// a mode that writes them first.
import { readFileSync, writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { createGuard } from "../src/index.js";
import { NATIVE_DIALECTS } from "../src/native/registry.js";
import { BUILT_IN_PROFILES } from "../src/needs/built-in-profiles.js";
import type { Profile } from "../src/needs/profile.js";
import * as registry from "../src/rules/registry.js";
import type { Rule } from "../src/rules/rule.js";

type Rows = readonly (readonly string[])[];

const pageOf = (name: string): URL => new URL(`../../../docs/${name}`, import.meta.url);
const code = (text: string): string => `\`${text}\``;
const withoutPadding = (page: string): string => page.replace(/ +/g, " ").replace(/-{3,}/g, "-");

/** Each table stands below a comment that holds its name. */
function expectTables(name: string, tables: Readonly<Record<string, Rows>>): void {
  let page = readFileSync(pageOf(name), "utf8");
  for (const [marker, [head = [], ...rows]] of Object.entries(tables)) {
    const place = new RegExp(`(?<=<!-- ${marker} -->\\n\\n)(\\|.*\\n)+`);
    expect(page).toMatch(place);
    const lines = [head, head.map(() => "---"), ...rows].map((row) => `| ${row.join(" | ")} |\n`);
    page = page.replace(place, () => lines.join(""));
  }
  if (process.env.MODE === "generate") writeFileSync(pageOf(name), page);
  const stored = readFileSync(pageOf(name), "utf8");
  expect(withoutPadding(stored), "Stale: run `npm run generate`").toBe(withoutPadding(page));
}

const RULES = createGuard().rules();

const GROUPS: Readonly<Record<string, readonly Rule[]>> = {
  calls: registry.itemRulesWith([]),
  streams: registry.STREAM_RULES,
  declarations: registry.TOOL_RULES,
  requests: registry.REQUEST_RULES,
  messages: registry.MESSAGE_RULES,
  chat: registry.DIALECT_RULES,
  history: registry.HISTORY_RULES,
};

/** The APIs of the clients for which a rule runs. A Responses client may have a chat backend. */
function apisOf(id: string): string {
  const { dialects } = registry.BUILT_IN_RULES.find((rule) => rule.id === id);
  const native = NATIVE_DIALECTS.filter(
    ({ name, skippedRules }) => !skippedRules.has(id) && (dialects?.includes(name) ?? true),
  );
  const isNativeOnly = id === "reply-form" || dialects?.every((name) => name === "messages");
  const letters = [...(isNativeOnly ? [] : ["R"]), ...native.map(({ api }) => api.title[0])];
  return letters.length === 3 ? "all" : letters.join(", ");
}

/** A group whose rules are all off by default has no column for that. */
function ruleRows(rules: readonly Pick<Rule, "id" | "summary">[]): Rows {
  const modes = rules.map(({ id }) => RULES.find((rule) => rule.id === id)?.mode);
  const ifModes = (cell = ""): string[] => (modes.every((mode) => mode === "off") ? [] : [cell]);
  return [
    ["Rule", ...ifModes("Default"), "APIs", "What it does"],
    ...rules.map(({ id, summary }, at) => [code(id), ...ifModes(modes[at]), apisOf(id), summary]),
  ];
}

function profileRow(profile: Profile): string[] {
  const { name, description = "", hosts, models, server, websocket, dialect } = profile;
  const signs = [
    ...(hosts ?? []).map(code),
    ...(models ?? []).map((glob) => `the model ${code(glob)}`),
    ...(server ? ["the server"] : []),
  ];
  // The model is not known at the upgrade.
  const speaksWebSocket = models ? "" : websocket === false || dialect ? "no" : "yes";
  return [code(name), description, signs.join(", "), speaksWebSocket];
}

test("the tables in docs/rules.md are current", () => {
  const grouped = new Set(Object.values(GROUPS).flatMap((rules) => rules.map(({ id }) => id)));
  const groups = Object.entries({ ...GROUPS, others: RULES.filter(({ id }) => !grouped.has(id)) });
  expectTables(
    "rules.md",
    Object.fromEntries(groups.map(([name, rules]) => [name, ruleRows(rules)])),
  );
});

test("each note in docs/rules.md is about a rule that exists", () => {
  const notes = readFileSync(pageOf("rules.md"), "utf8").matchAll(/^(?:###|-) `(.+?)`/gm);
  const unknown = [...notes].filter(([, id]) => !RULES.some((rule) => rule.id === id));
  expect(unknown.map(([, id]) => id)).toEqual([]);
});

test("the table in docs/backends.md is current", () => {
  const head = ["Profile", "For", "Picked by", "WebSocket"];
  expectTables("backends.md", { profiles: [head, ...BUILT_IN_PROFILES.map(profileRow)] });
});

test("the names in src/names.ts are current", () => {
  const file = new URL("../src/names.ts", import.meta.url);
  const union = (names: string[]) =>
    names
      .toSorted()
      .map((name) => `\n  | "${name}"`)
      .join("");
  const text = readFileSync(file, "utf8")
    .replace(/(?<=type RuleId =)[^;]*/, union(RULES.map(({ id }) => id)))
    .replace(/(?<=type ProfileName =)[^;]*/, union(BUILT_IN_PROFILES.map(({ name }) => name)));
  if (process.env.MODE === "generate") writeFileSync(file, text);
  expect(readFileSync(file, "utf8"), "Stale: run `npm run generate`").toBe(text);
});
