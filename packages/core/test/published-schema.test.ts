// The `openai` package's types are generated from OpenAI's schema. Tests are not type-checked, so
// this one writes the tables out as types and has the compiler compare them.
import { spawnSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { expect, test } from "vitest";
import { UNREAD_FIELDS } from "../src/cache/prefix.js";
import { ITEM_TYPES, type ItemType } from "../src/protocol/item-types.js";

const pathTo = (relative: string) => fileURLToPath(new URL(relative, import.meta.url));
const union = (names: Iterable<unknown>) =>
  [...names].map((name) => JSON.stringify(name)).join("|");
const api = (folder: string) =>
  JSON.stringify(pathTo(`../node_modules/openai/resources/${folder}/responses.js`));

/** Request fields that the cache check compares, or follows to the earlier part of a chain. */
const COMPARED_FIELDS = `image input instructions model multi_agent parallel_tool_calls prompt
  prompt_cache_key reasoning service_tier text tools`.split(/\s+/);

/** The compiler's complaints, each of which names what is missing or wrong. */
function compare(table: ReadonlyMap<unknown, ItemType>, fields: Iterable<string>): string {
  const rows = [...table].map(([type, row]) => ({ type, ...row }));
  const paired = rows.filter((row) => row.output ?? row.isOutput).map(({ type }) => type);
  const source = `
    import type * as Api from ${api("responses")};
    import type * as Beta from ${api("beta/responses")};
    type Item = Api.ResponseInputItem | Api.ResponseOutputItem | Api.ResponseItem
      | Beta.BetaResponseInputItem | Beta.BetaResponseOutputItem | Beta.BetaResponseItem;
    type Type = NonNullable<Item["type"]>;
    type Having<Member, Each = Item> = Each extends Item
      ? Member extends keyof Each ? NonNullable<Each["type"]> : never : never;
    type Field = keyof Api.ResponseCreateParams | keyof Beta.BetaResponsesClientEvent.ResponseCreate;
    type None<Names extends never> = Names;

    type Missing = None<Exclude<Type, ${union(table.keys())}>>;
    type Invented = None<Exclude<${union(table.keys())}, Type>>;
    type Unpaired = None<Exclude<Having<"call_id">, ${union(paired)}>>;
    type Unsorted = None<Exclude<Field, ${union([...fields, ...COMPARED_FIELDS])}>>;
    ${rows
      .flatMap(({ type, payload, events }, at) => [
        payload && `type Payload${at} = None<Exclude<${union([type])}, Having<"${payload}">>>;`,
        events &&
          `type Events${at} = None<Exclude<"${events}.delta", Api.ResponseStreamEvent["type"]>>;`,
      ])
      .join("\n")}`;
  const folder = mkdtempSync(join(tmpdir(), "callward-schema-"));
  try {
    writeFileSync(join(folder, "check.ts"), source);
    const options = ["--noEmit", "--strict", "--skipLibCheck", "--module", "nodenext", "check.ts"];
    const tsc = spawnSync(pathTo("../../../node_modules/.bin/tsc"), options, {
      cwd: folder,
      encoding: "utf8",
    });
    if (tsc.error) throw tsc.error;
    return tsc.stdout + tsc.stderr;
  } finally {
    rmSync(folder, { recursive: true });
  }
}

test("the item types and request fields are those of OpenAI's schema", () => {
  expect(compare(ITEM_TYPES, UNREAD_FIELDS)).toBe("");
});

test("the comparison names a missing type, output and field", () => {
  const table = new Map(ITEM_TYPES).set("program", {});
  table.delete("reasoning_deadline");
  const fields = [...UNREAD_FIELDS].filter((name) => name !== "top_p");
  expect(compare(table, fields)).toMatch(/"reasoning_deadline".*"program".*"top_p"/s);
});
