import { expect, test } from "vitest";
import { compile } from "../support/run.js";
import { checks } from "../support/workspace.js";

test("values typed by the openai package need no casts", async () => {
  const flags = ["--noEmit", "--exactOptionalPropertyTypes", "--skipLibCheck"];
  expect(await compile(["samples/openai-types.ts"], checks, ...flags)).toBe("");
});
