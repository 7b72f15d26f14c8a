import { parseEmbedded } from "../json/lossless.js";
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
const MAX_DEPTH = 8;
const MAX_LISTED = 32;

/** Reads the body of an error, an `error` event, or a failed response. */
export function readError(body: unknown, depth = 0): BackendError | undefined {
  if (typeof body === "string") return readText(body, depth);
  if (Array.isArray(body)) return depth < MAX_DEPTH ? readList(body, depth + 1) : undefined;
  if (!isObject(body) || depth > MAX_DEPTH) return undefined;
  const own = asObject(body.error) ?? body;
  const param = asText(own.param);
  const prose = param?.includes(" ") ? param : undefined;
  const layers = [
    [own.message, own.error, own.detail, own.msg, asObject(own.base_resp)?.status_msg].find(
      Boolean,
    ),
    prose,
    asObject(own.metadata ?? body.metadata)?.raw,
    // A validator's own list. Under a path, it holds a complaint for each branch of a union.
    own.path ? undefined : (own.issues ?? own.errors ?? own.details ?? body.issues ?? body.errors),
  ].flatMap((layer) => readError(layer, depth + 1) ?? []);
  if (layers.length === 0) return undefined;
  const inward = layers.toReversed();
  return {
    message: [...new Set(layers.map(({ message }) => message))].join(": "),
    code: inward.find(({ code }) => code)?.code ?? asText(own.code),
    type: inward.find(({ type }) => type)?.type ?? asText(own.type),
    params: [
      ...inward.flatMap(({ params }) => params),
      (prose ? [] : param) ?? locationIn(own) ?? [],
    ].flat(),
  };
}

function readList(list: readonly unknown[], depth: number): BackendError | undefined {
  const errors = list.slice(0, MAX_LISTED).flatMap((each) => readError(each, depth) ?? []);
  const message = [...new Set(errors.map((each) => each.message))].join("; ");
  return errors[0] && { ...errors[0], message, params: errors.flatMap(({ params }) => params) };
}

function readText(text: string, depth: number): BackendError | undefined {
  const { index: start = 0, 0: opening } = /\[\s*\{|\{/.exec(text) ?? {};
  const end = text.lastIndexOf(opening === "{" ? "}" : "]") + 1;
  const inner = opening && readError(parseEmbedded(text.slice(start, end)), depth + 1);
  // A refusal may come framed as an event.
  const before = text.slice(0, start).replace(/^(event:.*\s+)?data:\s*/, "");
  if (inner) return { ...inner, message: before + inner.message };
  return text.trim() ? { message: text, code: undefined, type: undefined, params: [] } : undefined;
}

/** Pydantic and Zod give the path as a list. */
function locationIn({ loc, path }: JsonObject): string | undefined {
  const steps = loc ?? path;
  if (!Array.isArray(steps) || !steps.every(isStep)) return undefined;
  return steps.filter((step, at) => at > 0 || step !== "body").join(".");
}

/** To join any other value can throw. */
const isStep = (step: unknown): boolean => typeof step === "string" || typeof step === "number";
