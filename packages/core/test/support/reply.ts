import {
  classicRequest,
  type Item,
  readStory,
  response,
  type ResponseBody,
  type StreamEvent,
  streamEvents,
} from "@callward/fixtures";
import { expect } from "vitest";
import { type Carry, createGuard, type Finding, type GuardOptions } from "../../src/index.js";
import type { RuleId } from "../../src/names.js";
import { STREAM_RULES } from "../../src/rules/registry.js";
import { frozen } from "./frozen.js";
import { send } from "./request.js";

export interface Setup extends GuardOptions {
  readonly request?: object;
  readonly carry?: Carry;
  readonly now?: () => number;
  readonly headers?: Readonly<Record<string, string>>;
}

/** Turns these stream rules on from the first event, and all others off. */
export const onlyStreamRules = (...ids: RuleId[]): Setup => ({
  rules: Object.fromEntries(
    STREAM_RULES.map(({ id }) => [id, ids.some((each) => each === id) ? "fix" : "off"]),
  ),
});

export function open({ request = classicRequest(), carry, now, headers, ...options }: Setup = {}) {
  return send(createGuard(options), request, { carry, now, header: (name) => headers?.[name] });
}

/** Sends a stream through a guard. `findings` holds only those about the reply. */
export function stream(sent: readonly unknown[], setup?: Setup) {
  const { reply, findings } = open(setup);
  findings.length = 0;
  const due = sent.flatMap((event) => reply.push(frozen(event), 1));
  return { events: [...due, ...reply.end()] as StreamEvent[], reply, findings };
}

/** What a client gets for these items. It must be the same as JSON, streamed and interleaved. */
export function deliver(items: readonly Item[], setup?: Setup) {
  const sent = frozen(response(items));
  const { reply, findings } = open(setup);
  findings.length = 0;
  const got: ResponseBody = reply.respond(sent);
  for (const interleave of [false, true]) {
    const streamed = stream(streamEvents(sent, { interleave }), setup);
    expect(readStory(streamed.events)).toEqual(got.output);
    expect(streamed.findings).toEqual(findings);
  }
  return { output: got.output, findings, isUntouched: got === sent, carry: reply.carry() };
}

export function expectSameObjects(got: readonly unknown[], sent: readonly unknown[]): void {
  expect(got).toEqual(sent);
  expect(got.findIndex((event, at) => event !== sent[at])).toBe(-1);
}

/** Checks that the items pass as the very objects that they are, as JSON and as a stream. */
export function expectUntouched(items: readonly Item[], setup?: Setup): void {
  expect(deliver(items, setup).isUntouched).toBe(true);
  const sent = streamEvents(items);
  expectSameObjects(stream(sent, setup).events, sent);
}

export const ADDED = "response.output_item.added";
export const DONE = "response.output_item.done";

/** The items that a client which believes `done` events gets. */
export const doneItems = (events: readonly StreamEvent[]): Item[] =>
  events.flatMap(({ type, item }) => (type === DONE && item ? [item] : []));

export const finalOutput = (events: readonly StreamEvent[]): Item[] =>
  events.at(-1)?.response?.output ?? [];

export const callIds = (items: readonly Item[]): string[] =>
  items.flatMap(({ call_id }) => call_id ?? []);

export const fixes = (findings: readonly Finding[]): string[] =>
  findings.filter(({ action }) => action === "fixed").map(({ rule }) => rule);

/** The stream with these members of the response in its terminal event replaced. */
export const endingWith = (events: readonly StreamEvent[], members: object): StreamEvent[] =>
  events.map((event) =>
    event === events.at(-1) && event.response
      ? { ...event, response: { ...event.response, ...members } }
      : event,
  );

export const without = <T extends object>(value: T, ...keys: string[]): T =>
  Object.fromEntries(Object.entries(value).filter(([key]) => !keys.includes(key))) as T;
