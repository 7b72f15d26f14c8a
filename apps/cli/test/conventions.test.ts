import { fromSse, functionCall, readStory, replayOf, request } from "@callward/fixtures";
import { describe, expect, test } from "vitest";
import manifest from "../package.json" with { type: "json" };
import { callward, post, startBackend, startServe } from "./support/callward.js";
import { invoke } from "./support/in-process.js";

test("--version is the package's", async () => {
  expect(await callward(["--version"])).toEqual({
    code: 0,
    stdout: `${manifest.version}\n`,
    stderr: "",
  });
});

test.each([
  "serve",
  "codex",
  "run",
  "doctor",
  "demo",
  "check",
  "cache-diff",
  "rules",
  "profiles",
  "trust",
])("%s --help has an example", async (command) => {
  const run = await invoke([command, "--help"]);
  expect(run).toMatchObject({ code: 0, stderr: "" });
  expect(run.stdout).toContain(`Examples:\n  callward ${command}`);
});

test.each([
  { args: [], says: "Usage: callward" },
  { args: ["chek"], says: "Did you mean check?" },
  { args: ["serve", "--port", "http"], says: "Expected a number from 0 to 65535" },
  { args: ["serve", "--upstream", "nowhere"], says: "--upstream: expected a base URL" },
  { args: ["rules", "--profile", "nope"], says: 'unknown profile "nope"' },
  { args: ["rules", "--config", "gone.toml"], says: "gone.toml" },
  { args: ["run"], says: "missing required argument 'command'" },
  { args: ["check", "--request", "-", "-"], says: "standard input can be read only once" },
])("$args is misuse", async ({ args, says }) => {
  const run = await invoke(args);
  expect(run).toMatchObject({ code: 2, stdout: "", stderr: expect.stringContaining(says) });
  expect(run.stderr).not.toMatch(/^\s+at /m);
});

test("colour is only for a terminal that wants it", async () => {
  expect((await callward(["profiles"], { env: { FORCE_COLOR: "1" } })).stdout).toContain("\x1b[1m");
  expect((await callward(["profiles"], { env: { NO_COLOR: "1" } })).stdout).not.toContain("\x1b");
});

test("serve takes its flags, and ends cleanly on SIGTERM", async () => {
  const [mail, pay] = [functionCall("send_mail", {}), functionCall("pay", {})];
  const upstream = await startBackend({ script: [[mail, replayOf(mail), pay, replayOf(pay)]] });
  const { origin, stop } = await startServe(upstream, [
    "--side-effect",
    "send_*",
    "--side-effect",
    "pay",
  ]);
  expect((await fetch(`${origin}/healthz`)).status).toBe(200);
  const calls = readStory(fromSse(await post(origin, request({ stream: true }))));
  expect(calls.map(({ name }) => name)).toEqual(["send_mail", "pay"]);
  expect((await stop()).code).toBe(0);
});

describe("rules and profiles", () => {
  const config = `profile = "mine"\n[rules]\ndedupe = "report"\n[[profiles]]\nname = "mine"\nrules = ["inline-refs"]`;

  test("rules shows the modes in force", async () => {
    const { stdout } = await invoke(["rules"], { config });
    expect(stdout).toMatch(/^dedupe +report +\S/m);
    expect(stdout).toMatch(/^inline-refs +fix /m);
    expect(stdout).toMatch(/^flatten-namespaces +off /m);
  });

  test("rules shows what the proxy turns on, whatever profile is named", async () => {
    expect((await invoke(["rules"])).stdout).toMatch(/^learn +fix /m);
    expect((await invoke(["rules", "--profile", "openai"])).stdout).toMatch(/^learn +fix /m);
  });

  test("rules --model adds the model's profile", async () => {
    const { stdout } = await invoke(["rules", "--json", "--model", "gpt-5.3-codex-spark"]);
    expect(JSON.parse(stdout)).toContainEqual(
      expect.objectContaining({ id: "flatten-namespaces", mode: "fix" }),
    );
  });

  test("profiles marks the chosen one", async () => {
    const { stdout } = await invoke(["profiles", "--json"], { config });
    const all: { name: string; chosen: boolean }[] = JSON.parse(stdout);
    expect(all.filter(({ chosen }) => chosen)).toMatchObject([{ name: "mine" }]);
    expect(all.map(({ name }) => name)).toContain("functions-only");
  });
});

describe("demo", () => {
  test("shows each fault and its repair, whatever the user's settings", async () => {
    const trap = await startBackend();
    const { code, stdout } = await callward(["demo", "--json"], {
      files: { "callward.toml": "dry_run = true" },
      env: { CALLWARD_DRY_RUN: "true", HTTP_PROXY: trap.origin, http_proxy: trap.origin },
    });
    const act = (without: string, guarded: string, rule: string): object => ({
      unguarded: { ok: false, text: expect.stringContaining(without) },
      guarded: { ok: true, text: expect.stringContaining(guarded) },
      findings: expect.arrayContaining([expect.objectContaining({ rule, action: "fixed" })]),
    });
    expect(code).toBe(0);
    expect(JSON.parse(stdout)).toMatchObject([
      act("`git push` 2 times", "`git push`", "dedupe"),
      act("multi_tool_use.parallel", "`npm publish` and `git status`", "open-parallel"),
      act("`execexec` 10 times", "`npm test`", "self-namespace"),
      act("HTTP 400", "`npm test`", "lower-custom-tools"),
      act("HTTP 404", "`npm test`", "lower-custom-tools"),
      act("prompt_cache_key", "whole prefix", "fork-cache-key"),
    ]);
  });

  test("has a line for each run", async () => {
    const run = await invoke(["demo"]);
    expect(run.stdout.match(/✗ without.*\n {2}✓ with/g)).toHaveLength(6);
    expect(run.stderr).toBe("");
  });
});
