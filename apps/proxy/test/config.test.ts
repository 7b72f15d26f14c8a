import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { homedir, tmpdir } from "node:os";
import { join } from "node:path";
import { afterEach, beforeEach, describe, expect, test } from "vitest";
import { resolveConfig } from "../src/config/resolve.js";
import { ConfigError, type ConfigSources, loadConfig } from "../src/index.js";

type Setup = ConfigSources & { readonly toml?: string | Uint8Array };

const URL_A = "http://127.0.0.1:9001/v1";
const URL_B = "http://127.0.0.1:9002/v1";
const SECRET = "sk-planted-secret";

let cwd: string;
beforeEach(() => {
  cwd = mkdtempSync(join(tmpdir(), "callward-config-"));
});
afterEach(() => rmSync(cwd, { recursive: true }));

function load({ toml, env, ...sources }: Setup) {
  const file = join(cwd, "callward.toml");
  if (toml !== undefined) writeFileSync(file, toml);
  return loadConfig({
    file: toml === undefined ? undefined : file,
    env: { XDG_CONFIG_HOME: cwd, ...env },
    cwd,
    ...sources,
  });
}

/** The guard's settings as they were read, and the proxy's own with their defaults. */
function settle(setup: Setup) {
  const settings = load(setup);
  return { ...settings, ...resolveConfig(settings).config };
}

function mistake(setup: Setup): string {
  try {
    load(setup);
  } catch (error) {
    if (error instanceof ConfigError) {
      return error.message.replace(join(cwd, "callward.toml"), "FILE");
    }
    throw error;
  }
  return "accepted";
}

describe("precedence", () => {
  test("nothing set leaves only an empty upstream table", () => {
    expect(load({})).toEqual({ upstream: {} });
  });

  test("flags beat variables, which beat the file, key by key", () => {
    const config = load({
      toml: `port = 1\nhost = "::1"\nprofile = "azure"\nside_effects = ["a"]\nrules.dedupe = "off"
        [upstream]\nurl = "${URL_A}"\nquery.api-version = "1"`,
      env: { CALLWARD_PORT: "2", CALLWARD_HOST: "localhost", CALLWARD_RULES_LOOP_STOP: "report" },
      flags: { port: 3, host: undefined, upstream: URL_B, sideEffects: ["b"] },
    });
    expect(config).toEqual({
      port: 3,
      host: "localhost",
      profile: "azure",
      sideEffects: [{ tool: "b" }],
      rules: { dedupe: "off", "loop-stop": "report" },
      upstream: { url: URL_B, query: { "api-version": "1" } },
      configFile: join(cwd, "callward.toml"),
    });
  });

  test("the file is the one given, else CALLWARD_CONFIG", () => {
    writeFileSync(join(cwd, "a.toml"), "port = 2");
    writeFileSync(join(cwd, "b.toml"), "port = 3");
    const env = { CALLWARD_CONFIG: "a.toml" };
    expect(load({ env }).port).toBe(2);
    expect(load({ env, file: "b.toml" }).port).toBe(3);
  });

  test("a secret overrides a secret's file below it", () => {
    const { token, upstream } = settle({
      toml: 'token_file = "absent"\nupstream.api_key_file = "absent"',
      env: { CALLWARD_TOKEN: "t", CALLWARD_UPSTREAM_API_KEY: "k" },
    });
    expect([token, upstream.apiKey]).toEqual(["t", "k"]);
  });

  test("a table's required key may come from another source", () => {
    const toml = 'chatgpt_upstream.headers.a = "b"';
    const config = load({ toml, env: { CALLWARD_CHATGPT_UPSTREAM: URL_A } });
    expect(config.chatgptUpstream).toEqual({ url: URL_A, headers: { a: "b" } });
  });
});

