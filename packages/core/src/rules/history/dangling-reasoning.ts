import { editObjects, isObject } from "../../json/values.js";
import { authorOf } from "../../protocol/item-types.js";
import { editingInput, type RequestRule } from "../request-rule.js";

export const danglingReasoning: RequestRule = {
  id: "dangling-reasoning",
  summary: "Remove a reasoning item that lost the item after it.",
  rewrite: editingInput((input, { report, wasRefused }) => {
    // From the end, since the item after a run of reasoning items decides for them all.
    const isFollowed = input.map(() => false);
    for (let at = input.length - 1; at >= 0; at--) {
      const next = input[at + 1];
      if (!isObject(next)) continue;
      if (next.type === "reasoning") isFollowed[at] = isFollowed[at + 1] ?? false;
      else isFollowed[at] = authorOf(next) !== "client";
    }
    return editObjects(input, (item, at) => {
      if (item.type !== "reasoning") return item;
      // The items of hosted agents interleave, so the next one may be another agent's.
      if ((isFollowed[at] || item.agent) && !wasRefused(item.id)) return item;
      report({ problem: "A reasoning item lost the item after it", remedy: "it was removed" });
      return [];
    });
  }),
};
