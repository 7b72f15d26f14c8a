import { patch, removalOf } from "../../json/lossless.js";
import { editObjects } from "../../json/values.js";
import { editingInput, type RequestRule } from "../request-rule.js";

export const reasoningNulls: RequestRule = {
  id: "reasoning-nulls",
  summary: "Remove the `null` members of a reasoning item.",
  isRoutine: true,
  rewrite: editingInput((input, { report }) =>
    editObjects(input, (item) => {
      if (item.type !== "reasoning") return item;
      const nulls = Object.keys(item).filter((key) => item[key] === null);
      if (nulls.length === 0) return item;
      report({ problem: "A reasoning item has `null` members", remedy: "they were removed" });
      return patch(item, { ...removalOf(nulls), summary: item.summary ?? [] });
    }),
  ),
};
