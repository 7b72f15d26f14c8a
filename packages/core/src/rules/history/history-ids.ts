import { digest } from "../../json/digest.js";
import { patch } from "../../json/lossless.js";
import { memoized } from "../../json/memoize.js";
import { asText, editObjects, isObject, type JsonObject } from "../../json/values.js";
import { pushAt } from "../../multimap.js";
import { isClientCall, itemIdPrefix } from "../../protocol/calls.js";
import { isReference, ITEM_TYPES, itemType } from "../../protocol/item-types.js";
import { callIdField, isOutput } from "../../protocol/outputs.js";
import { editingInput, type RequestRule } from "../request-rule.js";

const MAX_ID_LENGTH = 64;

/** Set once the backend has refused a reused `call_id`. Every reused one is then renamed. */
export const REUSED_IDS = "reused ids";

/** Set once the backend has refused an id that another backend made. All such ids then go. */
export const FOREIGN_IDS = "foreign ids";

/** The id prefixes of the calls that the client can run. */
const CALL_PREFIXES = new Set(
  [...ITEM_TYPES.values()].flatMap(({ payload, idPrefix }) => (payload && idPrefix) ?? []),
);

export const historyIds: RequestRule = {
  id: "history-ids",
  summary: "Shorten over-long ids, fill an empty `call_id`, and remove an id of the wrong kind.",
  rewrite: editingInput((input, { pairingOf, report, isPartial, wasRefused }) => {
    const mustBeUnique = wasRefused(REUSED_IDS);
    const mustBeOwn = wasRefused(FOREIGN_IDS);
    if (!mustBeUnique && !mustBeOwn && input.every((item) => memoized(hasSoundIds, item))) {
      return input;
    }
    const pairing = pairingOf(input);
    /** For each `call_id` as sent, the ids given to its calls. */
    const given = new Map<string, string[]>();

    const renamed = new Map<JsonObject | undefined, string>();

    function callIdFor(item: JsonObject, at: number): unknown {
      const sent = asText(item[callIdField(item)]) ?? "";
      const earlier = given.get(sent);
      if (isClientCall(item)) {
        const isUnusable = sent === "" || (mustBeUnique && earlier !== undefined);
        const id = isUnusable ? `call_${digest([item.name, at])}` : shortened(sent);
        pushAt(given, sent, id);
        renamed.set(item, id);
        return id;
      }
      // Calls with no id are answered in order.
      const answered =
        sent === "" ? isOutput(item) && earlier?.shift() : renamed.get(pairing.callOf.get(at));
      const isOnServer = isPartial && !earlier;
      return answered || (sent === "" || isOnServer ? item[callIdField(item)] : shortened(sent));
    }

    return editObjects(input, (item, at) => {
      if (isReference(item)) return item;
      const repaired = patch(item, {
        id: mustBeOwn && hasForeignId(item) ? undefined : itemIdFor(item),
        [callIdField(item)]: callIdFor(item, at),
      });
      if (repaired !== item) {
        report({
          problem: "An id in the history is in a refused form",
          remedy: "it was rewritten",
        });
      }
      return repaired;
    });
  }),
};

function hasSoundIds(item: unknown): boolean {
  if (!isObject(item)) return true;
  const callId = asText(item[callIdField(item)]);
  return (
    itemIdFor(item) === item.id && (callId ? shortened(callId) === callId : !isClientCall(item))
  );
}

const shortened = (id: string): string => (id.length > MAX_ID_LENGTH ? `call_${digest(id)}` : id);

function hasForeignId(item: JsonObject): boolean {
  const id = asText(item.id);
  if (!id || callIdField(item) === "id") return false;
  // Where the right prefix is unknown, the API takes an output with no id.
  const { idPrefix, isOutput: needsNone } = itemType(item.type ?? "message");
  return idPrefix ? !/^\w[\w-]*$/.test(id) || !id.startsWith(`${idPrefix}_`) : needsNone === true;
}

function itemIdFor(item: JsonObject): unknown {
  const id = asText(item.id);
  if (!id) return item.id;
  const prefix = /^([a-z]{1,8})_/.exec(id)?.[1] ?? "";
  // A call whose kind a rule changed still has the id prefix of its old kind.
  if (isClientCall(item) && CALL_PREFIXES.has(prefix) && prefix !== itemType(item.type).idPrefix) {
    return undefined;
  }
  if (id.length <= MAX_ID_LENGTH) return id;
  // Reasoning must have an id; for every other item none is safer than an invented one.
  return item.type === "reasoning" ? `${itemIdPrefix(item.type)}_${digest(id)}` : undefined;
}