describe("ways of typing", () => {
  const clean = `dry_run = true\nlog_level = "warn"\n[limits]\nzstd_window = "1MiB"\n[rules]\nloop-stop = "off"\n`;

  test.each([
    ["a BOM", `\uFEFF${clean}`],
    ["CRLF", clean.replaceAll("\n", "\r\n")],
    ["blank lines and indents", `\n\n${clean.replaceAll("\n", " \n\n\t")}`],
    ["capitals", clean.toUpperCase().replace("TRUE", "true")],
    ["hyphens", clean.replaceAll("_", "-")],
    ["underscores", clean.replaceAll("-", "_")],
    ["camel case", clean.replace("dry_run", "dryRun")],
    ["spaces inside quotes", clean.replace(/"(\w+)"/g, '" $1 "')],
  ])("a file with %s reads as a clean one", (_, toml) => {
    const expected = settle({ toml: clean });
    expect(expected).toMatchObject({ dryRun: true, limits: { zstdWindow: 2 ** 20 } });
    expect(settle({ toml })).toEqual(expected);
  });

  const tools = (...globs: string[]) => ({ sideEffects: globs.map((tool) => ({ tool })) });

  test.each<[Setup, object]>([
    [{ toml: 'dry_run = "false"' }, { dryRun: false }],
    [{ toml: 'port = "80"' }, { port: 80 }],
    [{ toml: 'store = "Memory"' }, { store: "memory" }],
    [{ toml: 'side_effects = "a*"' }, tools("a*")],
    [{ toml: 'side_effects = ["a, b", "{c,d}_*"]' }, tools("a", "b", "{c,d}_*")],
    [{ toml: '[side_effects]\ntool = "a"' }, tools("a")],
    [{ toml: 'capture = "~/x"' }, { capture: join(homedir(), "x") }],
    [{ toml: 'upstream.query.Sig = "A"' }, { upstream: { query: { Sig: "A" } } }],
    [{ flags: { sideEffects: ["a,b"] } }, tools("a", "b")],
    [{ env: { CALLWARD_SIDE_EFFECTS: " a, [bc]*,\r" } }, tools("a", "[bc]*")],
    [{ env: { CALLWARD_SIDE_EFFECTS: '"a,b"' } }, tools("a", "b")],
    [{ env: { CALLWARD_SIDE_EFFECTS: '["a", { tool = "b" }]' } }, tools("a", "b")],
    [{ env: { callward_dry_run: "TRUE" } }, { dryRun: true }],
    [{ env: { CALLWARD_DRY_RUN: "0" }, toml: "dry_run = true" }, { dryRun: false }],
    [{ env: { CALLWARD_TOKEN: "0123" } }, { token: "0123" }],
    [{ env: { CALLWARD_LIMITS_BODY: "2 mib" } }, { limits: { body: 2 ** 21 } }],
    [
      {
        env: {
          CALLWARD_UPSTREAM_HEADERS_HOST: "h",
          CALLWARD_UPSTREAM: URL_A,
          CALLWARD_UPSTREAM_QUERY: '{ a_b = "1" }',
          CALLWARD_UPSTREAM_QUERY_API_VERSION: "2",
        },
      },
      { upstream: { url: URL_A, headers: { host: "h" }, query: { a_b: "1", "api-version": "2" } } },
    ],
  ])("%j", (setup, expected) => {
    expect(settle(setup)).toMatchObject(expected);
  });

  test("a profile's members are read in any spelling", () => {
    const toml =
      '[[profiles]]\nname = "p"\nrules = "Hoist_Tools"\ndrop_tools = "Hosted"\nWebSocket = "no"';
    expect(resolveConfig(load({ toml })).guard.profiles).toContainEqual({
      name: "p",
      rules: ["hoist-tools"],
      dropTools: ["hosted"],
      websocket: false,
    });
  });

  test.each([
    ["body", "1kB", 1000],
    ["body", "1.5 KiB", 1536],
    ["body", "2gb", 2e9],
    ["body", 512, 512],
    ["idle", "2m", 120_000],
    ["idle", " 2 MIN ", 120_000],
    ["idle", "0.5d", 43_200_000],
  ])("limits.%s = %j", (key, value, expected) => {
    expect(resolveConfig({ limits: { [key]: value } }).config.limits).toHaveProperty(key, expected);
  });

  test("paths in the file start from the file, and others from the working directory", () => {
    mkdirSync(join(cwd, "etc"));
    writeFileSync(join(cwd, "etc/c.toml"), 'token_file = "token"');
    writeFileSync(join(cwd, "etc/token"), `\uFEFF${SECRET}\r\n`);
    const config = settle({ file: "etc/c.toml", env: { CALLWARD_CAPTURE: "out" } });
    expect(config).toMatchObject({ token: SECRET, capture: join(cwd, "out") });
  });

  test("the variables that Kubernetes sets for a service are ignored", () => {
    const env = {
      CALLWARD_PORT: "tcp://127.0.0.1:8787",
      CALLWARD_PORT_8787_TCP: "tcp://127.0.0.1:8787",
      CALLWARD_PORT_8787_TCP_ADDR: "127.0.0.1",
      CALLWARD_SERVICE_HOST: "127.0.0.1",
      CALLWARD_SERVICE_PORT_HTTP: "8787",
      CALLWARD_VALKEY_PORT: "tcp://127.0.0.1:6379",
      CALLWARD_VALKEY_SERVICE_PORT: "6379",
    };
    expect(load({ env })).toEqual({ upstream: {} });
  });
});

