import { createGuard } from "@callward/core";
import { request, response } from "@callward/fixtures";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { lessonsIn } from "../src/index.js";
import { mapStore, recording, refusal, runTurn, TRANSPORTS } from "./support/backend.js";

const guard = createGuard({ rules: { learn: "fix" } });
const warm = request({ temperature: 0.2 });
const refused = refusal("Unsupported parameter: 'temperature'. You said: SECRET");
const accepted = { response: response([]) };
const LESSON = { dropFields: ["temperature"] };

function learning(overrides = {}) {
  const store = mapStore();
  return { store, ...recording({ guard, store, baseUrl: "http://a.test/v1", ...overrides }) };
}

async function isApplied(context, body = warm) {
  const { sent } = await runTurn("JSON", body, [accepted], context);
  return sent[0].temperature === undefined;
}

describe.each(TRANSPORTS)("on %s", (transport) => {
  test("what worked is told once, and spares the next turn a refusal", async () => {
    const { records, context, store } = learning();
    const first = await runTurn(transport, warm, [refused, accepted], context);
    const next = await runTurn(transport, warm, [accepted], context);
    expect(next.sent).toEqual([first.sent[1]]);
    expect(records.map(({ lessons }) => lessons)).toEqual([[LESSON], [LESSON]]);
    expect(records.map(({ findings }) => findings.filter(({ rule }) => rule === "learn"))).toEqual([
      [
        {
          rule: "learn",
          action: "fixed",
          message: "The backend refused the field `temperature`; the backend's default now holds.",
        },
      ],
      [],
    ]);
    expect(JSON.stringify([...store.values])).not.toMatch(/SECRET|a\.test/);
  });

  test.each([
    ["is refused too", refused],
    ["fails", { response: response([], { status: "failed" }) }],
  ])("a resend that %s leaves no lesson", async (_, step) => {
    const { records, context } = learning();
    await runTurn(transport, warm, [refused, step], context);
    expect(records[0].lessons).toEqual([]);
    expect(await isApplied(context)).toBe(false);
  });

  test("there are at most eight resends", async () => {
    const types = Array.from({ length: 12 }, (_, n) => `tool_${n}`);
    const script = types.map((type) => refusal(`Unsupported tool: '${type}'`));
    const body = request({ tools: types.map((type) => ({ type })) });
    const { sent, got } = await runTurn(transport, body, script, learning().context);
    expect(sent).toHaveLength(9);
    expect(got.error.message).toContain("tool_8");
  });

  test("a dry run neither resends nor stores", async () => {
    const { context, store } = learning({
      guard: createGuard({ rules: { learn: "fix" }, dryRun: true }),
    });
    expect((await runTurn(transport, warm, [refused, accepted], context)).sent).toHaveLength(1);
    expect(store.values.size).toBe(0);
  });
});

test("a lesson holds for one caller, upstream and model, and only while the rule is on", async () => {
  const { context } = learning();
  await runTurn("JSON", warm, [refused, accepted], context);
  expect(await isApplied({ ...context, scope: "another" })).toBe(false);
  expect(await isApplied({ ...context, baseUrl: "http://a.test/other" })).toBe(false);
  expect(await isApplied(context, { ...warm, model: "another" })).toBe(false);
  expect(await isApplied({ ...context, guard: createGuard({ rules: { learn: "report" } }) })).toBe(
    false,
  );
  expect(await isApplied(context)).toBe(true);
});

describe("a lesson is tried without", () => {
  const later = (hours: number) => {
    onTestFinished(() => void vi.useRealTimers());
    vi.setSystemTime(Date.now() + hours * 3_600_000);
  };

  test("after an hour, and goes when the backend takes the original", async () => {
    const { context, records } = learning();
    await runTurn("JSON", warm, [refused, accepted], context);
    later(0.9);
    expect(await isApplied(context)).toBe(true);
    later(0.2);
    expect([await isApplied(context), await isApplied(context)]).toEqual([false, false]);
    expect(records.at(-1).lessons).toEqual([]);
  });

  test("ever more seldom while it is needed, whatever the refusal then says", async () => {
    const { context } = learning();
    await runTurn("JSON", warm, [refused, accepted], context);
    later(1.1);
    const { sent, got } = await runTurn("JSON", warm, [refusal("", 503), accepted], context);
    expect([sent.map(({ temperature }) => temperature), got.status]).toEqual([
      [0.2, undefined],
      "completed",
    ]);
    later(3.9);
    expect(await isApplied(context)).toBe(true);
    later(0.2);
    expect(await isApplied(context)).toBe(false);
  });

  test("only by a request that it changes", async () => {
    const { context } = learning();
    await runTurn("JSON", warm, [refused, accepted], context);
    later(1.1);
    await runTurn("JSON", request(), [accepted], context);
    expect(await isApplied(context)).toBe(true);
  });
});

test("a turn that reached the bound is continued by the next", async () => {
  const { context } = learning();
  const types = Array.from({ length: 12 }, (_, n) => `tool_${"abcdefghijkl"[n]}`);
  const script = [...types.map((type) => refusal(`Unsupported tool: '${type}'`)), accepted];
  const body = request({ tools: types.map((type) => ({ type })) });
  await runTurn("JSON", body, script, context);
  const { sent, got } = await runTurn("JSON", body, script.slice(8), context);
  expect([sent.length, got.status]).toEqual([5, "completed"]);
});

test("the store's value tells what was learned, of which model, and why", async () => {
  const { context, store } = learning({ upstream: "b.test" });
  const body = request({ tools: [{ type: "web_search" }], reasoning: { effort: "minimal" } });
  const words = "These tools cannot be used with reasoning.effort 'minimal': web_search.";
  await runTurn(
    "JSON",
    body,
    [{ status: 400, body: { error: { message: words, param: "tools" } } }, accepted],
    context,
  );
  const [, text] = [...store.values].find(([key]) => key.startsWith("callward:lessons:"));
  expect(lessonsIn(text)).toMatchObject({
    upstream: "b.test",
    model: body.model,
    lessons: [
      {
        message: expect.stringMatching(/`web_search`, in requests with `reasoning.effort=minimal`/),
      },
    ],
  });
  expect(lessonsIn("{")).toBeUndefined();
});

test("the endpoint that counts tokens teaches nothing about the one that answers", async () => {
  const { context } = learning();
  const { sent } = await runTurn("JSON", warm, [refused, accepted], context, { kind: "input" });
  expect(sent).toHaveLength(2);
  expect(await isApplied(context)).toBe(false);
});

test("a damaged record counts as absent", async () => {
  const { context, store } = learning();
  await runTurn("JSON", warm, [refused, accepted], context);
  for (const [key, value] of store.values) {
    store.values.set(key, value.replace('["temperature"]', "7"));
  }
  expect(await isApplied(context)).toBe(false);
});
