// Names what a request makes use of, such as `tool:web_search`. No name holds text of the user's.
import { digest } from "../json/digest.js";
import { memoized } from "../json/memoize.js";
import { asList, asObject, asText, isObject, type JsonObject, objectsIn } from "../json/values.js";
import { CHOICES, isApiName, isChoice, SAMPLING } from "../protocol/hints.js";
import { subschemasOf } from "../schema/subschemas.js";

/** A feature that names a value, such as `reasoning.effort=low`, ends with it. */
export const valueOfFeature = (feature: string): string | undefined => feature.split("=")[1];

export const routeFeature = (dialect: string): string => `route:${dialect}`;

/** Stands for the very tools that a request declares. */
export const toolsFeature = ({ tools, input }: JsonObject): string =>
  `tools=${digest([
    tools,
    ...objectsIn(input)
      .filter(({ type }) => type === "additional_tools")
      .map((item) => item.tools),
  ])}`;

export function featuresOf(request: JsonObject): Set<string> {
  // Most items have the same features as others, so each gives them as one string.
  const groups = new Set([ofFields(request), memoized(ofTools, request.tools)]);
  for (const item of asList(request.input)) if (isObject(item)) groups.add(memoized(ofItem, item));
  return new Set([...groups].join(" ").split(" ").filter(Boolean));
}

const named = (kind: string, name: unknown): string =>
  typeof name === "string" && isApiName(name) ? ` ${kind}:${name}` : "";

function ofFields(object: JsonObject, prefix = ""): string {
  let features = "";
  for (const [key, value] of Object.entries(object)) {
    const name = prefix + key;
    features += named("field", name);
    if (SAMPLING.has(name) && typeof value === "number") features += ` ${name}=${value}`;
    if (CHOICES.has(name)) {
      for (const each of [value].flat().filter(isChoice)) features += ` ${name}=${each}`;
    }
    if (isObject(value) && (name === "reasoning" || name === "text")) {
      features += ofFields(value, `${name}.`);
    }
  }
  return features;
}

function ofTools(tools: unknown): string {
  const keywords = new Set<string>();
  const groups = new Set<string>();
  for (const tool of objectsIn(tools)) {
    addKeywords(tool.parameters, keywords);
    const isHosted = tool.name === undefined;
    // The members of a named tool go with its type, and say nothing of their own.
    const members = Object.keys(tool).filter((key) =>
      isHosted ? key !== "type" : tool.type === "function",
    );
    groups.add(
      named("tool", tool.type) +
        members.map((key) => named("tool-field", key)).join("") +
        ofTools(tool.tools),
    );
  }
  return [...groups, ...[...keywords].map((keyword) => named("keyword", keyword))].join("");
}

function addKeywords(schema: unknown, keywords: Set<string>): void {
  if (!isObject(schema)) return;
  for (const keyword in schema) keywords.add(keyword);
  for (const inner of subschemasOf(schema)) addKeywords(inner, keywords);
}

function ofItem(item: JsonObject): string {
  let features =
    named("item", item.type) + named("role", item.role) + (item.tools ? ofTools(item.tools) : "");
  // Any other item goes whole, or not at all.
  if (item.role ?? asText(item.type)?.startsWith("function_call")) {
    for (const key in item) features += named("item-field", key);
  }
  for (const part of asList(item.content ?? item.output)) {
    const { type, image_url: url } = asObject(part) ?? {};
    if (type !== "input_image") continue;
    const format = /^data:(image\/[\w+.-]{1,32})[;,]/.exec(asText(url)?.slice(0, 48) ?? "")?.[1];
    features += format ? ` image image=${format}` : " image";
  }
  return features;
}
