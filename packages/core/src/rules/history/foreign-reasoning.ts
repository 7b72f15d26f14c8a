import { asList, asText, editObjects, type JsonObject } from "../../json/values.js";
import { editingInput, type RequestRule } from "../request-rule.js";

/** Set once the backend has refused reasoning that has text. All such reasoning then goes. */
export const WITH_TEXT = "with text";
/** Set once it has refused reasoning with no encrypted content, which it did not store either. */
export const UNSEALED = "unsealed";

/** The end of the encrypted content tells items apart, and is cheaper to hash than all of it. */
export const keyOfReasoning = ({ id, encrypted_content }: JsonObject): unknown =>
  asText(encrypted_content)?.slice(-64) ?? asText(id) ?? "";

export const foreignReasoning: RequestRule = {
  id: "foreign-reasoning",
  summary: "Remove the reasoning that another backend wrote, once this one has refused it.",
  rewrite: editingInput((input, { report, wasRefused }) => {
    const [takesNoText, takesNoUnsealed] = [WITH_TEXT, UNSEALED].map(wasRefused);
    return editObjects(input, (item) => {
      if (item.type !== "reasoning") return item;
      const isForeign =
        (takesNoText && asList(item.content).length > 0) ||
        (takesNoUnsealed && !item.encrypted_content) ||
        wasRefused(keyOfReasoning(item));
      if (!isForeign) return item;
      report({
        problem: "The backend cannot read some of the earlier reasoning",
        remedy: "it was left out",
      });
      return [];
    });
  }),
};
