import { functionCall, functionTool, request, response } from "@callward/fixtures";
import { expect, test } from "vitest";
import { deliver, open } from "../support/reply.js";

const offering = (table: object, switches: object, strict = true) => ({
  profile: "x",
  profiles: [{ name: "x", ...switches }],
  request: request({
    tools: [
      functionTool("drop", { strict, parameters: { type: "object", properties: { table } } }),
    ],
  }),
});
const SHORT = { type: "string", maxLength: 3 };
const TEMPORARY = { type: "string", pattern: "^tmp_" };

test.each([{ dropKeywords: ["maxLength"] }, { dropToolFields: ["strict"] }])(
  "under %j, a call that breaks the schema ends the turn, and a sound one passes",
  (switches) => {
    const setup = offering(SHORT, switches);
    const wrong = [functionCall("drop", { table: "users" })];
    expect(deliver(wrong, setup).output).toEqual([]);
    expect(open(setup).reply.respond(response(wrong)).status).toBe("failed");
    expect(deliver([functionCall("drop", { table: "tmp" })], setup).output).toHaveLength(1);
  },
);

test.each([{ dropKeywords: ["pattern"] }, { dropToolFields: ["strict"] }])(
  "under %j, a constraint that callward cannot check still reaches the backend",
  (switches) => {
    const setup = offering(TEMPORARY, switches);
    expect(open(setup).request).toBe(setup.request);
  },
);

test("a tool that is not strict loses the keyword, and its client checks the call", () => {
  const setup = offering(TEMPORARY, { dropKeywords: ["pattern"] }, false);
  expect(JSON.stringify(open(setup).request)).not.toContain("tmp_");
  expect(deliver([functionCall("drop", { table: "users" })], setup).output).toHaveLength(1);
});
