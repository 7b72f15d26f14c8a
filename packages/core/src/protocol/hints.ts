// The request fields that may be left out. One that is not listed here is never given up.
import { EFFORT } from "./efforts.js";

/** Hints with a few fixed values, of which a backend may take only some. */
export const CHOICES: ReadonlySet<string> = new Set([
  EFFORT,
  "reasoning.summary",
  "reasoning.context",
  "text.verbosity",
  "include",
  "prompt_cache_retention",
]);

/** Hints that are numbers. */
export const SAMPLING: ReadonlySet<string> = new Set([
  "temperature",
  "top_p",
  "top_k",
  "frequency_penalty",
  "presence_penalty",
]);

/** Sampling, cache and telemetry hints. An answer means the same without them. */
export const HINTS: ReadonlySet<string> = new Set([
  ...CHOICES,
  ...SAMPLING,
  "seed",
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
export const DEFAULT_VALUES: ReadonlySet<string> = new Set([
  "parallel_tool_calls=true",
  "parallel_tool_calls=false",
  "tool_choice=auto",
  "service_tier=auto",
  "service_tier=default",
  "truncation=disabled",
  "background=false",
  "tools=[]",
  "text={}",
]);

/** A value is kept in the store and shown, so it must be no text of the user's. */
export const isChoice = (value: unknown): value is string =>
  typeof value === "string" && /^[\w.-]{1,64}$/.test(value);

/** The same goes for a name from the request. */
export const isApiName = (name: string): boolean => /^\$?[a-z][\w.]{0,63}$/i.test(name);
