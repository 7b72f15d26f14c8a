// The two ways in which a probe reaches the backend.
import type { Finding, Guard, Switches } from "@callward/core";
import { createMemoryStore, guardHttp, type ModelFacts, type TurnRecord } from "@callward/exchange";
import { nativeRequest } from "@callward/fixtures";
import { decode } from "../lenient.js";
import { type Ask, readAnswer } from "./answer.js";
import { type Client, CODEX } from "./clients.js";
import type { Request } from "./requests.js";
import type { Wire } from "./wire.js";

export const bodyOf = (model: string, request: Request, { api }: Client): string =>
  JSON.stringify({ model, ...(api === "responses" ? request : nativeRequest(api, request)) });

export const direct =
  (wire: Wire, model: string, client: Client): Ask =>
  async (request) =>
    readAnswer(await wire.send(client.path, bodyOf(model, request, client)), client.api);

export interface GuardedRoute {
  readonly ask: Ask;
  /** What refusals have taught so far. One may be listed many times. */
  readonly lessons: readonly Switches[];
}

/** Through the pipeline that the proxy runs, with a store of its own that starts empty. */
export function guarded(
  wire: Wire,
  model: string,
  guard: Guard,
  {
    switches,
    contextSize,
  }: { readonly switches: Switches; readonly contextSize?: number | undefined },
  client: Client = CODEX,
): GuardedRoute {
  const { api } = client;
  const lessons: Switches[] = [];
  const models: ModelFacts = {
    switchesFor: () => Promise.resolve(switches),
    contextSizeOf: () => Promise.resolve(contextSize),
  };
  const context = {
    guard,
    models,
    store: createMemoryStore(),
    scope: "doctor",
    header: () => undefined,
    readStored: () => Promise.resolve(undefined),
    onTurn: (turn: TurnRecord) => void lessons.push(...turn.lessons),
  };

  const ask: Ask = async (request) => {
    const body = bodyOf(model, request, client);
    const findings: Finding[] = [];
    let isTranslated = false;
    const { answer, filter, status } = await guardHttp(
      {
        route: { kind: "create", ...(api !== "responses" && { api }) },
        body: Buffer.from(body),
        send(edited, { path = client.path }) {
          isTranslated = path !== client.path;
          return wire.send(path, edited ?? body);
        },
        readRefusal: (refusal) => Promise.resolve(decode(refusal.body)),
      },
      { ...context, onFinding: (finding) => findings.push(finding) },
    );
    const chunks = filter
      ? [await filter.push(answer.body), await filter.end(undefined, { isClean: answer.isWhole })]
      : [answer.body];
    const raw = { ...answer, status: status ?? answer.status, body: Buffer.concat(chunks) };
    return { ...readAnswer(raw, api, findings), isTranslated };
  };
  return { ask, lessons };
}
