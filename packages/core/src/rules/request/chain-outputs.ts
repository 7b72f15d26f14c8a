import { chainOf, type OwedOutput } from "../../carry.js";
import { patch } from "../../json/lossless.js";
import { asList, asText, editObjects, type JsonObject, objectsIn } from "../../json/values.js";
import { RECOVERED_PREFIX } from "../../protocol/calls.js";
import {
  contentOf,
  isOutput,
  retypeOutput,
  textIn,
  textOutput,
  textPart,
  userMessage,
} from "../../protocol/outputs.js";
import { dedupe } from "../calls/dedupe.js";
import type { RequestContext, RequestRule } from "../request-rule.js";

export const chainOutputs: RequestRule = {
  id: "chain-outputs",
  summary: "Answer the calls that the backend issued, where the client saw others or none.",
  isRoutine: true,
  rewrite: (request, context) => withRecoveredOutputs(answerIssued(request, context), context),
};

/** A backend that keeps the chain has only the text of a call that was made from text. */
function withRecoveredOutputs(
  request: JsonObject,
  { report, document }: RequestContext,
): JsonObject {
  if (!chainOf(request) || !Array.isArray(request.input)) return request;
  const calls = new Set<unknown>();
  const input = editObjects(request.input, (item) => {
    if (!asText(item.call_id)?.startsWith(RECOVERED_PREFIX)) return item;
    if (!isOutput(item)) calls.add(item.call_id);
    if (calls.has(item.call_id)) return item;
    report({
      problem: "The client answered a call that the model wrote as text",
      remedy: "the output was sent as a message",
    });
    return userMessage([textPart("Output of the tool call above:"), ...contentOf(item, document)]);
  });
  return patch(request, { input });
}

function answerIssued(given: JsonObject, { carry, report, document }: RequestContext): JsonObject {
  const isRenamed = carry?.issuedId && given.previous_response_id === carry.responseId;
  if (isRenamed) report(RENAMED);
  const request = isRenamed ? patch(given, { previous_response_id: carry.issuedId }) : given;
  if (!carry?.owed.length) return request;
  const sent =
    typeof request.input === "string"
      ? [userMessage([textPart(request.input)])]
      : asList(request.input);
  const outputs = objectsIn(sent).filter(isOutput);
  const byCallId = new Map(outputs.map((output) => [output.call_id, output]));
  const standIns: JsonObject[] = [];
  const replacements = new Map<JsonObject, JsonObject[]>();

  for (const owed of carry.owed) {
    if (owed.sources.length === 0) {
      const isAnswered = byCallId.get(owed.callId)?.type === owed.type;
      if (!isAnswered) standIns.push(...standIn(owed, report));
      continue;
    }
    const results = owed.sources.flatMap(({ callId, tool }) => {
      const output = byCallId.get(callId);
      return output ? [{ tool, output }] : [];
    });
    const answer = foldOutputs(results, owed, document);
    if (!answer) continue;
    for (const [at, { output }] of results.entries()) {
      replacements.set(output, at === 0 ? [answer] : []);
    }
    if (answer !== results[0]?.output) report(ANSWERED, results[0]?.tool);
  }

  const answered = editObjects(sent, (item) => replacements.get(item) ?? item);
  if (answered === sent && standIns.length === 0) return request;
  return patch(request, { input: [...standIns, ...answered] });
}

const RENAMED = {
  problem: "The backend knows the previous response by another id",
  remedy: "that id was sent",
};

const ANSWERED = {
  problem: "The client answered a call that was changed on its way there",
  remedy: "the output went to the call that the backend issued",
};

function standIn(owed: OwedOutput, report: RequestContext["report"]): JsonObject[] {
  const output = textOutput(owed.type, owed.callId, `This call ${whyNotRun(owed)}`);
  if (!output) return [];
  report({
    problem: "The backend awaits the output of a hidden call",
    remedy: "a stand-in was added",
  });
  return [output];
}

const whyNotRun = ({ hiddenBy }: OwedOutput): string =>
  hiddenBy === dedupe.id
    ? "repeated an earlier one in the same response and did not run again."
    : `did not run: the rule "${hiddenBy}" kept it from the client.`;

function foldOutputs(
  results: readonly { tool: string; output: JsonObject }[],
  owed: OwedOutput,
  document: JsonObject,
): JsonObject | undefined {
  const [first] = results;
  if (!first) return undefined;
  const addressed = patch(retypeOutput(first.output, owed.type, document), {
    call_id: owed.callId,
  });
  if (owed.sources.length === 1 && !owed.hiddenBy) return addressed;

  const parts = results.flatMap(({ tool, output }, at) => [
    textPart(`Output ${at + 1} (${tool}):`),
    ...contentOf(output, document),
  ]);
  if (owed.hiddenBy) parts.push(textPart(`Any other operation of this call ${whyNotRun(owed)}`));
  const isAllText = objectsIn(parts).every((part) => part.type === "input_text");
  return { type: owed.type, call_id: owed.callId, output: isAllText ? textIn(parts) : parts };
}
