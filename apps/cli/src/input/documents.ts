import { type JsonObject, objectsIn, scan } from "@callward/core/internal";
import { InputError, placeOf } from "./error.js";
import { parseObject } from "./json.js";
import { type Source, textOf } from "./source.js";

/** One JSON object of a file. */
export interface Document {
  readonly text: string;
  readonly value: JsonObject;
  /** Where it starts, counted from 1. */
  readonly line: number;
  /** The text between this object and the next. `undefined` for the last. */
  readonly gap: string | undefined;
  /** Makes an error that points at the start of this object. */
  readonly refuse: (reason: string) => InputError;
}

/** The JSON objects of a file, and the text around them. */
export interface Documents {
  readonly opening: string;
  readonly list: readonly [Document, ...Document[]];
  readonly closing: string;
  /** The separator to write after an object that was last in the file, or is new. */
  readonly gap: string;
}

/** Reads one object, a run of them (such as JSON Lines), or an array of them, in any layout. */
export function readDocuments(source: Source): Documents {
  const text = textOf(source);
  const blame = (index: number, reason: string): InputError =>
    new InputError(source.name, reason, placeOf(text, index, source.firstLine));

  // `\s` also matches a byte order mark.
  const opening = /^\s*(\[\s*)?/.exec(text)?.[0] ?? "";
  const isArray = opening.includes("[");
  const separator = isArray ? /\s*,\s*/y : /\s*/y;
  const list: Document[] = [];
  if (/^\]?\s*$/.test(text.slice(opening.length))) {
    throw new InputError(source.name, "the input is empty");
  }

  let line = (source.firstLine ?? 1) + lineBreaksIn(opening);
  for (let next = opening.length; ; ) {
    const start = next;
    if (text[start] !== "{") {
      throw blame(start, "expected a JSON object: a request, a response or an event");
    }
    const end = scan(text, (_, depth) => depth === 0, start) + 1 || text.length;
    const own = text.slice(start, end);
    const value = parseObject(own, (index, reason) => blame(start + index, reason));
    separator.lastIndex = end;
    const found = separator.exec(text)?.[0];
    const gap = !isArray && separator.lastIndex === text.length ? undefined : found;
    list.push({ text: own, value, line, gap, refuse: (reason) => blame(start, reason) });
    if (gap !== undefined) {
      next = end + gap.length;
      line += lineBreaksIn(own) + lineBreaksIn(gap);
      continue;
    }
    const closing = text.slice(end);
    if (isArray && closing.trim() !== "]") {
      throw blame(end, "invalid JSON: expected a comma, or the array's final ]");
    }
    const usualGap = list[0]?.gap ?? (isArray ? "," : "\n");
    return { opening, list: list as [Document], closing, gap: usualGap };
  }
}

const lineBreaksIn = (text: string): number => text.match(/\r\n?|\n/g)?.length ?? 0;

/** Rebuilds the file's text with `parts` as its objects, keeping the original separators. */
export function joinDocuments(
  { opening, closing, gap: usualGap }: Documents,
  parts: readonly { readonly text: string; readonly gap?: string | undefined }[],
): string {
  const body = parts.map(({ text, gap = usualGap }, at) =>
    at < parts.length - 1 ? text + gap : text,
  );
  return opening + body.join("") + closing;
}

/** The object of a file that must have exactly one. */
export function readDocument(source: Source): Document {
  const [first, second] = readDocuments(source).list;
  if (second) throw second.refuse("expected only one JSON object");
  return first;
}

const REQUEST_FIELDS = ["input", "messages", "tools", "model", "prompt", "previous_response_id"];

const isChunk = ({ choices }: JsonObject): boolean =>
  !objectsIn(choices).some(({ message }) => message);

/** What a document is, by its content. A `frame` is a request as a WebSocket client sends it. */
export function kindOf({ value, refuse }: Document): "request" | "response" | "frame" | "event" {
  if (value.type === "response.create") return "frame";
  if (value.type === "message" || ("choices" in value && !isChunk(value))) return "response";
  if (typeof value.type === "string" || "choices" in value) return "event";
  if (value.object === "response" || Array.isArray(value.output)) return "response";
  if (REQUEST_FIELDS.some((field) => field in value)) return "request";
  if ("error" in value) return "response";
  throw refuse(
    'expected a request ("input" or "messages"), a response ("output" or "choices") or an event ("type")',
  );
}

/** The one request in a file. */
export function readRequest(source: Source): JsonObject {
  const document = readDocument(source);
  const kind = kindOf(document);
  if (kind === "request" || kind === "frame") return document.value;
  throw document.refuse(`expected a request, but this is ${kind === "event" ? "an" : "a"} ${kind}`);
}
