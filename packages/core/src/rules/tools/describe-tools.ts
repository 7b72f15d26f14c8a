import { patch } from "../../json/lossless.js";
import { asText, type JsonObject } from "../../json/values.js";
import { editWithGroup } from "../../tools/declarations.js";
import { isNamedKind } from "../../protocol/identity.js";
import type { ToolRule } from "../request-rule.js";

export const describeTools: ToolRule = {
  id: "describe-tools",
  summary: "Give a tool or group with an empty or missing description its name as one.",
  problem: "The backend needs a description",
  remedy: "the name was used",
  rewrite: (tool) => editWithGroup(tool, described),
};

const described = (entry: JsonObject): JsonObject =>
  isNamedKind(entry.type) || entry.type === "namespace"
    ? patch(entry, { description: asText(entry.description) ?? entry.name })
    : entry;
