// What may be done about a request field.
import { asList, asObject } from "../json/values.js";
import type { Needs } from "../needs/needs.js";
import { EFFORT, effortsNear } from "../protocol/efforts.js";
import { CHOICES, DEFAULT_VALUES, HINTS, isChoice, SAMPLING } from "../protocol/hints.js";
import { entryFor } from "../rules/request/drop-values.js";
import { loneToolChoice } from "../rules/request/lone-tool-choice.js";
import { lesson, type Refused, turnOn } from "./cure.js";
import type { Place } from "./places.js";
import type { Reading } from "./read-refusal.js";

/** The client can mend these itself, and its next request may be fine. */
const OUT_OF_RANGE =
  /\b(range|between|maximum|minimum|too (long|large|high|low|small|big|many)|(less|greater) than|at (most|least)|exceed)|[<>]=? ?-?\d|_m(ax|in)_/i;

export function fieldCures({ name, value }: Place, { reading }: Refused): Needs[] {
  if (name === "text" && Object.keys(asObject(value) ?? {}).every((key) => key === "verbosity")) {
    return [lesson({ dropFields: ["text.verbosity"], dropValues: [entryFor(name, {})] })];
  }
  if (!HINTS.has(name)) {
    const entry = entryFor(name, value);
    const drop = DEFAULT_VALUES.has(entry) ? [lesson({ dropValues: [entry] })] : [];
    return name === "tool_choice" ? [turnOn(loneToolChoice), ...drop] : drop;
  }
  if (!CHOICES.has(name)) {
    const isMistyped = SAMPLING.has(name) && typeof value !== "number" && value !== null;
    return isMistyped || OUT_OF_RANGE.test(reading.text) ? [] : [lesson({ dropFields: [name] })];
  }
  const refused = refusedValue(name, value, reading);
  if (refused === undefined) return [lesson({ dropFields: [name] })];
  if (!isChoice(refused)) return [];
  // Efforts that are nearer than one the backend lists would only be refused in turn.
  const near = name === EFFORT ? effortsNear(refused) : [];
  const nearest = near.findIndex((effort) => reading.accepted.includes(effort));
  const values = [refused, ...near.slice(0, Math.max(nearest, 0))];
  return [lesson({ dropValues: values.map((each) => entryFor(name, each)) })];
}

/** `undefined` if it is the field itself that is refused. */
function refusedValue(name: string, value: unknown, { words, accepted, text }: Reading): unknown {
  if (Array.isArray(value)) {
    return asList(value).find((entry) => words.some((word) => word === entry));
  }
  const isEntry = name === "include";
  const listsValues = accepted.length > 0 && !/\b(param\w*|fields?)\b/i.test(text);
  const isAboutValue =
    listsValues || /\bvalue\b/i.test(text) || words.some((word) => word === value);
  return isEntry || isAboutValue ? (value ?? undefined) : undefined;
}
