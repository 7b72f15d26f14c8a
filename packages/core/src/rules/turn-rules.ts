// Rules with no hook. Each has a mode, which the code that works across attempts or turns reads.
import type { Rule } from "./rule.js";

/** Whoever keeps a thread's fingerprints runs it: see `findCacheBreak`. */
export const cacheBreak: Rule = {
  id: "cache-break",
  summary: "Report a turn or a fork whose prefix no longer matches the cached one.",
  onlyReports: true,
};

/** `Turn.refused` runs it. */
export const learn: Rule = {
  id: "learn",
  summary: "Mend what the backend refuses in a request, and keep what worked as a lesson.",
};

/** A dialect reports what it leaves out under this rule. */
export const chatDialect: Rule = {
  id: "chat-dialect",
  summary: "Name what is left out when a request or its answer is translated.",
};

/** `Turn.outgoing` gives the body as text under this rule, and transports send text uncompressed. */
export const uncompress: Rule = {
  id: "uncompress",
  summary: "Send a compressed request uncompressed.",
  isRoutine: true,
};

/** The readers of Chat Completions and Messages answers run it. */
export const replyForm: Rule = {
  id: "reply-form",
  summary: "Mend the indexes, pieces and endings of a Chat Completions or Messages answer.",
};
