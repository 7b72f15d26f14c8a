// The parts of a request that no rewrite may leave out, since the answer would be to another question.
import { asList, asObject, type JsonObject } from "../json/values.js";
import { type RequestProblem, unmet } from "../problem.js";
import { listDeclaredBy } from "../tools/declarations.js";
import { forcesCall } from "../tools/tool-choice.js";

interface Requirement {
  readonly name: string;
  readonly cure: string;
  readonly isIn: (request: JsonObject) => boolean;
}

const hasTools = ({ tools, input }: JsonObject): boolean =>
  asList(tools).length > 0 || asList(input).some(listDeclaredBy);

const REQUIREMENTS: readonly Requirement[] = [
  {
    name: "the tool that `tool_choice` forces",
    cure: "Force a function, or use a backend that has this tool.",
    isIn: (request) => forcesCall(request.tool_choice) && hasTools(request),
  },
  {
    name: "the `service_tier`",
    cure: "Leave the field out to accept the backend's usual tier and price.",
    isIn: ({ service_tier: tier }) => tier != null && tier !== "auto" && tier !== "default",
  },
  {
    name: "`text.format`",
    cure: "Ask for plain text, or use a backend with structured output.",
    isIn: ({ text }) => (asObject(asObject(text)?.format)?.type ?? "text") !== "text",
  },
];

/** The error for the first requirement that the client sent and the backend would not get. */
export function lostRequirement(
  sent: JsonObject,
  outgoing: JsonObject,
): RequestProblem | undefined {
  const lost = sent !== outgoing && REQUIREMENTS.find(({ isIn }) => isIn(sent) && !isIn(outgoing));
  return lost ? unmet(lost.name, lost.cure) : undefined;
}
