import { patch } from "../../json/lossless.js";
import { asObject, editObjects, type JsonObject } from "../../json/values.js";
import { assistantMessage, partsOf, roleOf } from "../../protocol/messages.js";
import { isOutput } from "../../protocol/outputs.js";
import { editingInput, type RequestRule } from "../request-rule.js";

const problem = "The model's template needs user and assistant to take turns";

export const alternateRoles: RequestRule = {
  id: "alternate-roles",
  summary: "Join neighbouring messages of one role, and end each round of outputs with a reply.",
  isRoutine: true,
  rewrite: editingInput((input, { report }) => {
    let run: JsonObject[] = [];
    let followsOutput = false;
    return editObjects(input, (item, at) => {
      const role = roleOf(item);
      if (role !== "user" && role !== "assistant") {
        followsOutput = isOutput(item);
        return item;
      }
      run.push(item);
      if (roleOf(asObject(input[at + 1])) === role) return [];

      const [first = item] = run;
      const joined = run.length > 1 ? patch(first, { content: run.flatMap(partsOf) }) : item;
      if (joined !== item) report({ problem, remedy: "neighbouring messages were joined" });
      const needsReply = followsOutput && role === "user";
      if (needsReply) report({ problem, remedy: "a short reply was put after a tool's output" });
      run = [];
      followsOutput = false;
      return needsReply ? [assistantMessage("I have the result."), joined] : joined;
    });
  }),
};
