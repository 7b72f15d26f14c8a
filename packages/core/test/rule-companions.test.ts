import { existsSync, readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { createGuard } from "../src/index.js";

const docs = readFileSync(new URL("../../../docs/rules.md", import.meta.url), "utf8");
const ids = createGuard()
  .rules()
  .map(({ id }) => id);

test("docs/rules.md has one section for each rule, and no other", () => {
  const sections = [...docs.matchAll(/^### `(.+)`\r?$/gm)].map(([, id]) => id ?? "");
  expect(new Set(sections)).toEqual(new Set(ids));
  expect(sections).toHaveLength(ids.length);
});

test("each rule has its test file", () => {
  expect(ids.filter((id) => !existsSync(new URL(`rules/${id}.test.ts`, import.meta.url)))).toEqual(
    [],
  );
});
