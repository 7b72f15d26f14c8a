import { existsSync } from "node:fs";
import { expect, test } from "vitest";
import { createGuard } from "../src/index.js";

const ids = createGuard()
  .rules()
  .map(({ id }) => id);

test("each rule has its test file", () => {
  expect(ids.filter((id) => !existsSync(new URL(`rules/${id}.test.ts`, import.meta.url)))).toEqual(
    [],
  );
});
