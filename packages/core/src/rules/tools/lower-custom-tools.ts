import { asObject, asText } from "../../json/values.js";
import { retypeOutput } from "../../protocol/outputs.js";
import { redeclare } from "../../tools/declarations.js";
import { guideTo } from "../../tools/patch-guide.js";
import type { ToolRule } from "../request-rule.js";

const PARAMETERS = {
  type: "object",
  properties: { input: { type: "string", description: "The whole input, as raw text." } },
  required: ["input"],
  additionalProperties: false,
};

/** Codex says this of its patch tool. It is false of a function, whose arguments are JSON. */
const NO_JSON = " This is a FREEFORM tool, so do not wrap the patch in JSON.";

const howToWrite = (grammar: string | undefined, syntax: string): string =>
  `Put the tool's raw text in the \`input\` argument.${grammar ? `\n\nIt must follow this ${syntax} grammar:\n${grammar}` : ""}`;

export const lowerCustomTools: ToolRule = {
  id: "lower-custom-tools",
  summary: 'Declare a custom tool as a function that takes `{"input": string}`.',
  problem: "The backend does not take custom tools",
  remedy: "each was declared as a function",
  rewrite(tool) {
    const { type, description, format } = tool.declaration;
    if (type !== "custom") return undefined;
    const grammar = asText(asObject(format)?.definition);
    const syntax = asText(asObject(format)?.syntax) ?? "formal";
    const paragraphs = [
      asText(description)?.replace(NO_JSON, ""),
      guideTo(grammar ?? "") ?? howToWrite(grammar, syntax),
    ];
    return redeclare(tool, {
      type: "function",
      format: undefined,
      description: paragraphs.filter(Boolean).join("\n\n"),
      parameters: PARAMETERS,
      strict: false,
    });
  },
  rewriteItem: (item) =>
    item.type === "custom_tool_call_output"
      ? retypeOutput(item, "function_call_output")
      : undefined,
};
