import { patch } from "../../json/lossless.js";
import { asList, asObject, asText, type JsonObject, objectsIn } from "../../json/values.js";
import { isNamedCall } from "../../protocol/calls.js";
import { identityOfDeclaration, labelOf, type ToolIdentity } from "../../protocol/identity.js";
import type { Catalog } from "../../tools/catalog.js";
import type { RequestRule } from "../request-rule.js";

/** The order in which tools are kept. The first rank is never left out. */
const RANK = { own: 0, inUse: 1, grouped: 2, mcp: 3 };

export const maxTools: RequestRule = {
  id: "max-tools",
  summary: "Leave out the last MCP and grouped tools, where there are more than the backend takes.",
  rewrite(request, { plan: { maxTools: limit = Infinity }, catalog, report }) {
    if (asList(request.tools).length <= limit) return request;
    const tools = ranked(request, catalog);
    const byRank = tools.toSorted((a, b) => a.rank - b.rank);
    const problem = `The backend takes at most ${limit} tools`;
    if (byRank[limit]?.rank === RANK.own) {
      report({ problem: `${problem}, and the agent has more of its own` });
      return request;
    }
    const kept = new Set(byRank.slice(0, limit));
    const keptGroups = new Set([...kept].map(({ identity }) => identity.namespace));
    for (const { identity } of byRank.slice(limit)) {
      const { namespace } = identity;
      if (namespace === "" || keptGroups.has(namespace)) {
        report({ problem, remedy: "this one was left out" }, labelOf(identity));
      } else report({ problem, remedy: "this group was left out" }, namespace);
    }
    return patch(request, { tools: tools.flatMap((tool) => (kept.has(tool) ? tool.sent : [])) });
  },
};

interface Ranked {
  readonly sent: JsonObject;
  /** As the client declared it. */
  readonly identity: ToolIdentity;
  readonly rank: number;
}

function ranked(request: JsonObject, catalog: Catalog): Ranked[] {
  // A group that was not flattened counts as one tool, under its own name.
  const namesIn = (uses: readonly JsonObject[]): Set<unknown> =>
    new Set(uses.map(({ namespace, name }) => asText(namespace) ?? name));
  const choice = asObject(request.tool_choice) ?? {};
  const chosen = namesIn([choice, ...objectsIn(choice.tools)]);
  const called = namesIn(objectsIn(request.input).filter(isNamedCall));

  function rankOf(sent: JsonObject, identity: ToolIdentity): number {
    const isMcp = (asText(sent.name) ?? "").startsWith("mcp__");
    const isGrouped = identity.namespace !== "" || sent.type === "namespace";
    if (chosen.has(sent.name) || sent.name === "functions") return RANK.own;
    const wasFound = catalog.find(identity)?.source === "tool_search_output";
    if (!isMcp && !isGrouped && !wasFound) return RANK.own;
    if (wasFound || called.has(sent.name)) return RANK.inUse;
    return isMcp ? RANK.mcp : RANK.grouped;
  }

  return objectsIn(request.tools).map((sent) => {
    const own = identityOfDeclaration(sent, undefined);
    const identity = catalog.behindAlias(own) ?? own;
    return { sent, identity, rank: rankOf(sent, identity) };
  });
}
