import { patch } from "../../json/lossless.js";
import { asObject } from "../../json/values.js";
import { redeclare } from "../../tools/declarations.js";
import type { ToolRule } from "../request-rule.js";

export const objectSchema: ToolRule = {
  id: "object-schema",
  summary: 'Give every function a schema with `type: "object"` at its root.',
  problem: "The backend takes only object schemas",
  remedy: "the schema's root was made an object",
  rewrite(tool) {
    const { type, parameters, strict } = tool.declaration;
    if (type !== "function") return undefined;
    // Strict mode refuses a schema that admits other properties.
    const closed = strict === true && { additionalProperties: false };
    const schema = asObject(parameters) ?? { type: "object", properties: {}, ...closed };
    return redeclare(tool, { parameters: patch(schema, { type: "object" }) });
  },
};
