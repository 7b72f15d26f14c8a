import { request } from "@callward/fixtures";
import { expect, test } from "vitest";
import { createGuard } from "../../src/index.js";
import { send } from "../support/request.js";

const guard = createGuard();
const body = request({ temperature: 0.2 });

test("a compressed request that is refused goes again as it is, uncompressed", () => {
  const { outgoing, lessons } = send(guard, body, {
    isCompressed: true,
    refusal: "Error parsing the body",
  });
  expect([outgoing.body, lessons]).toEqual([JSON.stringify(body), [{ rules: ["uncompress"] }]]);
});

test("one that was not compressed keeps its bytes under the rule", () => {
  const { outgoing, findings } = send(createGuard({ rules: { uncompress: "fix" } }), body);
  expect([outgoing.body, findings]).toEqual([undefined, []]);
});
