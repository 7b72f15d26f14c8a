import { readFileSync } from "node:fs";
import {
  assistantMessage,
  classicRequest,
  execCommand,
  outputFor,
  replayOf,
  response,
  streamEvents,
  toSse,
} from "@callward/fixtures";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { createMemoryStore } from "../src/index.js";
import { bytesOf, contextWith, openHttp, overHttp } from "./support/transports.js";

const push = execCommand("git push");
const stream = toSse(streamEvents(response([push, replayOf(push)], { id: "resp_1" })));
const first = classicRequest([], { store: true });
const next = classicRequest([], { previous_response_id: "resp_1", input: [outputFor(push)] });

test("the terminal event waits until the carry is saved", async () => {
  const saves = [];
  const store = {
    get: async () => undefined,
    set: () => new Promise<void>((resolve) => saves.push(resolve)),
  };
  const { filter } = await openHttp(first, contextWith({ store, storeTimeoutMs: 60_000 }));
  const onDue = vi.fn();
  const due = Promise.resolve(filter.push(bytesOf(stream))).then(onDue);
  await vi.waitFor(() => expect(saves).toHaveLength(3));
  expect(onDue).not.toHaveBeenCalled();
  for (const save of saves) save();
  await due;
  expect(Buffer.from(onDue.mock.calls[0][0]).toString()).toContain("response.completed");
});

test.each([
  { name: "fails", operation: () => Promise.reject(new Error("down")) },
  { name: "hangs", operation: () => new Promise<never>(() => {}) },
])("traffic flows on when the store $name", async ({ operation }) => {
  const onStoreError = vi.fn();
  const context = contextWith({
    store: { get: operation, set: operation },
    storeTimeoutMs: 5,
    onStoreError,
  });
  expect(await overHttp({ ...next, store: true }, stream, { context })).toContain(
    "response.completed",
  );
  expect(onStoreError).toHaveBeenCalled();
});

test.each([
  "",
  "garbage",
  "null",
  '{"version":2,"value":{}}',
  '{"version":1,"value":{"carry":{"version":9}}}',
])("the stored value %j counts as lost", async (value) => {
  const store = { get: async () => value, set: async () => {} };
  expect((await openHttp(next, contextWith({ store }))).sent).toEqual([next]);
});

test("records of version 1 still open", async () => {
  const { records, requests } = JSON.parse(
    readFileSync(new URL("samples/store-v1.json", import.meta.url), "utf8"),
  );
  const values = new Map(
    Object.entries(records).map(([key, value]) => [key, JSON.stringify(value)]),
  );
  const findings = [];
  const store = { get: async (key) => values.get(key), set: async () => {} };
  const context = contextWith({ store, onFinding: ({ rule }) => findings.push(rule) });
  for (const { request, rules } of requests) {
    await overHttp(request, JSON.stringify(response([assistantMessage("So.")])), { context });
    expect(findings.splice(0)).toEqual(rules);
  }
  expect(requests).toHaveLength(4);
});

describe("the memory store", () => {
  test("forgets the least recently used values past its size", async () => {
    const store = createMemoryStore({ maxBytes: 5000 });
    for (const key of ["a", "b", "a", "c"]) await store.set(key, "x".repeat(1000));
    expect(
      await Promise.all(["a", "b", "c"].map(async (key) => (await store.get(key))?.length)),
    ).toEqual([1000, undefined, 1000]);
  });

  test("forgets a value past its age", async () => {
    const now = vi.spyOn(performance, "now").mockReturnValue(1);
    onTestFinished(() => now.mockRestore());
    const store = createMemoryStore({ ttlMs: 1000 });
    await store.set("a", "x");
    expect(await store.get("a")).toBe("x");
    now.mockReturnValue(2000);
    await vi.waitFor(async () => expect(await store.get("a")).toBeUndefined());
  });
});

test("time in which the process was busy does not count as the store's", async () => {
  const onStoreError = vi.fn();
  const get = async () => {
    await new Promise(setImmediate);
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 250);
    await new Promise((resolve) => setTimeout(resolve, 1));
    return undefined;
  };
  await openHttp(
    { input: "Go." },
    contextWith({ store: { get, set: async () => {} }, storeTimeoutMs: 200, onStoreError }),
  );
  expect(onStoreError).not.toHaveBeenCalled();
});
