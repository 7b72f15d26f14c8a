// What the prompt cache depends on in a view. A client moves its cache marks in every turn, and writes
// a text as a list only while that holds a mark.
import { patch } from "../json/lossless.js";
import { isImmutable, markImmutable, memoized } from "../json/memoize.js";
import { type JsonObject, objectsIn } from "../json/values.js";

function plain(content: unknown): unknown {
  if (!Array.isArray(content)) return content;
  const parts = objectsIn(content).map((part) => patch(part, { cache_control: undefined }));
  return parts.length === 1 && typeof parts[0]?.text === "string" ? parts[0].text : parts;
}

function plainItem(item: JsonObject): JsonObject {
  const copy = { ...item, content: plain(item.content), output: plain(item.output) };
  if (isImmutable(item)) markImmutable(copy);
  return copy;
}

export function promptOf({ model, instructions, tools, input }: JsonObject): JsonObject {
  // Many agents drop the reasoning of earlier turns, as templates do in any case.
  const items = objectsIn(input).filter(({ type }) => type !== "reasoning");
  return { model, instructions, tools, input: items.map((item) => memoized(plainItem, item)) };
}
