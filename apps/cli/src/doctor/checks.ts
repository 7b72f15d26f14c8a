// How each row is judged. A check cannot tell whether the guard is in its way.
import { parseJson } from "@callward/core";
import { asObject, asText, objectsIn } from "@callward/core/internal";
import { numeral } from "../terminal.js";
import type { Ask, ProbeResult } from "./answer.js";
import { type Cell, fail, ok, refused, unknown, warn } from "./cell.js";
import type { Client } from "./clients.js";
import type { Part } from "./parts.js";
import {
  ASK_FOR_CALL,
  HELLO,
  LONG,
  LONG_TOKENS,
  LONGER,
  OUTPUT_CAP,
  PADDING_GROWTH,
} from "./requests.js";

/** What a check knows besides its answers. */
export interface Known {
  /** As the server states it. */
  readonly contextSize: number | undefined;
  readonly maySendLong: boolean;
  readonly client: Client;
}

interface Check {
  readonly id: string;
  readonly title: string;
  readonly judge: (ask: Ask, known: Known) => Promise<Cell>;
}

export const DROPPED = "dropped silently";
const NO_COUNT = unknown("taken; no token count");
const NOT_SENT = unknown("needs --full");

const fired = ({ findings }: ProbeResult, id: string): boolean =>
  findings.some(({ rule }) => rule === id);

function grew(before: ProbeResult, after: ProbeResult, least: number): boolean | undefined {
  if (before.inputTokens === undefined || after.inputTokens === undefined) return undefined;
  return after.inputTokens - before.inputTokens >= least;
}

export async function judgePart({ base, steps }: Part, ask: Ask): Promise<Cell> {
  let request = base;
  let before = await ask(request);
  let cell = ok("works");
  if (before.refusal !== undefined) return refused(before);
  for (const { what, add, growth } of steps) {
    const about = (fault: Cell): Cell =>
      what ? { ...fault, text: `${what}: ${fault.text}` } : fault;
    request = add(request);
    const after = await ask(request);
    if (after.refusal !== undefined) return about(refused(after));
    // The note makes the count grow, though the image is gone.
    if (fired(after, "image-notes")) return warn("a note instead: no vision");
    const hasGrown = growth < 0 || grew(before, after, growth);
    if (hasGrown === false) return about(fail(DROPPED));
    if (hasGrown === undefined) cell = NO_COUNT;
    before = after;
  }
  return cell;
}

const checkOf = (part: Part): Check => ({
  id: part.id,
  title: part.title,
  async judge(ask) {
    const cell = await judgePart(part, ask);
    return part.isOptional && cell.status === "fail" ? { ...cell, status: "warn" } : cell;
  },
});

async function judgeStream(ask: Ask, known: Known): Promise<Cell> {
  const call = await ask(ASK_FOR_CALL);
  const answer = call.refusal === undefined ? call : await ask(HELLO);
  const { events, items, response, fault } = answer;
  if (answer.refusal !== undefined) return refused(answer);
  if (events.length === 0) return fail("no event stream");
  if (!response) return fail("no final event");
  if (known.client.api !== "responses") {
    return fault ? { ...fail("its form is faulty"), said: fault } : ok("works");
  }
  const usage = asObject(response.usage);
  if (usage && usage.total_tokens === undefined) return fail("usage lacks total_tokens");
  const added = events.filter(({ type }) => type === "response.output_item.added");
  if (items.length < Math.max(added.length, objectsIn(response.output).length)) {
    return fail("items are left unfinished");
  }
  // Codex reads no index, but the SDKs do.
  const isNumbered = added.every(({ output_index }, at) => output_index === at);
  return isNumbered ? ok("works") : warn("bad indexes; Codex copes");
}

async function judgeCall(ask: Ask): Promise<Cell> {
  const answer = await ask(ASK_FOR_CALL);
  if (answer.refusal !== undefined) return refused(answer);
  const call = answer.items.find(({ type }) => type === "function_call");
  if (!call) {
    const ranOut = (answer.outputTokens ?? 0) >= OUTPUT_CAP.call;
    return ranOut ? unknown("none before the output cap") : fail("the model made none");
  }
  if (call.name !== "look_up") return fail("its name is wrong");
  if (!asText(call.call_id)) return fail("it has no call_id");
  const hasArguments = asObject(parseJson(asText(call.arguments) ?? ""));
  return hasArguments ? ok("the model made one") : fail("its arguments are broken");
}

async function judgeContext(ask: Ask, { contextSize, maySendLong, client }: Known): Promise<Cell> {
  const stated = contextSize === undefined ? undefined : judgeSize(contextSize, client);
  if (!maySendLong) return stated ?? NOT_SENT;
  // A context that is large enough for this agent may still be too small for the long probe.
  if (stated && stated.status !== "fail" && Number(contextSize) <= LONG_TOKENS) return stated;
  const long = await ask(LONG);
  const longer = long.refusal === undefined ? await ask(LONGER) : long;
  if (longer.refusal !== undefined) {
    return { ...(stated?.status === "fail" ? stated : refused(longer)), said: longer.refusal };
  }
  const hasGrown = grew(long, longer, PADDING_GROWTH);
  if (hasGrown !== false) {
    return stated ?? (hasGrown ? holds(client) : NO_COUNT);
  }
  return fail(`cut to ${numeral(longer.inputTokens ?? 0)} silently`);
}

const holds = ({ title, promptTokens }: Client): Cell =>
  promptTokens > LONG_TOKENS
    ? unknown(`holds ${numeral(LONG_TOKENS)} tokens`)
    : ok(`holds ${title}'s prompt`);

function judgeSize(size: number, { promptTokens }: Client): Cell {
  const tokens = `${numeral(size)} tokens`;
  if (size <= promptTokens) return fail(`${tokens}: too few`);
  return size < 2 * promptTokens ? warn(`${tokens}: tight`) : ok(tokens);
}

async function judgeCache(ask: Ask, { maySendLong }: Known): Promise<Cell> {
  if (!maySendLong) return NOT_SENT;
  const long = await ask(LONG);
  const { refusal, inputTokens, cachedTokens } =
    long.refusal === undefined ? await ask(LONGER) : long;
  if (refusal !== undefined) return unknown("long prompt refused");
  if (!inputTokens || !cachedTokens) return warn("none reported");
  const share = Math.floor((100 * cachedTokens) / inputTokens);
  return (share < 50 ? warn : ok)(`${share}% of a prompt reused`);
}

/** The rows after the first two, in order. */
export const checksFor = ({ parts }: Client): Check[] => [
  ...parts.map(checkOf),
  { id: "streaming", title: "Streaming", judge: judgeStream },
  { id: "call", title: "A tool call", judge: judgeCall },
  { id: "context", title: "Context size", judge: judgeContext },
  { id: "cache", title: "Prompt caching", judge: judgeCache },
];
