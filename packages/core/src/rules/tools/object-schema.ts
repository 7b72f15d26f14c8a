import { patch } from "../../json/lossless.js";
import { isObject } from "../../json/values.js";
import { redeclare } from "../../tools/declarations.js";
import type { ToolRule } from "../rule.js";

export const objectSchema: ToolRule = {
  id: "object-schema",
  summary: 'Give every function a schema with `type: "object"` at its root.',
  problem: "The backend takes only object schemas",
  remedy: "the schema's root was made an object",
  rewrite(tool) {
    const { type, parameters } = tool.declaration;
    if (type !== "function") return undefined;
    return redeclare(tool, {
      parameters: isObject(parameters)
        ? patch(parameters, { type: "object" })
        : { type: "object", properties: {} },
    });
  },
};
