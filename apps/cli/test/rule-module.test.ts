import { existsSync } from "node:fs";
import { join } from "node:path";
import { classicRequest, execCommand } from "@callward/fixtures";
import { expect, test } from "vitest";
import { callward, folderWith, post, startBackend, startServe } from "./support/callward.js";
import { invoke } from "./support/in-process.js";

const MODULE = `import { writeFileSync } from "node:fs";
writeFileSync(new URL("loaded", import.meta.url), "");
export default [{ id: "ask-first", summary: "Ask.", inspect: (call) => ({ action: "refuse", reason: "Not " + call.arguments }) }];`;
const files = {
  "callward.toml": 'rule_module = "my rules/own.mjs"\n[rules]\nask-first = "fix"\n',
  "my rules/own.mjs": MODULE,
};

test("serve gives the client a refusal's reason, and keeps it out of the log", async () => {
  const upstream = await startBackend({ script: [[execCommand("secret-command")]] });
  const proxy = await startServe(upstream, ["--config", "callward.toml"], {
    files,
    env: { CALLWARD_LOG_LEVEL: "debug" },
  });
  expect(await post(proxy.origin, classicRequest())).toMatch(
    /response\.failed.*Not .*secret-command/,
  );
  const { stdout, stderr } = await proxy.stop();
  expect(stderr).toContain("ask-first");
  expect(stdout + stderr).not.toContain("secret-command");
});

test.each([
  ["rules"],
  [
    "run",
    "--upstream",
    "http://127.0.0.1:9/v1",
    "--profile",
    "openai",
    "--",
    process.execPath,
    "-v",
  ],
])("%s runs the module only if the config file was named", async (...args) => {
  const cwd = folderWith(files);
  const wasLoaded = () => existsSync(join(cwd, "my rules/loaded"));
  const found = await invoke(args, { cwd });
  expect([found.code, wasLoaded()]).toEqual([2, false]);
  expect(found.stderr).toContain("callward trust");

  const named = await callward(args, { cwd, env: { CALLWARD_CONFIG: "callward.toml" } });
  expect([named.code, wasLoaded()]).toEqual([0, true]);
});

test.each([
  [undefined, "there is no such file"],
  ["export default {", "cannot be loaded (SyntaxError"],
  ["export const rule = {};", "as its default export"],
  ['export default { id: "mine" };', "rule 1: expected { id, summary, inspect }"],
  ['export default { id: "dedupe", summary: "", inspect() {} };', '"dedupe" is taken'],
])("a module of %j stops start-up", async (text, cause) => {
  const { code, stderr } = await invoke(["rules"], {
    files: text ? { "own.mjs": text } : {},
    env: { CALLWARD_RULE_MODULE: "own.mjs" },
  });
  expect(code).toBe(2);
  expect(stderr).toContain("own.mjs");
  expect(stderr).toContain(cause);
});

test("a mode for a rule that the module lacks is a mistake", async () => {
  const env = { CALLWARD_CONFIG: "callward.toml", CALLWARD_RULES_ASK_FRIST: "off" };
  const { code, stderr } = await invoke(["rules"], { files, env });
  expect([code, stderr]).toEqual([2, expect.stringContaining('unknown rule "ask-frist"')]);
});
