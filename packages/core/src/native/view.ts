// A view is a native request in the Responses form. Each of its parts remembers what it was read from,
// so that a part which no rule changed goes back as the very object that the client sent.
import { patch, removalOf } from "../json/lossless.js";
import type { JsonObject } from "../json/values.js";

interface Origin {
  readonly native: JsonObject;
  /** The part before any rule edited it. */
  readonly view: JsonObject;
}

/** A rule's edit is a shallow copy, and so keeps this member. */
const ORIGIN = Symbol("origin");

/** Marks `view`, which must be a new object, as read from `native`. */
export const readFrom = (native: JsonObject, view: JsonObject): JsonObject =>
  Object.assign(view, { [ORIGIN]: { native, view } });

export const originOf = (part: unknown): Origin | undefined =>
  (part as { [ORIGIN]?: Origin } | null | undefined)?.[ORIGIN];

/** What the client sent, for a request that may be a view. */
export const nativeOf = (request: JsonObject): JsonObject => originOf(request)?.native ?? request;

/** The native part if no rule changed its view, and otherwise what `write` makes of the two. */
export function writeBack(
  part: JsonObject,
  write: (native: JsonObject, view: JsonObject) => JsonObject,
): JsonObject {
  const { native = {}, view = {} } = originOf(part) ?? {};
  return view === part ? native : write(native, view);
}

/** The members in which `edited` differs from `view`, as changes for `patch`. */
export const changesOf = (view: JsonObject, edited: JsonObject): JsonObject => ({
  ...removalOf(Object.keys(view).filter((key) => !Object.hasOwn(edited, key))),
  ...Object.fromEntries(Object.entries(edited).filter(([key, value]) => value !== view[key])),
});

/** Gives members the other names in this table. */
export const renamed = (object: JsonObject, names: Readonly<Record<string, string>>): JsonObject =>
  Object.fromEntries(
    Object.entries(object).map(([key, value]) => [
      Object.hasOwn(names, key) ? names[key] : key,
      value,
    ]),
  );

/** Content as a view, given how to read a part that is no text. A string stays one. */
export function readContent(
  content: unknown,
  readPart: (part: JsonObject) => JsonObject,
  textType = "input_text",
): unknown {
  if (!Array.isArray(content)) return content ?? "";
  return content.map((given: unknown) => {
    if (typeof given !== "object" || given === null) return given;
    const part = given as JsonObject;
    return readFrom(part, part.type === "text" ? { ...part, type: textType } : readPart(part));
  });
}

/** Rules move parts and add texts, and both APIs write a text alike. */
export const writeParts = (parts: readonly JsonObject[]): JsonObject[] =>
  parts.map((part) =>
    writeBack(part, (native) => patch(native, { type: "text", text: part.text })),
  );
