import { existsSync, readdirSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { asList, asObject, type JsonObject } from "@callward/core/internal";
import { ANTHROPIC_URL, isLoopback, isSameBackend } from "@callward/proxy/internal";
import { InputError } from "../input/error.js";
import { valueOf, without } from "./agent-args.js";
import { isOn, layered, parseSettings, readSettings, textAt, valueAt } from "./agent-settings.js";
import { type Launcher, PLACEHOLDER_KEY, type Run } from "./launcher.js";

const BASE_URL = "ANTHROPIC_BASE_URL";

/** Each takes Claude Code to an API with URLs and signatures of its own. */
const OTHER_APIS = "BEDROCK VERTEX FOUNDRY MANTLE ANTHROPIC_AWS ANTHROPIC_GOOGLE_CLOUD GATEWAY"
  .split(" ")
  .map((name) => `CLAUDE_CODE_USE_${name}`);

/** Each adds system text that changes, which a local server puts at the start of the prompt. */
const STEADY_PROMPT = {
  CLAUDE_CODE_ATTRIBUTION_HEADER: "0",
  CLAUDE_CODE_TOTAL_TOKENS_REMINDER: "off",
};

const MANAGED_FOLDERS: Partial<Record<NodeJS.Platform, string>> = {
  darwin: "/Library/Application Support/ClaudeCode",
  win32: "C:\\Program Files\\ClaudeCode",
};

/** `--settings` outranks the variables and every file but the managed ones. */
export const launcher: Launcher = {
  command: "claude",
  title: "Claude Code",
  package: "@anthropic-ai/claude-code",
  unguarded: "--bg --background --cloud --environment agents attach respawn ultrareview".split(" "),

  async find({ args, model, scratch }) {
    const { user, project, managed } = filesOf(args);
    const given = await givenSettings(valueOf(args, "--settings"));
    const [own, ofProject, imposed] = await Promise.all([read(user), read(project), read(managed)]);
    const settings = layered({ env: { ...process.env } }, own, ofProject, given, imposed);
    const variable = (name: string): string | undefined => textAt(settings, "env", name);

    const other = OTHER_APIS.find((name) => isOn(valueAt(settings, "env", name)));
    if (other) return `with ${other}, Claude Code uses an API that callward cannot guard`;
    if (variable("ANTHROPIC_UNIX_SOCKET")) {
      return "with ANTHROPIC_UNIX_SOCKET, Claude Code's requests would not pass the guard";
    }
    if (textAt(imposed, "env", BASE_URL)) {
      return `Claude Code's managed settings set ${BASE_URL}, which callward cannot outrank`;
    }
    // A profile may hold a URL of its own.
    const url = variable(BASE_URL) ?? (variable("ANTHROPIC_PROFILE") ? undefined : ANTHROPIC_URL);
    const trusted = textAt(layered({ env: { ...process.env } }, own, given), "env", BASE_URL);
    const isProjects = url !== undefined && !isSameBackend(url, trusted ?? ANTHROPIC_URL);
    const hasKey = Boolean(variable("ANTHROPIC_AUTH_TOKEN") ?? variable("ANTHROPIC_API_KEY"));
    return {
      name: "Claude Code",
      url,
      addsVersion: true,
      isMessages: true,
      namedIn: isProjects && textAt(ofProject, "env", BASE_URL) ? resolve(".claude") : undefined,
      model: model ?? variable("ANTHROPIC_MODEL") ?? textAt(settings, "model"),
      redirect(run) {
        const added = Object.entries(additionsFor(run, hasKey)).filter(([name]) => !variable(name));
        const env = { ...Object.fromEntries(added), [BASE_URL]: run.base };
        const file = scratch.write("settings.json", layered(given, { env }));
        return { args: ["--settings", file, ...without(args, "--settings")], env };
      },
    };
  },
};

/** The variables that suit this upstream, unless the user has set them. */
function additionsFor(run: Run, hasKey: boolean): Record<string, string> {
  const { upstream, isDetour, server, mayTune, contextSize } = run;
  // Any other server may pass a login on to Anthropic, which wants the prompt as it is.
  const isLocal = server
    ? server !== "litellm"
    : isLoopback(upstream.hostname) && (hasKey || isDetour);
  return {
    ...(isDetour && !hasKey && { ANTHROPIC_AUTH_TOKEN: PLACEHOLDER_KEY }),
    ...(isLocal && mayTune && STEADY_PROMPT),
    ...(contextSize !== undefined && { CLAUDE_CODE_MAX_CONTEXT_TOKENS: String(contextSize) }),
  };
}

const read = async (files: readonly string[]): Promise<JsonObject> =>
  layered(...(await Promise.all(files.map((file) => readSettings(file, "json")))));

/** Each list has the lowest first. */
function filesOf(args: readonly string[]): Record<"user" | "project" | "managed", string[]> {
  const { CLAUDE_CONFIG_DIR: folder } = process.env;
  const sources = valueOf(args, "--setting-sources") ?? "user,project,local";
  const from = (source: string, file: string): string[] => (sources.includes(source) ? [file] : []);
  const managed = MANAGED_FOLDERS[process.platform] ?? "/etc/claude-code";
  const parts = join(managed, "managed-settings.d");
  return {
    user: [
      join(folder || homedir(), ".claude.json"),
      ...from("user", join(folder || join(homedir(), ".claude"), "settings.json")),
    ],
    project: [
      ...from("project", resolve(".claude/settings.json")),
      ...from("local", resolve(".claude/settings.local.json")),
    ],
    managed: [
      join(managed, "managed-settings.json"),
      ...(existsSync(parts) ? readdirSync(parts).sort() : [])
        .filter((name) => name.endsWith(".json"))
        .map((name) => join(parts, name)),
    ],
  };
}

/** Claude Code takes one `--settings`, so the user's go into ours. */
async function givenSettings(value: string | undefined): Promise<JsonObject> {
  if (value === undefined) return {};
  const isInline = value.trimStart().startsWith("{");
  if (!isInline && !existsSync(value)) throw new InputError(value, "no such file");
  const settings = isInline
    ? parseSettings(value, "--settings", "json")
    : await readSettings(value, "json");
  // In a permission, a path with one slash starts from the folder of the settings.
  const root = resolve(isInline ? "" : dirname(value)).replace(/^(\w):|\\/g, "/$1");
  const anchored = (rule: unknown): string =>
    String(rule).replace(/^(Read|Edit|Write)\((?=\/[^/])/, (start) => `${start}/${root}`);
  const lists = Object.entries(asObject(settings.permissions) ?? {})
    .filter(([key]) => ["allow", "ask", "deny"].includes(key))
    .map(([key, rules]): [string, string[]] => [key, asList(rules).map(anchored)]);
  return layered(settings, { permissions: Object.fromEntries(lists) });
}
