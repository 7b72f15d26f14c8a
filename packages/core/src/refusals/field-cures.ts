// What may be done about a request field. One that is not listed here is never given up.
import { asList, asObject } from "../json/values.js";
import type { Needs } from "../needs/needs.js";
import { EFFORT, effortsNear } from "../protocol/efforts.js";
import { entryFor } from "../rules/request/drop-values.js";
import { lesson, type Refused } from "./cure.js";
import type { Place } from "./places.js";
import type { Reading } from "./read-refusal.js";

/** Hints with a few fixed values, of which a backend may take only some. */
const CHOICES = new Set([
  EFFORT,
  "reasoning.summary",
  "reasoning.context",
  "text.verbosity",
  "include",
  "prompt_cache_retention",
]);

/** Sampling, cache and telemetry hints. An answer means the same without them. */
const HINTS = new Set([
  ...CHOICES,
  "temperature",
  "top_p",
  "top_k",
  "seed",
  "frequency_penalty",
  "presence_penalty",
  "reasoning",
  "reasoning.generate_summary",
  "prompt_cache_key",
  "prompt_cache_options",
  "stream_options",
  "stream_options.include_obfuscation",
  "stream_options.include_usage",
  "client_metadata",
  "metadata",
  "safety_identifier",
  "user",
]);

/** Values that say what the API does anyway, or that `one-call` enforces in the backend's place. */
const DEFAULTS = new Set([
  "parallel_tool_calls=true",
  "parallel_tool_calls=false",
  "tool_choice=auto",
  "service_tier=auto",
  "service_tier=default",
  "truncation=disabled",
  "background=false",
  "tools=[]",
]);

/** The client can mend these itself, and its next request may be fine. */
const OUT_OF_RANGE =
  /\b(range|between|maximum|minimum|too (long|large|high|low|small|big|many)|(less|greater) than|at (most|least)|exceed)|[<>]=? ?-?\d|_m(ax|in)_/i;

/** A value is kept in the store and shown, so it must be no text of the user's. */
const isChoice = (value: unknown): value is string =>
  typeof value === "string" && /^[\w.-]{1,64}$/.test(value);

export function fieldCures({ name, value }: Place, { reading }: Refused): Needs[] {
  if (name === "text" && Object.keys(asObject(value) ?? {}).every((key) => key === "verbosity")) {
    return [lesson({ dropFields: ["text.verbosity"], dropValues: [entryFor(name, {})] })];
  }
  if (!HINTS.has(name)) {
    const entry = entryFor(name, value);
    return DEFAULTS.has(entry) && reading.isUnsupported ? [lesson({ dropValues: [entry] })] : [];
  }
  if (!CHOICES.has(name)) {
    return OUT_OF_RANGE.test(reading.text) ? [] : [lesson({ dropFields: [name] })];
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
