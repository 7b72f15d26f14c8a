import { patch } from "../../json/lossless.js";
import { editObjects, type JsonObject } from "../../json/values.js";
import { textPart } from "../../protocol/outputs.js";
import { editingInput, type RequestRule } from "../request-rule.js";

const NOTE = "[An image was here. This model cannot see images.]";

export const imageNotes: RequestRule = {
  id: "image-notes",
  summary: "Put a note in the place of each image, for a model with no vision.",
  rewrite: editingInput((input, { report }) => {
    function asNote(part: JsonObject): JsonObject {
      if (part.type !== "input_image") return part;
      report({
        problem: "The model cannot see images",
        remedy: "it got a note in the place of each",
      });
      return textPart(NOTE);
    }
    const edit = (parts: unknown): unknown =>
      Array.isArray(parts) ? editObjects(parts, asNote) : parts;
    return editObjects(input, (item) =>
      patch(item, { content: edit(item.content), output: edit(item.output) }),
    );
  }),
};
