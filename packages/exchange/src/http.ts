import { parseJson } from "@callward/core";
import { type BodyFilter, createBodyFilter } from "./body-filter.js";
import type { ExchangeContext } from "./context.js";
import { asFields, decoder, parseObject } from "./json.js";
import { DEFAULT_LIMITS } from "./limits.js";
import { Links } from "./links.js";
import { mayBeRefusal, refusalIn } from "./recovery.js";
import { reread } from "./reread.js";
import { State } from "./state.js";
import { Turn } from "./turn.js";

/** A request that the guard has work on. */
export type Route =
  /** Makes a response. */
  | { readonly kind: "create" }
  /** Takes the same input, but makes no response: compaction and token counts. */
  | { readonly kind: "input" }
  /** Shows a response again. */
  | { readonly kind: "read"; readonly responseId: string };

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

/** How one HTTP request reaches the upstream. `Answer` is the transport's own kind of response. */
export interface HttpRequest<Answer extends { readonly status: number }> {
  readonly route: Route;
  /** The request's body, decompressed. */
  readonly body: Uint8Array | undefined;
  /** Sends the request: with this JSON text as its body, or else with its original bytes. */
  send(edited: string | undefined): Promise<Answer>;
  /** Gives the text of a refusal, in a way that leaves the answer fit to be passed on. */
  readRefusal(answer: Answer): Promise<string>;
}

/** The upstream's answer, and the filter that its body must go through, if any. */
export interface HttpResult<Answer> {
  readonly answer: Answer;
  readonly filter: BodyFilter | undefined;
}

/**
 * Runs one guarded HTTP exchange: loads its state, applies the request rules, sends it, and sends
 * it once more if the upstream refuses it for a fault that can be mended.
 *
 * @throws {@link LimitError} if the request is past a limit. Nothing has been sent.
 */
export async function guardHttp<Answer extends { readonly status: number }>(
  request: HttpRequest<Answer>,
  context: ExchangeContext,
): Promise<HttpResult<Answer>> {
  const { route, body } = request;
  const limits = { ...DEFAULT_LIMITS, ...context.limits };
  const state = new State(context);
  const succeeded = ({ status }: Answer): boolean => status >= 200 && status < 300;

  if (route.kind === "read") {
    const [watched, answer] = await Promise.all([
      reread(route.responseId, context, state),
      request.send(undefined),
    ]);
    return { answer, filter: succeeded(answer) ? createBodyFilter(watched, limits) : undefined };
  }

  const sent = parseObject(decoder.decode(body), limits);
  const turn = await Turn.begin(
    sent ?? {},
    context,
    state,
    new Links(state, "request"),
    route.kind,
  );
  let answer = await request.send(sent && turn.editedRequest());
  if (sent && mayBeRefusal(answer.status)) {
    const refusal = refusalIn(
      answer.status,
      asFields(parseJson(await request.readRefusal(answer))),
    );
    const mended = refusal && (await turn.repair(refusal));
    if (mended) answer = await request.send(mended);
  }
  if (route.kind === "input" || !succeeded(answer)) return { answer, filter: undefined };
  turn.accept();
  return { answer, filter: createBodyFilter(turn, limits) };
}
