// Which config files count, and how they combine.
import {
  cpSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { grantTrust } from "../src/config/trust.js";
import { type ConfigSources, loadConfig } from "../src/index.js";
import { userFolder } from "../src/user-folders.js";

const A = "http://127.0.0.1:9001/v1";
const B = "http://127.0.0.1:9002/v1";
const USER = "config/callward/config.toml";
const PROJECT = "project/callward.toml";

/** A user with these files, who has trusted the project's. */
function userWith(files: Record<string, string>) {
  const root = mkdtempSync(join(tmpdir(), "callward-files-"));
  onTestFinished(() => rmSync(root, { recursive: true }));
  const at = (name: string): string => join(root, name);
  function write(name: string, text: string): void {
    mkdirSync(dirname(at(name)), { recursive: true });
    writeFileSync(at(name), text);
  }
  for (const [name, text] of Object.entries(files)) write(name, text);
  const env = { XDG_CONFIG_HOME: at("config"), XDG_STATE_HOME: at("state") };
  if (files[PROJECT]) grantTrust(at(PROJECT), files[PROJECT], env);
  const warnings: string[] = [];
  const load = (sources: ConfigSources = {}) =>
    loadConfig({
      cwd: at("project"),
      warn: (line) => warnings.push(line),
      ...sources,
      env: { ...env, ...sources.env },
    });
  const record = (): string => {
    const folder = at("state/callward/trust");
    return join(folder, readdirSync(folder)[0] ?? "");
  };
  return { at, write, load, warnings, record };
}

test.each([
  ["linux", { HOME: "/h" }, "/h/.config", "/h/.local/state"],
  ["linux", { HOME: "/h", XDG_CONFIG_HOME: "/c", XDG_STATE_HOME: "/s" }, "/c", "/s"],
  [
    "linux",
    { HOME: "/h", XDG_CONFIG_HOME: ".", XDG_STATE_HOME: "" },
    "/h/.config",
    "/h/.local/state",
  ],
  ["linux", { HOME: "" }, undefined, undefined],
  ["darwin", { HOME: "/h" }, "/h/Library/Application Support", "/h/Library/Application Support"],
  ["win32", { APPDATA: "/roaming", LOCALAPPDATA: "/local" }, "/roaming", "/local"],
] as const)("the user's folders on %s with %j", (platform, env, config, state) => {
  expect([userFolder("config", env, platform), userFolder("state", env, platform)]).toEqual(
    [config, state].map((parent) => parent && join(parent, "callward")),
  );
});

describe("the user's file and a trusted one", () => {
  const files = {
    [USER]: `port = 1\nhost = "::1"\ncapture = "saved"\nside_effects = ["a"]
      profiles = [{ name = "mine" }, { name = "Both", max_tools = 1 }]`,
    [PROJECT]: 'port = 2\ndry_run = true\nside_effects = ["b"]\nprofiles = [{ name = "both" }]',
    "named.toml": "port = 3",
  };

  test("merge under the variables, and their lists add up", () => {
    const { load, at } = userWith(files);
    expect(load({ env: { CALLWARD_DRY_RUN: "no" } })).toEqual({
      port: 2,
      host: "::1",
      dryRun: false,
      capture: at("config/callward/saved"),
      sideEffects: [{ tool: "a" }, { tool: "b" }],
      profiles: [{ name: "mine" }, { name: "both" }],
      upstream: {},
      userConfigFile: at(USER),
      configFile: at(PROJECT),
    });
  });

  test("both give way to a named file, which needs no trust", () => {
    const { load, at, write } = userWith(files);
    write(PROJECT, "not TOML");
    const file = at("named.toml");
    expect(load({ file })).toEqual({ port: 3, upstream: {}, configFile: file });
  });

  test("a mistake names the file that has it", () => {
    const { load, at } = userWith({ ...files, [USER]: 'profile = "none"' });
    expect(load).toThrow(`${at(USER)}: profile: unknown profile`);
  });
});

describe("trust", () => {
  const files = { [PROJECT]: 'rule_module = "rules.mjs"', "project/rules.mjs": "// one" };

  test.each([PROJECT, "project/rules.mjs"])("ends when %s changes", (name) => {
    const { load, write } = userWith(files);
    write(name, `${files[name]} `);
    expect(load).toThrow("has changed since you trusted it");
    write(name, files[name]);
    expect(load().ruleModule).toContain("rules.mjs");
  });

  test("follows a link to the folder, but neither a copy nor a link to the file", () => {
    const { load, at } = userWith(files);
    symlinkSync(at("project"), at("alias"));
    cpSync(at("project"), at("copy"), { recursive: true });
    mkdirSync(at("clone"));
    symlinkSync(at(PROJECT), at("clone/callward.toml"));
    expect(load({ cwd: at("alias") }).configFile).toBe(at("alias/callward.toml"));
    expect(() => load({ cwd: at("copy") })).toThrow("is not trusted");
    expect(() => load({ cwd: at("clone") })).toThrow("is not trusted");
  });

  test.skipIf(process.platform === "win32")("is recorded for the user alone", () => {
    const { record, at } = userWith(files);
    const modes = [record(), at("state/callward")].map((path) => statSync(path).mode & 0o777);
    expect(modes).toEqual([0o600, 0o700]);
  });

  test("is recorded in version 1, and a record of another kind grants nothing", () => {
    const { load, record } = userWith({ [PROJECT]: "port = 1" });
    const stored = JSON.parse(readFileSync(record(), "utf8"));
    expect(stored).toEqual({
      version: 1,
      path: expect.stringMatching(/callward\.toml$/),
      content: "35d2f0c56ce2c303385501271e2cceb4d0825eaee3d8785df739fe42859d6d4a",
    });
    for (const text of ["{", JSON.stringify({ ...stored, version: 2 })]) {
      writeFileSync(record(), text);
      expect(load).toThrow("is not trusted");
    }
  });
});

describe("a key", () => {
  const held = `api_key = "k"\nheaders = { x-token = "t", x-team = "blue" }\nquery = { sig = "s" }`;
  const forA = `[upstream]\nurl = "${A}"\n${held}`;
  const forNoUrl = `[upstream]\n${held}`;
  const toB = { flags: { upstream: B } };

  test.each<[string, Record<string, string>, ConfigSources]>([
    ["a flag", { [USER]: forA }, toB],
    ["a variable", { [USER]: forA }, { env: { CALLWARD_UPSTREAM: B } }],
    ["a trusted file", { [USER]: forA, [PROJECT]: `upstream = "${B}"` }, {}],
    ["a flag, over a named file", { "project/a.toml": forA }, { ...toB, file: "a.toml" }],
    ["a flag, in place of OpenAI", { [USER]: forNoUrl }, toB],
  ])("does not follow when %s names another upstream", (_, files, sources) => {
    const { load, warnings } = userWith(files);
    expect(load(sources).upstream).toEqual({ url: B, headers: { "x-team": "blue" }, query: {} });
    expect(warnings).toEqual([expect.stringContaining(`is not sent to ${B}.`)]);
  });

  test.each<[string, Record<string, string>, ConfigSources]>([
    ["its own upstream", { [USER]: forA }, { flags: { upstream: "http://localhost:9001/v1/" } }],
    ["the user's upstream", { [USER]: `upstream = "${A}"`, [PROJECT]: forNoUrl }, {}],
    ["the flag's, from a named file", { "project/a.toml": forNoUrl }, { ...toB, file: "a.toml" }],
    [
      "the flag's, from a variable",
      { [USER]: `upstream = "${A}"` },
      { ...toB, env: { CALLWARD_UPSTREAM_API_KEY: "k" } },
    ],
  ])("goes to %s", (_, files, sources) => {
    const { load, warnings } = userWith(files);
    expect(load(sources).upstream).toMatchObject({ apiKey: "k" });
    expect(warnings).toEqual([]);
  });
});
