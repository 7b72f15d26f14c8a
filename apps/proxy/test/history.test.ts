// The bounds of the status page's history, which take more turns than a test should send.
import { expect, test } from "vitest";
import { Activity } from "../src/monitor/activity.js";
import { queryFrom } from "../src/status/query.js";
import { turnList } from "../src/status/turn-list.js";

const incident = { rule: "dedupe", action: "fixed", message: "Hidden." };

function afterTurns(total: number, fieldsOf: (at: number) => object) {
  const activity = new Activity();
  for (let at = 0; at < total; at++) {
    const start = { id: `turn-${at}.`, time: at * 1000, route: "create", api: "responses" };
    const end = { outcome: "completed", durationMs: 1, attempts: [], lessons: [], findings: [] };
    activity.addTurn({ ...start, ...end, ...fieldsOf(at) }, { reason: undefined });
  }
  const list = (query = "") =>
    turnList(activity, { now: 0, mayQuote: true, query: queryFrom(`/?${query}`) }).markup;
  return { turns: activity.history.turns, list };
}

test("5,000 turns are kept, of which the page has 20, and it says when more were dropped", () => {
  expect(afterTurns(5000, () => ({})).list()).not.toContain("dropped");
  const { list } = afterTurns(5003, () => ({}));
  expect(list()).toMatch(/1 to 20 of 5,000 turns.*3 older turns were dropped, up to 19\d\d-/s);
  expect(list().match(/<details/g)).toHaveLength(20);
  expect(list("q=turn-2.")).toContain("No turn matches");
  expect(list("q=turn-3.")).toContain("<details open>");
  expect(list("held=turn-3.")).toContain('id="turn-3."');
});

test("an incident outlasts a storm of failures, and a storm of incidents leaves room for new turns", () => {
  const storm = afterTurns(6000, (at) =>
    at === 5 ? { findings: [incident] } : { outcome: "cut" },
  );
  expect(storm.list("q=incident")).toContain('id="turn-5."');
  const { turns } = afterTurns(6000, (at) => ({ findings: at < 5900 ? [incident] : [] }));
  expect([turns[0].id, turns.length]).toEqual(["turn-1000.", 5000]);
});

test("turns with very many findings are cut short, and fewer of them are kept", () => {
  const findings = Array.from({ length: 100 }, (_, at) => ({
    ...incident,
    message: `${at % 50} ${"long ".repeat(200)}`,
  }));
  const { turns, list } = afterTurns(500, () => ({ findings }));
  expect(turns.length).toBeLessThan(400);
  expect(list()).toContain("The log has 20 more findings.");
});
