import { expect, test } from "vitest";
import { type GuardedFetchOptions, guardedFetch, OptionsError } from "../src/index.js";

test.each<[unknown, string]>([
  [null, "Invalid options: expected an object"],
  [fetch, "Invalid options: expected an object"],
  [{ fetch: "https" }, "fetch: expected a function"],
  [{ onFinding: true }, "onFinding: expected a function"],
  [{ onFindings: () => {} }, "onFindings"],
  [{ store: "memory" }, "store: expected an object with get and set"],
  [{ store: null }, "store: expected an object with get and set"],
  [{ limits: 5 }, "limits: expected an object"],
  [{ limits: { body: 5 } }, "limits.body: expected one of"],
  [{ limits: { held: 0 } }, "limits.held: expected a whole number above 0"],
  [{ profile: "nonesuch" }, 'unknown profile "nonesuch"'],
])("refuses %j at construction", (options, message) => {
  const construct = () => guardedFetch(options as GuardedFetchOptions);
  expect(construct).toThrow(OptionsError);
  expect(construct).toThrow(message);
});
