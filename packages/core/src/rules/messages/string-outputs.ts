import { patch } from "../../json/lossless.js";
import { editObjects } from "../../json/values.js";
import { isPlainText } from "../../protocol/messages.js";
import { isOutput, textIn } from "../../protocol/outputs.js";
import { editingInput, type RequestRule } from "../request-rule.js";

export const stringOutputs: RequestRule = {
  id: "string-outputs",
  summary: "Write a tool's output that is a list of texts as one string.",
  isRoutine: true,
  rewrite: editingInput((input, { report }) =>
    editObjects(input, (item) => {
      const { type, output } = item;
      // A shell's output is a list by definition, even an empty one.
      const isList = isOutput(item) && Array.isArray(output) && type !== "shell_call_output";
      if (!isList || !output.every(isPlainText)) return item;
      report({ problem: "A tool's output is a list", remedy: "its texts were joined" });
      return patch(item, { output: textIn(output) });
    }),
  ),
};
