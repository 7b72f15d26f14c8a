import { patch } from "../../json/lossless.js";
import { asObject, editObjects } from "../../json/values.js";
import { isOutput, textPart, userMessage } from "../../protocol/outputs.js";
import { editingInput, type RequestRule } from "../request-rule.js";

const ATTACHMENTS = new Map<unknown, string>([
  ["input_image", "image"],
  ["input_file", "file"],
]);

export const outputImages: RequestRule = {
  id: "output-images",
  summary: "Move the images and files in tools' outputs to a user message after the last output.",
  isRoutine: true,
  rewrite: editingInput((input, { report }) => {
    let moved: unknown[] = [];
    return editObjects(input, (item, at) => {
      if (!isOutput(item)) return item;
      const output = Array.isArray(item.output)
        ? editObjects(item.output, (part) => {
            const noun = ATTACHMENTS.get(part.type);
            if (!noun) return part;
            moved.push(part);
            return textPart(`[The ${noun} is attachment ${moved.length} of the next message.]`);
          })
        : item.output;
      const edited = patch(item, { output });
      if (moved.length === 0 || isOutput(asObject(input[at + 1]) ?? {})) return edited;
      report({
        problem: "The backend takes no image or file in a tool's output",
        remedy: "it went in a user message after the last output",
      });
      const message = userMessage([textPart("Attachments from the outputs above:"), ...moved]);
      moved = [];
      return [edited, message];
    });
  }),
};
