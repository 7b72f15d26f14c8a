import { parseJson, printJson } from "@callward/core";
import {
  offersActingTool,
  OVERFLOW_CODE,
  textHoldsMoreThan,
  viewOf,
} from "@callward/core/internal";
import type { ExchangeContext } from "../context.js";
import { DEFAULT_LIMITS, type Limits } from "../limits.js";
import { codeIn } from "../outcome.js";
import { Pipeline } from "../pipeline.js";
import { RequestBody, textOf } from "../request-body.js";
import { ChainStore } from "../state/chains.js";
import { Records } from "../state/records.js";
import { apiOf, type Route } from "../turn-record.js";
import { type BodyFilter, createBodyFilter, replacingFilter } from "./body-filter.js";
import { Opening } from "./opening.js";

/** Many services have a `/messages`, so only one straight under the base URL or a version counts. */
const NATIVE_PATHS = [
  ["chat", /\/chat\/completions\/?$/],
  ["messages", /(^|\/v\d\w*)\/messages\/?$/],
] as const;

/**
 * Tells what a request is by the end of its path. Gives `undefined` for one to pass on as it is.
 *
 * @param path Without the query.
 */
export function routeOf(method: string, path: string): Route | undefined {
  const [match, id, action] = /\/responses(?:\/([^/]+)(\/cancel)?)?\/?$/.exec(path) ?? [];
  if (match === undefined) {
    const api = method === "POST" && NATIVE_PATHS.find(([, end]) => end.test(path))?.[0];
    return api ? { kind: "create", api } : undefined;
  }
  if (id === undefined) return method === "POST" ? { kind: "create" } : undefined;
  if (method === (action ? "POST" : "GET")) return { kind: "read", responseId: id };
  return method === "POST" && (id === "compact" || id === "input_tokens")
    ? { kind: "input" }
    : undefined;
}

/** The client's URL or path, changed to go to {@link SendOptions.path}. The query stays. */
export const targetFor = (target: string, path: string | undefined): string =>
  path === undefined || path === "/responses"
    ? target
    : target.replace(/^([^?#]*)\/responses\/?(?=[?#]|$)/, `$1${path}`);

/** What a transport needs to know of an attempt besides its body. */
export interface SendOptions {
  /** For a request that makes a response: where it goes under the base URL, such as `/chat/completions`. */
  readonly path: string | undefined;
  /** Whether it would do no harm if the backend got this request twice. */
  isRepeatable(): boolean;
}

/** How one HTTP request reaches the upstream. `Answer` is the transport's own kind of response. */
export interface HttpRequest<Answer extends { readonly status: number }> {
  readonly route: Route;
  /** The request's body, decompressed. */
  readonly body: Uint8Array | undefined;
  /** Sends the request: with this JSON text as its body, or else with its original bytes. */
  send(edited: string | undefined, options: SendOptions): Promise<Answer>;
  /** The same for the pieces that a `codecFor` printed. Without this, they are joined into a text. */
  sendBytes?(edited: readonly Uint8Array[], options: SendOptions): Promise<Answer>;
  /** Gives the text of a refusal, in a way that leaves the answer fit to be passed on. */
  readRefusal(answer: Answer): Promise<string>;
  /** Reads a header of an answer, by its lower-case name. */
  headerOf?(answer: Answer, name: string): string | undefined;
  /**
   * Shows `look` the decoded chunks at the start of a response, until it gives false, the body ends
   * or `ms` have passed. The answer must stay fit to be passed on whole. Without this, a response
   * that fails before any output is not sent again.
   */
  peek?(answer: Answer, look: (chunk: Uint8Array) => boolean, ms: number): Promise<void>;
  /** Closes an answer that will not be passed on. */
  discard?(answer: Answer): void;
}

/** The upstream's answer, and the filter that its body must go through, if any. */
export interface HttpResult<Answer> {
  readonly answer: Answer;
  readonly filter: BodyFilter | undefined;
  /** The status to answer with, where that is not the answer's own. */
  readonly status?: number;
  /** Likewise for `content-type`. */
  readonly contentType?: string;
}

/**
 * Runs one guarded HTTP turn: loads its state, applies the request rules, sends it, and sends
 * it again for as long as the upstream refuses it for a fault that a rule can repair.
 *
 * @throws `RequestError` if the request is past a limit, or cannot be served. Nothing has been sent.
 */
export async function guardHttp<Answer extends { readonly status: number }>(
  request: HttpRequest<Answer>,
  context: ExchangeContext,
): Promise<HttpResult<Answer>> {
  const limits = { ...DEFAULT_LIMITS, ...context.limits };
  const chains = new ChainStore(new Records(context), "request");
  const pipeline = new Pipeline(request.route, "http", context, chains);

  const body = new RequestBody(request.body, context, limits);
  function isRepeatable(): boolean {
    const sent = body.json && viewOf(body.json, apiOf(request.route));
    return !sent || !(sent.background || sent.conversation || offersActingTool(sent));
  }

  const { answer, reply, native, decoder, isResponse, error } = await pipeline.send<Answer>(body, {
    send(edited, path) {
      const options = { path: request.route.kind === "create" ? path : undefined, isRepeatable };
      if (typeof edited === "object" && request.sendBytes) {
        return request.sendBytes(edited, options);
      }
      return request.send(edited && textOf(edited), options);
    },
    async headOf(each, { holdMs, awaitsCompaction }) {
      const { status } = each;
      const hasRetryAfter = request.headerOf?.(each, "retry-after") !== undefined;
      if (status >= 400) {
        return {
          status,
          hasRetryAfter,
          error: refusalIn(await request.readRefusal(each), limits),
        };
      }
      const opening = new Opening(limits, awaitsCompaction);
      if (status === 200 && holdMs > 0) await request.peek?.(each, opening.look, holdMs);
      return { status, hasRetryAfter, error: opening.failure };
    },
    discard: (each) => request.discard?.(each),
    isCompressed: (context.header("content-encoding") ?? "identity") !== "identity",
  });
  if (isResponse) {
    const isStream = body.json?.stream === true;
    const filter = createBodyFilter(
      { reply, native, pipeline, limits },
      decoder && { decoder, isStream },
    );
    // A decoded answer goes in the form that the client asked for, whichever the backend chose.
    const contentType = isStream ? "text/event-stream" : "application/json";
    return { answer, filter, ...(decoder && { contentType }) };
  }
  if (!error) return { answer, filter: undefined };
  // Codex would retry a full context under any other status.
  const status = codeIn(error) === OVERFLOW_CODE ? 400 : answer.status;
  return {
    answer,
    filter: replacingFilter(printJson(error)),
    status,
    contentType: "application/json",
  };
}

/** JSON that is past a limit counts as text, which goes to the client as it came. */
function refusalIn(text: string, { depth, values }: Limits): unknown {
  try {
    return textHoldsMoreThan(values, text) ? text : (parseJson(text, { maxDepth: depth }) ?? text);
  } catch {
    return text;
  }
}
