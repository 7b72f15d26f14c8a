import { patch } from "../../json/lossless.js";
import { isObject, type JsonObject } from "../../json/values.js";
import { editSubschemas } from "../../schema/subschemas.js";
import { editParameters } from "../../tools/declarations.js";
import type { ToolRule } from "../request-rule.js";

export const plainSchemas: ToolRule = {
  id: "plain-schemas",
  summary: "Write the schema `true` as `{}`, and remove a `description` that is `null`.",
  problem: "The backend cannot read `true` as a schema, or a `null` description",
  remedy: "it was written in a plain form with the same meaning",
  rewrite(tool) {
    const declaration = withoutNull(tool.declaration);
    const described = declaration === tool.declaration ? undefined : { ...tool, declaration };
    return editParameters(described ?? tool, plain) ?? described;
  },
};

const withoutNull = (value: JsonObject): JsonObject =>
  patch(value, { description: value.description ?? undefined });

const asObjectSchema = (schema: unknown): unknown => (schema === true ? {} : schema);

function plain(schema: JsonObject): JsonObject {
  const { properties, items } = schema;
  const edited = patch(withoutNull(schema), {
    items: asObjectSchema(items),
    properties: isObject(properties)
      ? patch(
          properties,
          Object.fromEntries(
            Object.entries(properties).map(([name, each]) => [name, asObjectSchema(each)]),
          ),
        )
      : properties,
  });
  return editSubschemas(edited, plain);
}
