import { patch } from "../../json/lossless.js";
import { editObjects } from "../../json/values.js";
import { editingInput, type RequestRule } from "../request-rule.js";

export const reasoningEncrypted: RequestRule = {
  id: "reasoning-encrypted",
  summary: "Remove the encrypted content of a reasoning item, for a backend that cannot read it.",
  isRoutine: true,
  rewrite: editingInput((input, { report }) =>
    editObjects(input, (item) => {
      if (item.type !== "reasoning" || !item.encrypted_content) return item;
      report({ problem: "The backend cannot read encrypted reasoning", remedy: "it was removed" });
      return patch(item, { encrypted_content: undefined });
    }),
  ),
};
