import { appendFileSync, existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import {
  callward,
  folderWith,
  startBackend,
  startCallward,
  TIMEOUT_MS,
} from "./support/callward.js";
import { invoke } from "./support/in-process.js";

const NOWHERE = ["--upstream", "http://127.0.0.1:9/v1"];

const ruleNamed = (id: string): string =>
  `export default { id: "${id}", summary: "A rule.", inspect() {} };`;

/** A folder with these files, and a user whose state lasts from one command to the next. */
function project(files: Record<string, string>, config?: string) {
  const options = { cwd: folderWith(files), env: { XDG_STATE_HOME: folderWith() }, config };
  const run = (...args: string[]) => invoke(args, options);
  async function modes(...args: string[]): Promise<Record<string, string>> {
    const { code, stdout, stderr } = await run("rules", "--json", ...args);
    expect(code, stderr).toBe(0);
    return Object.fromEntries(JSON.parse(stdout).map(({ id, mode }) => [id, mode]));
  }
  return { ...options, options, run, modes };
}

test.each([
  ["serve", "--port", "0", ...NOWHERE],
  ["codex", ...NOWHERE],
  ["run", ...NOWHERE, "--", process.execPath, "-v"],
  ["doctor", ...NOWHERE],
  ["check", "-"],
  ["lessons", "--port", "9"],
  ["rules"],
  ["profiles"],
])("%s stops beside a file that is not trusted", async (...args) => {
  const { options, cwd } = project({ "callward.toml": 'capture = "saved"' });
  expect(await callward(args, options)).toEqual({
    code: 2,
    stdout: "",
    stderr: expect.stringMatching(/callward\.toml is not trusted.*`callward trust`.*`--config /),
  });
  expect(existsSync(join(cwd, "saved"))).toBe(false);
});

test("the file counts from `trust` until it changes, or until `trust --revoke`", async () => {
  const { run, modes, cwd } = project({ "callward.toml": 'rules.dedupe = "off"\n' });
  expect(await run("trust")).toMatchObject({
    code: 0,
    stdout: expect.stringContaining("is trusted until it changes. It sets rules."),
  });
  expect((await modes()).dedupe).toBe("off");

  appendFileSync(join(cwd, "callward.toml"), "dry_run = true\n");
  expect(await run("rules")).toMatchObject({ code: 2, stderr: expect.stringContaining("changed") });
  await run("trust", "callward.toml");
  expect((await run("rules")).code).toBe(0);

  expect((await run("trust", "--revoke")).stdout).toContain("is no longer trusted");
  expect((await run("rules")).code).toBe(2);
});

test.each([
  [undefined, "fix"],
  ['rules.dedupe = "report"', "report"],
])("the way to go on without the file keeps the user's own: %s", async (own, mode) => {
  const { options } = project({ "callward.toml": 'rules.dedupe = "off"' });
  const env = { XDG_CONFIG_HOME: folderWith(own ? { "callward/config.toml": own } : {}) };
  const { stderr } = await invoke(["rules"], { ...options, env });
  const [, file = ""] = /`--config "?(.*?)"?`/.exec(stderr) ?? [];
  const { stdout } = await invoke(["rules", "--config", file], { ...options, env });
  expect(stdout).toMatch(new RegExp(`^dedupe +${mode} `, "m"));
});

test("a trusted file's rule module runs beside the user's own, not in its place", async () => {
  const mine = join(folderWith({ "mine.mjs": ruleNamed("mine") }), "mine.mjs");
  const { run, modes } = project(
    { "callward.toml": 'rule_module = "theirs.mjs"', "theirs.mjs": ruleNamed("theirs") },
    `rule_module = '${mine}'\nrules.mine = "report"`,
  );
  await run("trust");
  expect(await modes()).toMatchObject({ mine: "report", theirs: "fix" });
});

test.each([
  { files: {}, args: [], says: "callward.toml: cannot read the config file (ENOENT)" },
  { files: { "callward.toml": "prot = 1" }, args: [], says: "did you mean port?" },
  { files: { "callward.toml": 'rule_module = "a.mjs"' }, args: [], says: "a.mjs (ENOENT)" },
  { files: { "other.toml": "" }, args: ["other.toml"], says: "needs no trust" },
])("trust refuses, and says: $says", async ({ files, args, says }) => {
  const { run, env } = project(files);
  expect(await run("trust", ...args)).toMatchObject({
    code: 2,
    stderr: expect.stringContaining(says),
  });
  expect(existsSync(join(env.XDG_STATE_HOME, "callward"))).toBe(false);
});

test.skipIf(process.platform === "win32")(
  "SIGHUP takes a change only once it is trusted",
  async () => {
    const { cwd, options } = project({ "callward.toml": "" });
    const { url } = await startBackend();
    const serve = startCallward(["serve", "--port", "0", "--upstream", url], options);
    const origin = await serve.printed(/http:\/\/127\.0\.0\.1:\d+(?=\s)/);
    let log = "";
    serve.child.stderr.on("data", (chunk) => (log += chunk));
    async function statusAfterReload(logged: RegExp): Promise<number> {
      serve.child.kill("SIGHUP");
      await vi.waitFor(() => expect(log).toMatch(logged), TIMEOUT_MS);
      return (await fetch(`${origin}/metrics`)).status;
    }

    appendFileSync(join(cwd, "callward.toml"), 'token = "t"');
    expect(await statusAfterReload(/old settings stay.*callward trust/)).toBe(200);
    await callward(["trust"], options);
    expect(await statusAfterReload(/were reloaded/)).toBe(401);
  },
);
