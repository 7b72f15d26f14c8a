import { canonical } from "../../json/canonical.js";
import { textNestsDeeperThan } from "../../json/depth.js";
import { digest } from "../../json/digest.js";
import { parseJson } from "../../json/lossless.js";
import { outline } from "../../json/outline.js";
import { asList, asText, type JsonObject, objectsIn } from "../../json/values.js";
import { MAX_DEPTH } from "../../operations/operation.js";
import { isClientCall, payloadText } from "../../protocol/calls.js";
import { identityOfCall, labelOf } from "../../protocol/identity.js";
import { textIn } from "../../protocol/outputs.js";
import { itemFor, type Offer, offerIn } from "../../text-calls/offer.js";
import { type Block, Scanner } from "../../text-calls/scanner.js";
import { asksAboutCalls, isEcho, shownMarkup } from "../../text-calls/shown.js";
import { listDeclaredBy } from "../../tools/declarations.js";
import type { ItemRule } from "../reply-rule.js";

/** GPT-5 leaks this with invented results, so it is never run. */
const GARBLED_HARMONY = /^(assistant )?to=functions\.\w+ /m;

const PROBLEM = "The model wrote a call as text";

/** What the rule keeps of the request. */
interface Asked {
  /** The members and items that declare or restrict tools, as the backend got them. */
  readonly declared: JsonObject;
  readonly lists: readonly unknown[];
  /** The texts of the request that hold markup. */
  readonly shown: readonly string[];
  readonly mayBeExample: boolean;
}

export const textCalls: ItemRule<Asked> = {
  id: "text-calls",
  summary: "Turn the calls that a model wrote as text, at the end of its reply, into real ones.",
  reportsByDefault: true,

  readRequest: ({ request, outgoing, fixes }) => ({
    declared: { tools: outgoing.tools, tool_choice: outgoing.tool_choice },
    lists: asList(outgoing.input).filter(listDeclaredBy),
    // To search the whole request is worth its cost only if something may run.
    shown: fixes ? shownMarkup(outgoing) : [],
    mayBeExample: fixes && asksAboutCalls(request),
  }),

  findCalls(message, output, asked) {
    const blocks = (message.isBlank ? lastReasoning(output) : message).blocks();
    const isGarbled = output.some(
      ({ type, content }) => type === "message" && GARBLED_HARMONY.test(textIn(content)),
    );
    // A model often weighs a call in its reasoning, so there only a whole one counts.
    if (blocks.length === 0 && !message.hasMarker && !isGarbled) return undefined;
    const offer = offerIn(asked.declared, asked.lists);
    const found = callsIn(blocks, offer, asked);
    if (typeof found === "string") {
      return offer.size > 0 ? { problem: `${PROBLEM}, but ${found}` } : undefined;
    }
    const native = new Set(output.filter(isClientCall).map(keyOfCall));
    const items = found.filter((call) => !native.has(keyOfCall(call)));
    return items.length > 0
      ? { problem: PROBLEM, remedy: "it was made a real call", items }
      : undefined;
  },
};

/** Gives the calls, or the reason why the markup stays text. */
function callsIn(blocks: readonly Block[], offer: Offer, asked: Asked): JsonObject[] | string {
  if (blocks.length === 0) return "its markup is broken, or other text follows it";
  if (blocks.some((block) => asked.shown.some((text) => isEcho(block.text, text)))) {
    return "it may be a quotation from the request";
  }
  if (asked.mayBeExample) return "the user asked about calls, so it may be an example";
  const calls = blocks.flatMap((block) => block.calls).map((call) => itemFor(call, offer));
  return calls.every((call) => call !== undefined) ? calls : "it fits no tool that may be called";
}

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
