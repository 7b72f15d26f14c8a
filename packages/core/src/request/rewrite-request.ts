import { chainOf } from "../carry.js";
import type { Findings } from "../findings.js";
import { asList, type JsonObject, objectsIn } from "../json/values.js";
import type { RequestProblem } from "../problem.js";
import { isReference } from "../protocol/item-types.js";
import { pairCalls, type Pairing } from "../protocol/pairing.js";
import { DIALECT_RULES, HISTORY_RULES, MESSAGE_RULES, REQUEST_RULES } from "../rules/registry.js";
import type { RequestContext, RequestRule } from "../rules/request-rule.js";
import { chatDialect } from "../rules/turn-rules.js";
import { lostRequirement } from "./requirements.js";
import { rewriteDeclarations } from "./rewrite-declarations.js";

/** Each group can change which items the next one finds to be calls, outputs and messages. */
const RULES = [...REQUEST_RULES, ...HISTORY_RULES, ...MESSAGE_RULES];

/** A request with the rules applied. Nothing is to be sent if there is a `problem`. */
export interface RewrittenRequest {
  /** In the Responses form. */
  readonly request: JsonObject;
  /** In the backend's dialect. */
  readonly body: JsonObject;
  readonly problem?: RequestProblem | undefined;
}

type Context = Omit<RequestContext, "report" | "reject" | "wasRefused" | "pairingOf">;

export function rewriteRequest(
  sent: JsonObject,
  known: Omit<Context, "document" | "isPartial">,
  findings: Findings,
): RewrittenRequest {
  const { dialect } = known.plan;
  const isPartial = chainOf(sent) !== undefined || refersToStoredItem(asList(sent.input));
  const context = { ...known, document: sent, isPartial };
  const declared = rewriteDeclarations(sent, context, findings);
  const { request, problem = lostRequirement(sent, request) } = applyRules(
    RULES,
    declared,
    context,
    findings,
  );
  if (problem) return { request, body: request, problem };
  const encoded = dialect.encode(request, (loss) => findings.report(chatDialect, loss));
  const body = applyRules(DIALECT_RULES, encoded.body, context, findings).request;
  return { ...encoded, request: encoded.body === request ? body : request, body };
}

export function applyRules(
  rules: readonly RequestRule[],
  request: JsonObject,
  context: Context,
  findings: Findings,
): Omit<RewrittenRequest, "body"> {
  const { plan } = context;
  let current = request;
  let problem: RequestProblem | undefined;
  let paired: [input: readonly unknown[], Pairing] | undefined;
  const pairingOf = (input: readonly unknown[]): Pairing =>
    (paired = paired?.[0] === input ? paired : [input, pairCalls(input)])[1];
  for (const rule of plan.active(rules)) {
    if (rule.dialects && !rule.dialects.includes(plan.dialect.name)) continue;
    const fixes = plan.fixes(rule);
    const own: RequestContext = {
      ...context,
      pairingOf,
      report: (explanation, tool) => findings.report(rule, explanation, tool),
      reject: (found) => void (problem ??= fixes ? found : undefined),
      wasRefused: (target) => plan.wasRefused(rule, target),
    };
    const next = findings.attempt(rule, () => rule.rewrite(current, own));
    if (next && fixes) current = next;
  }
  return { request: current, problem };
}

function refersToStoredItem(input: readonly unknown[]): boolean {
  const items = objectsIn(input);
  if (!items.some(isReference)) return false;
  const present = new Set(items.filter((item) => !isReference(item)).map(({ id }) => id));
  return items.some((item) => isReference(item) && (!item.id || !present.has(item.id)));
}
