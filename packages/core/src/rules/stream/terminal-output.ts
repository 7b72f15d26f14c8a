import { patch } from "../../json/lossless.js";
import { asList, keepIfSame } from "../../json/values.js";
import type { StreamRule } from "../reply-rule.js";

export const terminalOutput: StreamRule = {
  id: "terminal-output",
  summary: "List every streamed item in the terminal event, in the order of the stream.",
  isRoutine: true,
  problem: "The terminal event does not list the items as they were streamed",
  remedy: "they were filled in",
  waitsForFault: true,
  breaksAtEnd: ({ output }, items, { client }) =>
    // The ChatGPT backend lists nothing, and the agents that are made for it expect that.
    asList(output).length === 0
      ? client?.isStrict === true && items.some(({ done }) => done)
      : items.some(({ done, listed }) => done?.type === "message" && !listed),
  response: (response, asStreamed) =>
    asStreamed.length > 0
      ? patch(response, { output: keepIfSame(asList(response.output), asStreamed) })
      : response,
};
