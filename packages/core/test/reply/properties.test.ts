import {
  applyPatch,
  assistantMessage,
  execCommand,
  functionCall,
  parallelCall,
  reasoning,
  response,
  streamEvents,
  type Item,
  type StreamEvent,
} from "@callward/fixtures";
import fc from "fast-check";
import { expect, test } from "vitest";
import { parseJson } from "../../src/index.js";
import {
  ADDED,
  DONE,
  deliver,
  doneItems,
  expectSameObjects,
  expectUntouched,
  fixes,
  open,
  stream,
  without,
} from "../support/reply.js";

const check = <T>(property: fc.IProperty<T>) => fc.assert(property, { seed: 2, numRuns: 100 });

const command = fc.constantFrom("a", "b", "c");
const plainCall = fc.oneof(
  fc.tuple(command, fc.nat(3)).map(([cmd, yield_time_ms]) => execCommand(cmd, { yield_time_ms })),
  command.map((path) => functionCall("view_image", { path })),
);
const otherItem = fc.oneof(
  fc.string().map((text) => assistantMessage(text)),
  fc.option(command, { nil: undefined }).map((text) => reasoning(text)),
);
const anyCall = fc.oneof(
  plainCall,
  command.map((line) => applyPatch("a", line)),
  command.map((input) => functionCall("apply_patch", { input: `+${input}` })),
  command.map((cmd) => execCommand(cmd, { yield_time_ms: "5" }, { namespace: "exec_command" })),
  command.map((cmd) =>
    functionCall("functions.exec_command", JSON.stringify(JSON.stringify({ cmd }))),
  ),
  fc.array(plainCall, { minLength: 1, maxLength: 3 }).map((calls) => parallelCall(calls)),
);
const faultyCall = fc
  .tuple(anyCall, fc.oneof(fc.constantFrom("c1", "c2", undefined), fc.uuid()))
  .map(([call, call_id]) => (call_id ? { ...call, call_id } : without(call, "call_id")));
const faultyItems = fc.array(fc.oneof(otherItem, { weight: 3, arbitrary: faultyCall }), {
  maxLength: 6,
});
const healthyItems = fc
  .array(fc.tuple(fc.nat(2), otherItem), { maxLength: 6 })
  .map((picks) =>
    picks.map(([kind, item], at) => [execCommand(`${at}`), applyPatch("a", `${at}`)][kind] ?? item),
  );
const streamOf = (items: fc.Arbitrary<Item[]>, deltaLength = 40) =>
  fc
    .tuple(items, fc.boolean(), fc.constantFrom("completed", "incomplete", "failed"))
    .map(([each, interleave, status]) =>
      streamEvents(response(each, { status }), { interleave, deltaLength }),
    );
const profile = fc.constantFrom("openai", "functions-only", "chatgpt", "vllm");

/** Streams with events dropped, moved and repeated, and with these members replaced. */
function mangledWith(
  values: fc.Arbitrary<unknown>,
  members: string[],
  streams = streamOf(faultyItems),
) {
  const kinds = fc.constantFrom("drop", "move", "repeat", "event", "item", "response");
  const edit = fc.record({
    kind: kinds,
    at: fc.nat(),
    to: fc.nat(),
    key: fc.constantFrom(...members),
    value: values,
  });
  return fc.tuple(streams, fc.array(edit, { maxLength: 12 })).map(([healthy, edits]) => {
    const events = structuredClone(healthy);
    for (const { kind, at, to, key, value } of edits) {
      const event = events[at % events.length];
      if (!event) continue;
      if (kind === "drop" || kind === "move") events.splice(at % events.length, 1);
      if (kind === "move" || kind === "repeat") {
        events.splice(to % (events.length + 1), 0, structuredClone(event));
      }
      const output: unknown = event.response?.output;
      const item: unknown =
        event.item ?? (Array.isArray(output) ? output[to % output.length] : undefined);
      const targets: Record<string, unknown> = { event, item, response: event.response };
      const target = targets[kind];
      if (typeof target === "object" && target) {
        Object.assign(target, { [key]: structuredClone(value) });
      }
    }
    return events;
  });
}
const LABELS = ["output_index", "item_id", "id", "call_id", "status"];
const junk = fc.oneof(
  fc.jsonValue({ maxDepth: 2 }),
  fc.constantFrom(
    undefined,
    { toString: 1 },
    ADDED,
    DONE,
    "function_call",
    "reasoning",
    "error",
    -1,
    1e21,
  ),
);
const mangled = mangledWith(junk, [
  ...LABELS,
  "type",
  "item",
  "name",
  "namespace",
  "arguments",
  "input",
  "delta",
  "response",
  "output",
  "usage",
  "content",
  "tools",
  "caller",
]);

