// Single jobs of the guard, for callers who want just one.
import { createGuard } from "./guard.js";
import type { GuardOptions } from "./options.js";
import { dedupe } from "./rules/calls/dedupe.js";
import {
  BUILT_IN_RULES,
  DEFAULT_RULES,
  HISTORY_RULES,
  itemRulesWith,
  MANDATORY_RULES,
  STREAM_RULES,
} from "./rules/registry.js";
import type { Finding, Rule, RuleMode } from "./rules/rule.js";

const turnOff = (rules: readonly Rule[]): Record<string, RuleMode> =>
  Object.fromEntries(
    rules.filter((rule) => !MANDATORY_RULES.includes(rule)).map(({ id }) => [id, "off"]),
  );

/**
 * Removes the side effects that a finished response repeats, and does nothing else. If you chain
 * from the response, use {@link createGuard}: the backend still expects the hidden calls' outputs.
 *
 * @example
 * const { response, findings } = dedupeCalls(await client.responses.create(params));
 */
export function dedupeCalls<Response>(
  response: Response,
  options: Pick<GuardOptions, "sideEffects" | "repeatable"> = {},
): { response: Response; findings: Finding[] } {
  const findings: Finding[] = [];
  const rules = turnOff(BUILT_IN_RULES.filter((rule) => rule !== dedupe));
  const reply = createGuard({ ...options, rules }).reopen({
    onFinding: (each) => findings.push(each),
  });
  return { response: reply.respond(response), findings };
}

/**
 * Rewrites a request's tools for a backend, with its history and `tool_choice`, and gives the way
 * back for the calls of its response. It repairs and hides nothing.
 *
 * @example
 * const { request, restoreCalls } = rewriteTools(params, { profile: "ollama" });
 * const response = restoreCalls(await client.responses.create(request));
 */
export function rewriteTools<Request extends object>(
  request: Request,
  options: Pick<GuardOptions, "profile" | "profiles"> = {},
): {
  request: Request;
  findings: Finding[];
  restoreCalls: <Response>(response: Response) => Response;
} {
  const findings: Finding[] = [];
  const guard = createGuard({
    ...options,
    rules: turnOff([...DEFAULT_RULES, ...HISTORY_RULES, ...STREAM_RULES, ...itemRulesWith([])]),
  });
  return {
    request: guard.open(request, { onFinding: (each) => findings.push(each) }).request,
    findings,
    restoreCalls: (response) => guard.open(request).reply.respond(response),
  };
}
