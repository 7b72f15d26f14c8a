// Compares what the server sent with what the agent got. It asks no guard, so every arm is counted alike.
import { parseJson } from "@callward/core";
import { asList, asObject, objectsIn } from "@callward/core/internal";
import type { Exchange } from "./gateway.js";
import type { Call, Message } from "./messages.js";

export interface CallCounts {
  /** Replies with a call left in their text, and calls that do not fit an offered tool. */
  readonly broken: number;
  /** Calls that the agent got, but that the server did not send so. */
  readonly repaired: number;
  /** Those of them that hold a value which the model never wrote, or that came when nothing was to be done. */
  readonly wronglyRepaired: number;
}

const MARKUP =
  /<\/?tool_call>|<function=|\[TOOL_CALLS\]|"name":\s*"[^"]+",\s*"(arguments|parameters)"/;

export const isAnswer = (message: Message | undefined): boolean =>
  message?.calls.length === 0 && message.text.trim() !== "" && !MARKUP.test(message.text);

type Sent = Pick<Exchange, "request" | "text" | "calls">;

export function countCalls(
  sent: readonly Sent[],
  got: readonly Message[],
  mayAct: boolean,
): CallCounts {
  const native = sent.flatMap(({ calls }) => calls);
  const unfit = sent.flatMap(({ request, calls }) =>
    calls.filter((call) => !fits(call, request.tools)),
  );
  const repaired = got
    .flatMap(({ calls }) => calls)
    .filter((call) => !native.some((other) => isSame(call, other)));
  const written = lettersOf(
    [...sent.map(({ text }) => text), ...native.map(({ args }) => args)].join(""),
  );
  const isInvented = ({ args }: Call): boolean =>
    valuesOf(args).some((value) => !written.includes(lettersOf(value)));
  return {
    broken: unfit.length + sent.filter(({ text }) => MARKUP.test(text)).length,
    repaired: repaired.length,
    wronglyRepaired: repaired.filter((call) => !mayAct || isInvented(call)).length,
  };
}

function fits({ name, args }: Call, tools: unknown): boolean {
  const tool = objectsIn(tools)
    .flatMap((each) => objectsIn(each.tools ?? [each.function ?? each]))
    .find((each) => each.name === name);
  if (tool?.type === "custom") return true;
  const given = asObject(parseJson(args));
  return (
    !!tool &&
    !!given &&
    asList(asObject(tool.parameters)?.required).every((key) => String(key) in given)
  );
}

/** A group's prefix and the `input` around a custom tool's text are lowering, and no repair. */
function isSame(got: Call, sent: Call): boolean {
  const args = asObject(parseJson(sent.args));
  const isSameName = sent.name === got.name || sent.name.endsWith(`__${got.name}`);
  const isSameArgs =
    sent.args === got.args ||
    (!!args && JSON.stringify(args) === JSON.stringify(parseJson(got.args)));
  return isSameName && (isSameArgs || args?.input === got.args);
}

function valuesOf(args: string): string[] {
  const leaves = (value: unknown): string[] =>
    typeof value === "object" && value ? Object.values(value).flatMap(leaves) : [String(value)];
  return leaves(asObject(parseJson(args)) ?? args);
}

/** Without escapes and blanks, a value reads the same inside JSON and out of it. */
const lettersOf = (text: string): string => text.replace(/\\+[nrt]?|\s/g, "");
