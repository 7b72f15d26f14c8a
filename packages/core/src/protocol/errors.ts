import { parseJson } from "../json/lossless.js";
import { asObject, asText, isObject, type JsonObject } from "../json/values.js";

/** A backend's error, out of whatever a gateway wrapped it in. */
export interface BackendError {
  /** The backend's words. Those of a gateway come first. */
  readonly message: string;
  readonly code: string | undefined;
  readonly type: string | undefined;
  /** The parts of the request that it names. A validator lists several. */
  readonly params: readonly string[];
}

/** No real gateway wraps an error deeper. */
const MAX_DEPTH = 4;
const MAX_LISTED = 32;

/** Reads the body of an error, an `error` event, or a failed response. */
export function readError(body: unknown, depth = 0): BackendError | undefined {
  if (typeof body === "string") return readText(body, depth);
  if (Array.isArray(body)) return depth < MAX_DEPTH ? readList(body, depth + 1) : undefined;
  if (!isObject(body) || depth > MAX_DEPTH) return undefined;
  const own = asObject(body.error) ?? body;
  const words = [own.message, own.error, own.detail, own.msg].find(Boolean);
  const outer = readError(words, depth + 1);
  const inner = readError(asObject(own.metadata)?.raw, depth + 1);
  if (!outer && !inner) return undefined;
  return {
    message: [outer?.message ?? [], inner?.message ?? []].flat().join(": "),
    code: inner?.code ?? outer?.code ?? asText(own.code),
    type: inner?.type ?? outer?.type ?? asText(own.type),
    params: [inner?.params, outer?.params, asText(own.param) ?? locationIn(own)].flatMap(
      (each) => each ?? [],
    ),
  };
}

function readList(list: readonly unknown[], depth: number): BackendError | undefined {
  const errors = list.slice(0, MAX_LISTED).flatMap((each) => readError(each, depth) ?? []);
  const message = [...new Set(errors.map((each) => each.message))].join("; ");
  return errors[0] && { ...errors[0], message, params: errors.flatMap(({ params }) => params) };
}

function readText(text: string, depth: number): BackendError | undefined {
  const start = text.indexOf("{");
  const wrapped = start < 0 ? undefined : parseJson(text.slice(start, text.lastIndexOf("}") + 1));
  const inner = asObject(wrapped) && readError(wrapped, depth + 1);
  if (inner) return { ...inner, message: text.slice(0, start) + inner.message };
  return text.trim() ? { message: text, code: undefined, type: undefined, params: [] } : undefined;
}

/** FastAPI gives the path as a list. */
function locationIn({ loc }: JsonObject): string | undefined {
  if (!Array.isArray(loc) || !loc.every(isStep)) return undefined;
  return loc.filter((step, at) => at > 0 || step !== "body").join(".");
}

/** To join any other value can throw. */
const isStep = (step: unknown): boolean => typeof step === "string" || typeof step === "number";
