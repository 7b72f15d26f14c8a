import { codexTools, functionTool } from "@callward/fixtures";
import { testToolRule } from "../support/request.js";

const empty = { type: "object", properties: {} };
const members = { properties: { a: { type: "string" } }, required: ["a"] };
const taking = (parameters: unknown, strict = false) => [functionTool("f", { parameters, strict })];

testToolRule("object-schema", {
  changes: {
    "adds a missing schema": [taking(undefined), taking(empty)],
    "replaces null": [taking(null), taking(empty)],
    "replaces a list": [taking([]), taking(empty)],
    "keeps properties and required": [taking(members), taking({ ...members, type: "object" })],
    "replaces another type": [taking({ type: ["object", "null"] }), taking({ type: "object" })],
    "gives a strict function a closed schema": [
      taking(null, true),
      taking({ ...empty, additionalProperties: false }, true),
    ],
  },
  leaves: { "sound functions and other tools": [codexTools()] },
});
