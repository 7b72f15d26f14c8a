import { compact, entries, type Json, text } from "../json.js";
import { type OnLoss, UnsupportedRequestError } from "./losses.js";

/** The content of a message or an output, as the parts of a chat message. */
export function partsOf(content: unknown, onLoss: OnLoss): Json[] {
  if (typeof content === "string") return [{ type: "text", text: content }];
  return entries(content).flatMap((part): Json[] => {
    const encoded = encodePart(part);
    if (!encoded) onLoss({ kind: "part", name: text(part.type) });
    return encoded ? [{ ...encoded, ...markIn([part]) }] : [];
  });
}

function encodePart(part: Json): Json | undefined {
  const { type, image_url: url, detail, file_id, file_data, filename, input_audio } = part;
  const words = part.text ?? part.refusal;
  if (typeof words === "string") return { type: "text", text: words };
  if (type === "input_audio") return { type, input_audio };
  if (type === "input_image") {
    if (!url) {
      throw new UnsupportedRequestError("input_image.file_id", "Send the image as `image_url`.");
    }
    // Every backend that takes a `detail` knows these two, and `auto` is the default.
    const level = detail === "original" ? "high" : detail === "auto" ? undefined : detail;
    return { type: "image_url", image_url: compact({ url, detail: level }) };
  }
  if (type !== "input_file") return undefined;
  if (!file_id && !file_data) {
    throw new UnsupportedRequestError("input_file.file_url", "Send the file as `file_data`.");
  }
  return { type: "file", file: compact({ file_id, file_data, filename }) };
}

export const isText = ({ type }: Json): boolean => type === "text";

export const textOf = (parts: readonly Json[], joint = "\n"): string =>
  parts
    .filter(isText)
    .map((part) => text(part.text))
    .join(joint);

/** The last mark that asks for the prompt to be cached up to its part. */
export function markIn(parts: readonly Json[]): Json | undefined {
  const mark = parts.findLast((part) => part.cache_control)?.cache_control;
  return mark ? { cache_control: mark } : undefined;
}

/** A string where that will do, since many backends take no list. */
export function contentOf(parts: readonly Json[], joint?: string): string | readonly Json[] {
  if (!parts.every(isText)) return parts;
  const mark = markIn(parts);
  return mark ? [{ type: "text", text: textOf(parts, joint), ...mark }] : textOf(parts, joint);
}
