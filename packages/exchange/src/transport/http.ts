import { parseJson, printJson } from "@callward/core";
import { type JsonObject, offersActingTool } from "@callward/core/internal";
import type { ExchangeContext } from "../context.js";
import { parseRequest } from "../json.js";
import { DEFAULT_LIMITS } from "../limits.js";
import { Turn } from "../pipeline.js";
import type { AnswerHead, Outgoing } from "../retry.js";
import { ChainStore } from "../state/chains.js";
import { Records } from "../state/records.js";
import type { Route } from "../turn-record.js";
import { type BodyFilter, createBodyFilter, replacingFilter } from "./body-filter.js";
import { asApiError, decodingChat } from "./chat-filter.js";

/**
 * Tells what a request is by the end of its path. Gives `undefined` for one to pass on as it is.
 *
 * @param path Without the query.
 */
export function routeOf(method: string, path: string): Route | undefined {
  const [match, id, action] = /\/responses(?:\/([^/]+)(\/cancel)?)?\/?$/.exec(path) ?? [];
  if (match === undefined) return undefined;
  if (id === undefined) return method === "POST" ? { kind: "create" } : undefined;
  if (method === (action ? "POST" : "GET")) return { kind: "read", responseId: id };
  return method === "POST" && (id === "compact" || id === "input_tokens")
    ? { kind: "input" }
    : undefined;
}

/** The URL or path of `/chat/completions` beside this one of `/responses`, with the same query. */
export const chatTarget = (target: string): string =>
  target.replace(/^([^?#]*)\/responses\/?(?=[?#]|$)/, "$1/chat/completions");

/** What a transport needs to know of an attempt besides its body. */
export interface SendOptions {
  /** If `chat`, the body is for {@link chatTarget} of the request's URL. */
  readonly dialect?: "chat" | undefined;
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
  /** Gives the text of a refusal, in a way that leaves the answer fit to be passed on. */
  readRefusal(answer: Answer): Promise<string>;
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

/** The statuses under which backends refuse something in the request itself. */
const REFUSALS = new Set([400, 404, 405, 413, 422, 500, 501]);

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
  const turn = new Turn(request.route, "http", context, chains);

  let sent: JsonObject | undefined;
  let isChat = false;
  let isRewrapped = false;
  let refusal: unknown;

  function send({ edited, dialect }: Outgoing): Promise<Answer> {
    isChat = dialect === "chat";
    return request.send(edited, { dialect, isRepeatable });
  }

  function isRepeatable(): boolean {
    return !sent || !(sent.background || sent.conversation || offersActingTool(sent));
  }

  async function headOf(answer: Answer): Promise<AnswerHead> {
    const { status } = answer;
    isRewrapped = false;
    if (status < 400) return { status };
    const text = await request.readRefusal(answer);
    const body = refusalIn(text, limits.depth);
    refusal = (isChat && asApiError(body)) || body;
    isRewrapped = refusal !== body;
    return REFUSALS.has(status) || isChat ? { status, error: refusal } : { status, denial: body };
  }

  const parse = (): JsonObject | undefined => (sent = parseRequest(request.body, context, limits));
  const { answer, reply, isResponse, error } = await turn.send(parse, request.body?.length ?? 0, {
    send,
    headOf,
  });
  if (isResponse) {
    if (isChat) return { answer, ...decodingChat(reply, turn, sent ?? {}, limits) };
    return { answer, filter: createBodyFilter(reply, turn, limits) };
  }
  if (!error && !isRewrapped) return { answer, filter: undefined };
  const filter = replacingFilter(printJson(error ?? refusal));
  return { answer, filter, status: error ? 400 : answer.status, contentType: "application/json" };
}

/** JSON that is too deep to print again counts as text, which goes to the client as it came. */
function refusalIn(text: string, maxDepth: number): unknown {
  try {
    return parseJson(text, { maxDepth }) ?? text;
  } catch {
    return text;
  }
}