test("no input makes the guard throw, skip a rule or write to what it was given", () => {
  check(
    fc.property(fc.oneof(mangled, fc.array(fc.jsonValue())), profile, (sent, name) => {
      const { reply, findings } = stream(sent, { profile: name });
      expect(reply.heldSize).toBe(0);
      reply.carry();
      for (const event of sent) reply.respond((event as StreamEvent | null)?.response ?? event);
      expect(findings.filter(({ action }) => action === "skipped")).toEqual([]);
    }),
  );
});

test("a healthy stream comes out as the objects that went in", () => {
  check(
    fc.property(streamOf(healthyItems), profile, (sent, name) =>
      expectSameObjects(
        stream(sent, { profile: name, rules: { "empty-reply": "off" } }).events,
        sent,
      ),
    ),
  );
});

test("a dry run passes every event at once, whatever the stream", () => {
  check(
    fc.property(mangled, profile, (sent, name) => {
      const { reply } = open({ profile: name, dryRun: true });
      for (const event of sent) expectSameObjects(reply.push(event), [event]);
    }),
  );
});

test("nothing changes without a finding", () => {
  check(
    fc.property(mangled, (sent) => {
      const { events, findings } = stream(sent);
      fc.pre(fixes(findings).length === 0);
      expectSameObjects(events, sent);
    }),
  );
});

test("JSON and streams give the same items, and a second pass changes nothing", () => {
  check(
    fc.property(faultyItems, fc.boolean(), (items, interleave) => {
      expectUntouched(deliver(items).output);
      const { events } = stream(streamEvents(items, { interleave }));
      expectSameObjects(stream(events).events, events);
    }),
  );
});

const sideEffectsIn = (items: Item[]): string[] =>
  items.flatMap(({ name, input, arguments: args }) =>
    name === "apply_patch"
      ? [String(input)]
      : name === "exec_command"
        ? [JSON.parse(String(args)).cmd]
        : [],
  );

/** The `done` events that a client gets of the whole stream, and of the stream cut short. */
function doneEventsOf(sent: StreamEvent[], cut: number): StreamEvent[][] {
  // Under another response id, the same operation is a new one.
  const whole = sent.filter(({ type }) => type !== "response.created");
  return [whole, whole.slice(0, cut % (whole.length + 1))].map((events) =>
    stream(events).events.filter(({ type }) => type === DONE),
  );
}

test("no side effect is delivered twice running, wherever the stream is cut", () => {
  check(
    fc.property(streamOf(faultyItems), fc.nat(), (sent, cut) => {
      for (const events of doneEventsOf(sent, cut)) {
        const inOrder = events.toSorted((a, b) => a.output_index - b.output_index);
        const effects = sideEffectsIn(doneItems(inOrder));
        expect(effects.filter((effect, at) => effect === effects[at - 1])).toEqual([]);
      }
    }),
  );
});

