// The samples are what earlier builds wrote or took. If a test fails, mend the code, not the sample.
import { mkdirSync, mkdtempSync, readFileSync, rmSync, utimesSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createGuard, findCacheBreak, fingerprintOf, lineageOf } from "@callward/core";
import { guardHttp } from "@callward/exchange";
import { execCommand, outputFor, response, userMessage } from "@callward/fixtures";
import { loadConfig } from "@callward/proxy";
import { openLastingStore, Probes, resolveConfig } from "@callward/proxy/internal";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { run } from "../support/run.js";
import { checks, root } from "../support/workspace.js";

const stored = join(checks, "samples/stored");
const sample = (name: string) => JSON.parse(readFileSync(join(stored, name), "utf8"));
const callward = (...args: string[]) =>
  run([process.execPath, join(root, "apps/cli/dist/bin.js"), ...args], checks, {});

test("a config file of the first release gives the same settings", () => {
  const file = join(stored, "callward.toml");
  expect(loadConfig({ file, env: {} })).toEqual({ ...sample("callward.json"), configFile: file });
});

test("the rule ids and profile names of the first release, which config files and lessons hold", () => {
  const { rules, profiles } = sample("names.json");
  const guard = createGuard();
  expect(guard.rules().map(({ id }) => id)).toEqual(expect.arrayContaining(rules));
  expect(guard.profiles.map(({ name }) => name)).toEqual(expect.arrayContaining(profiles));
});

describe("a fingerprint of the first release", () => {
  const { request, output, fingerprint, lineage } = sample("fingerprint-v1.json");
  const input = [...request.input, ...output, outputFor(output.at(-1))];
  const breakAt = (changes: object) =>
    findCacheBreak(fingerprint, fingerprintOf({ ...request, input, ...changes }), "turn");

  test("holds for the next turn", () => {
    expect(breakAt({})).toBeUndefined();
  });

  test("shows a change", () => {
    expect(breakAt({ tools: request.tools.slice(0, 1) })?.kind).toBe("tool-removed");
    expect(breakAt({ input: input.with(1, userMessage("Hello.")) })?.path).toBe("$.input[1]");
  });

  test("has the same lineage", () => {
    expect(lineageOf(request.input)).toEqual(lineage);
  });
});

test.each(["capture-v1", "capture-v2"])("%s replays with its refusal", async (folder) => {
  // `check` exits with 1 on a finding, and `run` then throws all that it printed.
  await expect(callward("check", join(stored, folder))).rejects.toThrow(
    /2 findings.*request\.json: fixed missing-output.*response\.txt: fixed dedupe/s,
  );
});

// The records of chains and threads have their sample in packages/exchange.
test("stored lessons, deliveries and prompt sizes of version 1 still count", async () => {
  const { request, records } = sample("store-v1.json");
  // A lesson is forgotten after a day.
  const clock = vi.spyOn(Date, "now").mockReturnValue(Date.parse("2026-12-29T05:00Z"));
  onTestFinished(() => clock.mockRestore());
  const push = execCommand("git push");
  const input = [...request.input, push, outputFor(push, "pushed ".repeat(120))];
  const retry = { ...request, stream: false, input };
  const rulesAt = async (input_tokens: number) => {
    const rules: string[] = [];
    const { filter } = await guardHttp(
      {
        route: { kind: "create" },
        body: Buffer.from(JSON.stringify(retry)),
        send: async () => ({ status: 200 }),
        readRefusal: async () => "",
      },
      {
        guard: createGuard({ rules: { "cut-prompt": "fix" } }),
        store: { get: async (key) => JSON.stringify(records[key]), set: async () => {} },
        scope: "s",
        header: () => undefined,
        readStored: async () => undefined,
        models: { contextSizeOf: async () => 1000, switchesFor: async () => undefined },
        onFinding: ({ rule }) => rules.push(rule),
      },
    );
    const answer = response([push, execCommand("ls")], {
      usage: { input_tokens, output_tokens: 1, total_tokens: input_tokens + 1 },
    });
    await filter?.push(Buffer.from(JSON.stringify(answer)));
    await filter?.end();
    return new Set(rules);
  };
  expect(await rulesAt(990)).toEqual(new Set(["drop-fields", "dedupe"]));
  // Fewer tokens than the stored 950, for a longer prompt.
  expect(await rulesAt(900)).toEqual(new Set(["drop-fields", "cut-prompt"]));
});

test("probes of version 1 are found in the state folder, under the name that they had", async () => {
  const state = mkdtempSync(join(tmpdir(), "callward-state-"));
  const folder = join(state, "callward/store/backends");
  mkdirSync(folder, { recursive: true });
  for (const [name, record] of Object.entries(sample("probes-v1.json"))) {
    writeFileSync(join(folder, name), JSON.stringify(record));
    utimesSync(join(folder, name), new Date("2026-12-31"), new Date("2026-12-31"));
  }
  vi.stubEnv("XDG_STATE_HOME", state);
  const clock = vi.spyOn(Date, "now").mockReturnValue(Date.parse("2027-01-10T00:00Z"));
  const store = await openLastingStore(resolveConfig({ store: "disk" }).config);
  onTestFinished(() => {
    store.close();
    clock.mockRestore();
    vi.unstubAllEnvs();
    rmSync(state, { recursive: true });
  });
  expect(await new Probes(store, "http://localhost:8000/v1").under("openai")).toMatchObject([
    { model: "qwen3", switches: { rules: ["system-first"] } },
  ]);
});
