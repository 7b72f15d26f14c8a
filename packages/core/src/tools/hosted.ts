import { asList, asObject, asText, type JsonObject } from "../json/values.js";
import { listDeclaredBy, membersOf } from "./declarations.js";

/** Searches change nothing, and the client runs the others. */
const HARMLESS =
  /^(function|custom|namespace|local_shell|apply_patch|computer.*|web_fetch_\w+|\w+_search(_\w+)?)$/;

function acts({ type, environment }: JsonObject): boolean {
  if (type === "shell") return (asObject(environment)?.type ?? "local") !== "local";
  return !HARMLESS.test(asText(type) ?? "");
}

/** Whether the backend may itself run a tool that changes something. A stored prompt may hold one. */
export function offersActingTool(request: JsonObject): boolean {
  const lists = asList(request.input).flatMap((item) => listDeclaredBy(item) ?? []);
  const tools = [{ source: "tools" as const, tools: asList(request.tools) }, ...lists].flatMap(
    membersOf,
  );
  return request.prompt != null || tools.some(({ declaration }) => acts(declaration));
}
