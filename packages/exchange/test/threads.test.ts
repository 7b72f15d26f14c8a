import { createGuard } from "@callward/core";
import { assistantMessage, classicRequest, response } from "@callward/fixtures";
import { expect, test } from "vitest";
import { mapStore, recording, runTurn } from "./support/backend.js";

async function twoTurns(rules = {}) {
  const store = mapStore();
  const { records, context } = recording({ store, guard: createGuard({ rules }) });
  for (const instructions of ["Be brief.", "Be thorough."]) {
    const request = classicRequest([], { prompt_cache_key: "key", store: true, instructions });
    await runTurn("JSON", request, [{ response: response([assistantMessage("So.")]) }], context);
  }
  const values = [...store.values.values()].map((text) => JSON.parse(text).value);
  const fingerprints = values.flatMap((value) => (value.thread ?? value).fingerprint ?? []);
  return { last: records[1], fingerprints };
}

test("a changed prefix is in the turn's record", async () => {
  const { last, fingerprints } = await twoTurns();
  expect(last).toMatchObject({
    findings: [{ rule: "cache-break" }],
    usage: { isCacheBreak: true },
  });
  expect(fingerprints.map(({ version }) => version > 0)).toEqual([true, true]);
});

test("with cache-break off, the store gets the cache key and no hashes", async () => {
  const { last, fingerprints } = await twoTurns({ "cache-break": "off" });
  expect(last).toMatchObject({ findings: [], usage: { isCacheBreak: false } });
  const bare = { version: 0, key: "key" };
  expect(fingerprints).toEqual([bare, bare]);
});
