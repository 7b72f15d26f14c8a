import { expect, test } from "vitest";
import { createGuard, OptionsError, type GuardOptions } from "../src/index.js";
import { frozen } from "./support/frozen.js";

const rule = { id: "mine", summary: "Mine.", inspect: () => undefined };

test.each<[unknown, RegExp]>([
  [null, /Invalid options: .*expected object/],
  [{ dryrun: true }, /"dryrun"/],
  [{ dryRun: "yes" }, /option dryRun: .*boolean/],
  [{ profile: "olama" }, /unknown profile "olama"; expected one of .*ollama/],
  [{ profiles: [{ name: "a", extends: ["b"] }] }, /profiles\[0\]\.extends: unknown profile "b"/],
  [
    { profiles: [{ name: "a", rules: ["dedup"] }] },
    /profiles\[0\]\.rules: unknown profile rule "dedup"/,
  ],
  [{ profiles: [{ name: "a", extends: ["A"] }] }, /profiles\[0\]\.extends: .*cannot extend itself/],
  [{ rules: { dedup: "off" } }, /unknown rule "dedup"; expected one of .*dedupe/],
  [{ rules: { dedupe: "on" } }, /rules\.dedupe: .*"fix"/],
  [{ rules: { "restore-call": "off" } }, /must stay on/],
  [{ sideEffects: "send_*" }, /sideEffects: .*array/],
  [{ sideEffects: [""] }, /sideEffects\[0\]/],
  [{ callRules: [{ ...rule, id: "My Rule" }] }, /callRules\[0\]: .*lower-case/],
  [{ callRules: [{ ...rule, id: "dedupe" }] }, /"dedupe" is taken/],
  [{ callRules: [rule, rule] }, /callRules\[1\]\.id/],
])("refuses %j", (options, message) => {
  const construct = () => createGuard(options as GuardOptions);
  expect(construct).toThrow(OptionsError);
  expect(construct).toThrow(message);
});

test("takes frozen options, and profile names in any letter case", () => {
  const guard = createGuard(
    frozen({ profile: "MINE", profiles: [{ name: "mine", extends: ["Ollama"] }] }),
  );
  expect([guard.profile.name, guard.allowsWebSocket]).toEqual(["mine", false]);
  expect(guard.withProfile("OpenAI").allowsWebSocket).toBe(true);
  expect(() => guard.withProfile("nobody")).toThrow(OptionsError);
});

test("a profile extends the built-in one whose name it takes", () => {
  const guard = createGuard({
    profile: "ollama",
    profiles: [
      { name: "Ollama", extends: ["ollama", "copilot"], rules: ["describe-tools"] },
      { name: "spark", extends: ["spark"], dropFields: ["user"] },
    ],
  });
  const fixing = guard.rules().flatMap(({ id, mode }) => (mode === "fix" ? id : []));
  expect(fixing).toEqual(expect.arrayContaining(["inline-refs", "item-ids", "describe-tools"]));
  expect(guard.allowsWebSocket).toBe(false);

  const model = "gpt-5.3-codex-spark";
  const { request } = guard.open({ model, user: "me", reasoning: { summary: "auto" } });
  expect(request).toEqual({ model, reasoning: {} });
});

test.each<[GuardOptions, string, string]>([
  [{ profile: "copilot", profiles: [{ name: "copilot" }] }, "drop-tools", "off"],
  [{}, "dedupe", "fix"],
  [{}, "legal-names", "off"],
  [{ profile: "copilot" }, "drop-tools", "fix"],
  [{ profile: "copilot", rules: { "item-ids": "off" } }, "item-ids", "off"],
  [{ dryRun: true, rules: { dedupe: "fix" } }, "dedupe", "report"],
  [{ dryRun: true }, "legal-names", "off"],
  [{ callRules: [rule] }, "mine", "fix"],
])("with %j, %s runs in mode %s", (options, id, mode) => {
  expect(
    createGuard(options)
      .rules()
      .find((each) => each.id === id)?.mode,
  ).toBe(mode);
});

test("a user's rule may not have the id of a built-in one", () => {
  expect(() => createGuard({ callRules: [{ ...rule, id: "max-tools" }] })).toThrow(/is taken/);
});

test("a guard picks its profile by host, unless one is named or the client needs none", () => {
  const picked = (url: string, options = {}, headers: Record<string, string> = {}) =>
    createGuard(options).forUpstream(url, (name) => headers[name]).profile.name;
  expect(picked("https://api.x.ai/v1")).toBe("xai");
  expect(picked("https://api.x.ai/v1", { profile: "openai" })).toBe("openai");
  expect(picked("https://chatgpt.com/backend-api/codex")).toBe("chatgpt");
  expect(picked("https://chatgpt.com/backend-api/codex", {}, { originator: "codex_exec" })).toBe(
    "openai",
  );
  expect(
    picked("http://127.0.0.1:9000", { profiles: [{ name: "p", hosts: ["127.0.0.1:9000"] }] }),
  ).toBe("p");
});
