// One attempt: the plan for a set of needs, and the request that it gives.
import type { CarryState } from "./carry.js";
import { Findings } from "./findings.js";
import { asList, type JsonObject } from "./json/values.js";
import { dialectOfView } from "./native/registry.js";
import { nativeOf } from "./native/view.js";
import type { Needs } from "./needs/needs.js";
import type { Plan } from "./plan.js";
import { rewriteRequest, type RewrittenRequest } from "./request/rewrite-request.js";
import type { Rule } from "./rules/rule.js";
import { uncompress } from "./rules/turn-rules.js";
import { planFor, type Settings } from "./settings.js";
import { Catalog } from "./tools/catalog.js";
import { listDeclaredBy } from "./tools/declarations.js";

/** Stands for the code around the rules, should that throw on input that it was not made for. */
export const GUARD_ITSELF: Rule = { id: "guard", summary: "Reads the request." };

/** What all attempts of a turn start from. */
export interface Asked {
  readonly settings: Settings;
  /** The client's request, or its view. */
  readonly sent: JsonObject;
  readonly route: "create" | "input" | "websocket";
  readonly carry: CarryState | undefined;
  readonly cacheKey: string | undefined;
  readonly overflows?: number;
  readonly isCompressed?: boolean | undefined;
}

export interface Attempt extends RewrittenRequest {
  /** What the backend needs beyond its profiles. */
  readonly needs: readonly Needs[];
  readonly plan: Plan;
  readonly catalog: Catalog;
  readonly findings: Findings;
}

/** @param earlier The attempt that the backend refused. */
export function prepare(asked: Asked, needs: readonly Needs[], earlier?: Attempt): Attempt {
  const { settings, sent, route, carry, cacheKey, overflows } = asked;
  const plan = planFor(settings, sent.model, needs, dialectOfView(sent));
  const findings = new Findings(plan, earlier?.findings);
  const catalog = new Catalog();
  catalog.declare({ source: "tools", tools: asList(sent.tools) });
  for (const list of carry?.declarations ?? []) catalog.declare(list);
  for (const item of asList(sent.input)) {
    const list = listDeclaredBy(item);
    if (list) catalog.declare(list);
  }
  const context = { plan, carry, catalog, cacheKey, overflows, sideEffects: settings.sideEffects };
  const rewritten = findings.attempt(GUARD_ITSELF, () => rewriteRequest(sent, context, findings));
  const { request, body, problem } = rewritten ?? { request: sent, body: nativeOf(sent) };
  if (asked.isCompressed && body === nativeOf(sent) && plan.fixes(uncompress)) {
    const remedy = "it was sent uncompressed";
    findings.report(uncompress, {
      problem: "The backend cannot read a compressed request",
      remedy,
    });
  }
  return {
    needs,
    plan,
    catalog,
    findings,
    request,
    body,
    problem: (route === "create" ? undefined : plan.dialect.lacks[route]) ?? problem,
  };
}

/** Whether the client's own bytes will do for this attempt. */
export const isSentAsItCame = ({ sent, isCompressed }: Asked, { body, plan }: Attempt): boolean =>
  body === nativeOf(sent) && !(isCompressed && plan.fixes(uncompress));
