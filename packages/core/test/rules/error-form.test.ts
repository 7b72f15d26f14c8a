import { expect, test } from "vitest";
import { open } from "../support/reply.js";

const refuse = (body: unknown) => open({ rules: { "error-form": "fix" } }).reply.refuse(body);

test.each([[{ detail: "No." }], [{ error: "No." }], [[{ error: { message: "No." } }]]])(
  "%j gets the API's form",
  (body) =>
    expect(refuse(body)).toEqual({
      error: { message: "No.", type: null, param: null, code: null },
    }),
);

test.each([[{ error: { message: "No.", extra: 1 } }], ["Bad Gateway"], [{}]])("%j stays", (body) =>
  expect(refuse(body)).toBe(body),
);
