import { asObject, asText, type JsonObject, objectsIn } from "../json/values.js";
import { namespaceOf, type ToolIdentity } from "../protocol/identity.js";

/** The tools that `tool_choice` limits the model to, or `undefined` if it sets no limit. */
function chosenTools(toolChoice: unknown): readonly JsonObject[] | undefined {
  if (toolChoice === "none") return [];
  const choice = asObject(toolChoice);
  return choice && (choice.type === "allowed_tools" ? objectsIn(choice.tools) : [choice]);
}

/** Whether `tool_choice` says that the model must make a call. */
export function forcesCall(toolChoice: unknown): boolean {
  const choice = asObject(toolChoice);
  return choice
    ? choice.type !== "allowed_tools" || choice.mode === "required"
    : toolChoice === "required";
}

/**
 * Whether `tool_choice` lets the model call this tool.
 *
 * @param hasUngroupedTwin A choice with no namespace names a group's member only if this is false.
 */
export function isAllowed(
  tool: ToolIdentity,
  toolChoice: unknown,
  hasUngroupedTwin: boolean,
): boolean {
  const names = ({ type, name, namespace }: JsonObject): boolean => {
    if (type === "namespace") return namespaceOf(name) === tool.namespace;
    if ((asText(name) ?? type) !== tool.name) return false;
    return namespaceOf(namespace) === tool.namespace || (namespace == null && !hasUngroupedTwin);
  };
  return chosenTools(toolChoice)?.some(names) ?? true;
}
