import { canonical } from "../../json/canonical.js";
import { textNestsDeeperThan } from "../../json/depth.js";
import { digest } from "../../json/digest.js";
import { parseJson } from "../../json/lossless.js";
import { outline } from "../../json/outline.js";
import { asList, asText, type JsonObject, objectsIn } from "../../json/values.js";
import { isClientCall, payloadText, RECOVERED_PREFIX } from "../../protocol/calls.js";
import { identityOfCall, labelOf } from "../../protocol/identity.js";
import { textIn } from "../../protocol/outputs.js";
import { itemFor, type Offer, offerIn } from "../../text-calls/offer.js";
import { type Block, Scanner } from "../../text-calls/scanner.js";
import { asksAboutCalls, isEcho, shownMarkup } from "../../text-calls/shown.js";
import { listDeclaredBy } from "../../tools/declarations.js";
import { MAX_DEPTH } from "../../tools/operation.js";
import type { TextRule } from "../reply-rule.js";

/** GPT-5 leaks this with invented results, so it is never run. */
const GARBLED_HARMONY = /^(assistant )?to=functions\.\w+ /m;

const PROBLEM = "The model wrote a call as text";

export const textCalls: TextRule = {
  id: "text-calls",
  summary: "Turn the calls that a model wrote as text, at the end of its reply, into real ones.",
  reportsByDefault: true,

  start(request, { sent, fixes, report }) {
    const declared = { tools: request.tools, tool_choice: request.tool_choice };
    const lists = asList(request.input).filter(listDeclaredBy);
    // To search the whole request is worth its cost only if something may run.
    const shown = fixes ? shownMarkup(request) : [];
    const mayBeExample = fixes && asksAboutCalls(sent);

    /** Gives the calls, or the reason why the markup stays text. */
    function callsIn(blocks: readonly Block[], offer: Offer): JsonObject[] | string {
      if (blocks.length === 0) return "its markup is broken, or other text follows it";
      if (blocks.some((block) => shown.some((text) => isEcho(block.text, text)))) {
        return "it may be a quotation from the request";
      }
      if (mayBeExample) return "the user asked about calls, so it may be an example";
      const calls = blocks.flatMap((block) => block.calls).map((call) => itemFor(call, offer));
      return calls.every((call) => call !== undefined)
        ? calls
        : "it fits no tool that may be called";
    }

    return (message, output, seed) => {
      const source = message.isBlank ? lastReasoning(output) : message;
      const blocks = source.blocks();
      const isGarbled = output.some(
        ({ type, content }) => type === "message" && GARBLED_HARMONY.test(textIn(content)),
      );
      // A model often weighs a call in its reasoning, so there only a whole one counts.
      if (blocks.length === 0 && !message.hasMarker && !isGarbled) return [];
      const offer = offerIn(declared, lists);
      const found = callsIn(blocks, offer);
      if (typeof found === "string") {
        if (offer.size > 0) report({ problem: `${PROBLEM}, but ${found}` });
        return [];
      }
      const native = new Set(output.filter(isClientCall).map(keyOfCall));
      const calls = found.filter((call) => !native.has(keyOfCall(call)));
      const [first] = calls;
      if (first) {
        report(
          { problem: PROBLEM, remedy: "it was made a real call" },
          labelOf(identityOfCall(first)),
        );
      }
      return calls.map((call, at) => {
        const hash = digest([seed, at, call.arguments]);
        return { id: `fc_${hash}`, ...call, call_id: RECOVERED_PREFIX + hash, status: "completed" };
      });
    };
  },
};

/** A call in reasoning counts only if the model did nothing after it. */
function lastReasoning(output: readonly JsonObject[]): Scanner {
  const last = output.findLast(({ type }) => type !== "message");
  const scanner = new Scanner();
  if (last?.type === "reasoning" && !output.some(isClientCall)) {
    scanner.push(textIn(last.content) || (asText(objectsIn(last.summary).at(-1)?.text) ?? ""));
  }
  return scanner;
}

function keyOfCall(call: JsonObject): string {
  const text =
    call.type === "custom_tool_call" ? JSON.stringify({ input: call.input }) : payloadText(call);
  const isJson = !textNestsDeeperThan(MAX_DEPTH, text) && parseJson(text) !== undefined;
  return digest([labelOf(identityOfCall(call)), isJson ? canonical(text, outline(text)) : text]);
}