test("a replayed command is delivered at most once, however sloppy the stream", () => {
  const isOneCommand = (item: Item) => !/"cmd\\*":\\*"[bc]|apply_patch/.test(JSON.stringify(item));
  const items = faultyItems.map((each) => each.filter(isOneCommand));
  const streams = mangledWith(fc.constantFrom(undefined, 0, 1, "x"), LABELS, streamOf(items));
  check(
    fc.property(streams, fc.nat(), (sent, cut) => {
      for (const events of doneEventsOf(sent, cut)) {
        expect(sideEffectsIn(doneItems(events)).length).toBeLessThanOrEqual(1);
      }
    }),
  );
});

test("skipping the events that a reply ignores gives what pushing them gives", () => {
  const escaped = (letter: string) => `\\u00${letter.charCodeAt(0).toString(16).toUpperCase()}`;
  const spell = (event: StreamEvent, style: number): string => {
    const text = JSON.stringify(
      style % 2 ? Object.fromEntries(Object.entries(event).reverse()) : event,
      null,
      style % 3,
    );
    return style < 4 ? text : text.replace(/_|(?<="[er])[er]/g, escaped);
  };
  const wordy = streamOf(faultyItems, 2);
  let skipped = 0;
  check(
    fc.property(
      fc.oneof(
        wordy,
        mangled,
        mangledWith(fc.constantFrom(undefined, 7, "x"), [...LABELS, "content_index"], wordy),
      ),
      profile,
      fc.nat(5),
      (sent, name, style) => {
        const texts = sent.map((event) => spell(event, style));
        const { reply } = open({ profile: name, now: () => 0 });
        const events = texts.flatMap((text) => {
          if (!reply.ignores(text)) return reply.push(parseJson(text));
          skipped++;
          return [parseJson(text)];
        });
        const pushed = stream(
          texts.map((text) => parseJson(text)),
          { profile: name, now: () => 0 },
        );
        expect([...events, ...reply.end()]).toEqual(pushed.events);
        expect(reply.carry()).toEqual(pushed.reply.carry());
      },
    ),
  );
  expect(skipped).toBeGreaterThan(0);
});

test("a piece of text gives the same result, whether or not it is like the one before", () => {
  const text = fc.constantFrom("Some words.", "a < b [1]", '<tool_call>{"name":"x"}</tool_call>');
  const item = fc.oneof(
    text.map((said) => assistantMessage(said)),
    text.map((said) => reasoning(said)),
    faultyCall,
  );
  const wordy = fc
    .tuple(fc.array(item, { minLength: 1, maxLength: 3 }), fc.boolean(), fc.boolean())
    .map(([items, interleave, isSparse]) => {
      const events = streamEvents(response(items), { interleave, deltaLength: 2 });
      if (!isSparse) return events;
      // The rules must then build the text from its pieces.
      return events
        .filter(({ type }) => !type.endsWith(".done"))
        .map((event) => (event.response ? { ...event, response: response([]) } : event));
    });
  const members = [...LABELS, "sequence_number", "content_index", "logprobs", "delta", "text"];
  const sloppyText = mangledWith(fc.constantFrom(undefined, null, 0, 7, "", []), members, wordy);
  check(
    fc.property(sloppyText, profile, fc.boolean(), (sent, name, dryRun) => {
      const outcome = (events: unknown[]) => {
        const got = stream(events, { profile: name, dryRun, now: () => 0 });
        return [got.events.map((event) => without(event, "unlike")), got.findings];
      };
      expect(outcome(sent)).toEqual(outcome(sent.map((event, unlike) => ({ ...event, unlike }))));
    }),
  );
});

test("an event with no number gets the one after the last piece of text", () => {
  const sent = streamEvents([assistantMessage("Some words.")], { deltaLength: 2 });
  const at = sent.findIndex(({ type }) => type === "response.output_text.done");
  const { events } = stream(sent.with(at, without(sent[at], "sequence_number")), {
    profile: "functions-only",
  });
  expect(events[at].sequence_number).toBe(sent[at].sequence_number);
});
