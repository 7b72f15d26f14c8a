// Finds where a history has one call succeed with one result, over and over.
import { NO_SUCCESS, RUN_DETAILS } from "../agents/codex.js";
import { rejectionIn } from "../agents/registry.js";
import { asList, isObject, type JsonObject } from "../json/values.js";
import { isNamedCall, payloadText } from "../protocol/calls.js";
import { isTextPart } from "../protocol/messages.js";
import { isOutput, textIn } from "../protocol/outputs.js";
import { isNamedAsWait } from "./harmless-names.js";
import { operationOf, toolOf, type Toolset } from "./operation.js";

/** A call, and the output right behind it. */
export interface Round {
  readonly call: JsonObject;
  readonly output: JsonObject;
}

/** The start of an output, in which Codex says how the command ran. */
const HEADING_LENGTH = 300;
/** A command or script that waits for something is meant to be repeated. */
const WAITING = /sleep|\bwait|\bwatch\b|write_stdin|setTimeout/i;

/** Each run of at least `least` equal rounds that have only reasoning between them. */
export function streaksIn(input: readonly unknown[], least: number, tools: Toolset): Round[][] {
  // Each test costs more than the one before it, and few histories get past the first two.
  const keys: ((round: Round) => unknown)[] = [
    ({ call }) => call.name,
    ({ output }) => resultOf(output),
    ({ call }) => operationKeyOf(call, tools),
  ];
  return keys
    .reduce(
      (runs, keyOf) => runs.flatMap((run) => (run.length < least ? [] : runsOf(run, keyOf))),
      unbrokenRounds(input),
    )
    .filter((run) => run.length >= least);
}

function unbrokenRounds(input: readonly unknown[]): Round[][] {
  let run: Round[] = [];
  const runs = [run];
  let call: JsonObject | undefined;
  for (const item of input) {
    if (!isObject(item) || item.type === "reasoning") continue;
    const isAnswer = call && isOutput(item) && item.call_id === call.call_id;
    if (call && isAnswer) run.push({ call, output: item });
    else if (run.length > 0 && (call || !isNamedCall(item))) runs.push((run = []));
    call = isNamedCall(item) ? item : undefined;
  }
  return runs;
}

/** Groups neighbours with the same key, and drops the rounds that have none. */
function runsOf(rounds: readonly Round[], keyOf: (round: Round) => unknown): Round[][] {
  const runs: Round[][] = [];
  let previous: unknown;
  for (const round of rounds) {
    const key = keyOf(round);
    if (key !== undefined && key === previous) runs.at(-1)?.push(round);
    else if (key !== undefined) runs.push([round]);
    previous = key;
  }
  return runs;
}

/** The text of a success. Two screenshots with one caption are not one result. */
function resultOf({ output }: JsonObject): string | undefined {
  const isText = (part: unknown): boolean => isObject(part) && isTextPart(part);
  if (typeof output !== "string" && !(Array.isArray(output) && asList(output).every(isText))) {
    return undefined;
  }
  const text = textIn(output);
  const heading = text.slice(0, HEADING_LENGTH);
  if (NO_SUCCESS.test(heading) || rejectionIn(text)) return undefined;
  return heading.replace(RUN_DETAILS, "") + text.slice(HEADING_LENGTH);
}

function operationKeyOf(call: JsonObject, tools: Toolset): string | undefined {
  if (isNamedAsWait(toolOf(call, tools.catalog)) || WAITING.test(payloadText(call))) {
    return undefined;
  }
  const { key, isPoll } = operationOf(call, tools);
  return isPoll ? undefined : key;
}