describe("mistakes", () => {
  test.each([
    ["prot = 1", "FILE: prot: unknown key; did you mean port?"],
    ['[limits]\nidel = "1s"', "FILE: limits.idel: unknown key; did you mean idle?"],
    [`api_key = "${SECRET}"`, "FILE: api_key: unknown key; did you mean upstream.api_key?"],
    ["[limits]\nport = 1", "FILE: limits.port: this is a top-level setting"],
    ["[rules]\ndry_run = true", "FILE: rules.dry_run: this is a top-level setting"],
    [
      '[upstream.headers]\nprofile = "azure"',
      "FILE: upstream.headers.profile: this is a top-level",
    ],
    [`[upstream.query]\napi_key = "${SECRET}"`, "FILE: upstream.query.api_key: this is a setting"],
    ["dry_run = true\nDryRun = false", "FILE: DryRun: set twice"],
    ['upstream.headers = { a = "1", A = "2" }', "FILE: upstream.headers.A: set twice"],
    ["PORT = 70000", "FILE: port: Too big: expected number to be <=65535"],
    ['dry_run = "maybe"', "FILE: dry_run: expected true or false"],
    ["limits.idle = 30", "FILE: limits.idle: expected a time with its unit"],
    ["upstream.query.v = 2025-04-01", "FILE: upstream.query.v: expected text in quotes"],
    ['upstream = "localhost:9000"', "FILE: upstream.url: expected a base URL"],
    [`upstream = "${URL_A}/responses"`, "FILE: upstream.url: expected a base URL, without"],
    [`upstream = "http://:${SECRET}@127.0.0.1"`, "FILE: upstream.url: expected a URL with no user"],
    ['allowed_hosts = "http://a"', "FILE: allowed_hosts[0]: expected a host name"],
    ['side_effects = ["a b"]', "FILE: side_effects[0]: expected names with commas"],
    ['side_effects = [{ tool = "a,b" }]', "FILE: side_effects[0].tool: expected one glob"],
    ['[[side_effects]]\nvolatile = "a"', "FILE: side_effects[0] (tool): expected a value"],
    ['profiles = [{ name = "a" }, { name = "A" }]', "FILE: profiles: expected a different name"],
    ['profile = "azur"', 'FILE: profile: unknown profile "azur"'],
    ['rules.dedup = "off"', 'FILE: rules.dedup: unknown rule "dedup"'],
    ["rules.dedupe = false", "FILE: rules.dedupe: expected one of fix, report, off"],
    ['upstream.headers."a b" = "c"', 'FILE: upstream.headers["a b"]: expected a header name'],
    ['capture = "C:\\temp"', "FILE: capture: expected a path"],
    ['token = "${TOKEN}"', "FILE: token: expected the value itself"],
    ['upstream.headers.a = "Bearer $KEY"', "FILE: upstream.headers.a: expected the value itself"],
    ['token = " "', "FILE: token: expected a value, but it is empty"],
    [`token_file = "${SECRET}"`, "FILE: token_file: expected a file that can be read (ENOENT)"],
    [`token = "${SECRET}"\ntoken_file = "a"`, "FILE: token_file: expected either"],
    [`\ntoken = ${SECRET}`, "FILE:2:9: expected valid TOML"],
    ['"a\\u001b\\n" = 1', 'FILE: ["a\\u001b\\n"]: unknown key'],
  ])("in the file: %j", (toml, expected) => {
    const message = mistake({ toml });
    expect(message.slice(0, expected.length)).toBe(expected);
    expect(message).not.toMatch(new RegExp(`\n|${SECRET}`));
  });

  test.each<[Setup, string]>([
    [
      { env: { CALLWARD_PROT: "1" } },
      "CALLWARD_PROT: unknown variable; did you mean CALLWARD_PORT?",
    ],
    [{ env: { CALLWARD_API_KEY: SECRET } }, "did you mean CALLWARD_UPSTREAM_API_KEY?"],
    [{ env: { CALLWARD_TOKEN: "" } }, "CALLWARD_TOKEN: expected a value, but it is empty"],
    [{ env: { CALLWARD_CHATGPT_UPSTREAM: "" } }, "CHATGPT_UPSTREAM: expected a value"],
    [{ env: { CALLWARD_ANTHROPIC_UPSTREAM: "" } }, "ANTHROPIC_UPSTREAM: expected a value"],
    [{ env: { CALLWARD_PORT: "80a" } }, "CALLWARD_PORT: expected a whole number"],
    [{ env: { CALLWARD_PORT: "1", callward_port: "2" } }, "CALLWARD_PORT: set twice"],
    [
      { env: { CALLWARD_STORE: `:${SECRET}@host` } },
      "CALLWARD_STORE: expected disk, memory, or a URL",
    ],
    [{ env: { CALLWARD_RULES_DEDUP: "off" } }, "CALLWARD_RULES_DEDUP: unknown rule"],
    [{ env: { CALLWARD_UPSTREAM_HEADERS: `{ a = ${SECRET} }` } }, "HEADERS: expected valid TOML"],
    [
      { env: { CALLWARD_UPSTREAM: URL_A, CALLWARD_UPSTREAM_URL: URL_B } },
      "CALLWARD_UPSTREAM_URL: another variable sets this too",
    ],
    [{ env: { CALLWARD_CAPTURE: "off" } }, "CALLWARD_CAPTURE: expected a path"],
    [{ flags: { upstream: "nope" } }, "--upstream: expected a base URL"],
    [{ flags: { sideEffects: ["a b"] } }, "--side-effect: expected names"],
    [{ flags: { profile: "nope" }, toml: 'profile = "azure"' }, "--profile: unknown profile"],
    [{ flags: { port: 1 }, toml: "port = -1" }, "FILE: port: Too small"],
    [{ flags: { dryRun: true }, toml: "dry_run = 2" }, "FILE: dry_run: expected true or false"],
    [{ env: { CALLWARD_TOKEN: "t", CALLWARD_TOKEN_FILE: "f" } }, "TOKEN_FILE: expected either"],
    [{ env: { CALLWARD_CHATGPT_UPSTREAM_QUERY_A: "b" } }, "QUERY_A (url): expected a base URL"],
    [{ env: { CALLWARD_LIMITS_IDLE: "25d" } }, "CALLWARD_LIMITS_IDLE: expected a time"],
    [{ env: { CALLWARD_LIMITS_BODY: "1 TB" } }, "CALLWARD_LIMITS_BODY: expected a size"],
    [{ file: "absent.toml" }, "absent.toml: cannot read the config file (ENOENT)"],
    [{ toml: Buffer.from("\uFEFFa=1", "utf16le") }, "FILE: expected a file saved as UTF-8"],
  ])("elsewhere: %j", (setup, expected) => {
    const message = mistake(setup);
    expect(message).toContain(expected);
    expect(message).not.toContain(SECRET);
  });
});

test.each<[object, RegExp]>([
  [{ prot: 1 }, /^options: .*"prot"/],
  [{ limits: { idle: 1 } }, /^limits\.idle: expected a time/],
  [{ profiles: [{ name: "a", websocket: "no" }] }, /^profiles\[0\]\.websocket: .*boolean/],
])("a mistake in code is a ConfigError that names the option: %j", (options, message) => {
  expect(() => resolveConfig(options)).toThrow(ConfigError);
  expect(() => resolveConfig(options)).toThrow(message);
});

test("every example in the manual loads", () => {
  mkdirSync(join(cwd, "secrets"));
  for (const name of ["client-token", "openai-key"]) writeFileSync(join(cwd, "secrets", name), "s");
  const page = readFileSync(new URL("../../../docs/configuration.md", import.meta.url), "utf8");
  const examples = [...page.matchAll(/```toml\n(.*?)```/gs)].map(([, toml = ""]) => toml);
  expect(new Set(examples.map((toml) => mistake({ toml })))).toEqual(new Set(["accepted"]));
});
