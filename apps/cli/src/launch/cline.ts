import { existsSync, readFileSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join } from "node:path";
import { asObject, type JsonObject } from "@callward/core/internal";
import { ANTHROPIC_URL, OPENAI_URL } from "@callward/proxy/internal";
import { UsageError } from "../exit.js";
import { hasOption, valueOf, without } from "./agent-args.js";
import { isOn, layered, readSettings, textAt, valueAt } from "./agent-settings.js";
import { type Launcher, PLACEHOLDER_KEY, type Redirect, type Start } from "./launcher.js";

const COMPATIBLE = "openai-compatible";

/** Where Cline sends a provider that has no URL saved. */
const DEFAULT_URLS = new Map([
  [COMPATIBLE, OPENAI_URL],
  ["openai-native", OPENAI_URL],
  ["anthropic", ANTHROPIC_URL],
  ["openrouter", "https://openrouter.ai/api/v1"],
  ["lmstudio", "http://localhost:1234/v1"],
]);

/** The providers with an API of their own, or that start another program. */
const OTHER_APIS = /^(ollama|gemini|vertex|bedrock|sapaicore|dify|claude-code|opencode|.*-cli)$/;

/** No variable holds Cline's URL, but one names the file in which it is saved. */
export const launcher: Launcher = {
  command: "cline",
  title: "Cline",
  package: "cline",
  unguarded: "-z --zen --kanban kanban auth connect schedule hub".split(" "),

  async find(start) {
    const { args, model } = start;
    if (hasOption(args, "--data-dir") || isOn(process.env.CLINE_SANDBOX)) {
      throw new UsageError(
        "with --data-dir or CLINE_SANDBOX, Cline takes no URL from callward; set CLINE_DATA_DIR instead",
      );
    }
    const file = savedFile(args);
    const saved = await readSettings(file, "json");
    const id = valueOf(args, "-P", "--provider") ?? textAt(saved, "lastUsedProvider") ?? "cline";
    const name = `Cline's provider "${id}"`;
    const settings = asObject(valueAt(saved, "providers", id, "settings")) ?? {};
    if (OTHER_APIS.test(id)) return `${name} uses an API that callward cannot guard`;
    if (settings.auth !== undefined || /^(cline|openai-codex|oca)\b/.test(id)) {
      return `${name} needs a login, which Cline would renew in callward's copy and so lose`;
    }
    // Providers that the user has added are described beside that file.
    const catalog = join(dirname(file), "models.json");
    if (existsSync(catalog)) start.scratch.write("models.json", readFileSync(catalog, "utf8"));
    return {
      name,
      url: textAt(settings, "baseUrl") ?? DEFAULT_URLS.get(id),
      isMessages: id === "anthropic",
      model: model ?? textAt(settings, "model"),
      redirect: redirect(start, id, settings),
    };
  },

  declare: (start, model) => redirect(start, COMPATIBLE, { model, apiKey: PLACEHOLDER_KEY }),
};

function savedFile(args: readonly string[]): string {
  const { CLINE_PROVIDER_SETTINGS_PATH: file, CLINE_DATA_DIR: data, CLINE_DIR: own } = process.env;
  const folder = valueOf(args, "--config") ?? (own || join(homedir(), ".cline"));
  return file || join(data || join(folder, "data"), "settings/providers.json");
}

/** The copy has this provider alone, so that Cline renews no login in it. */
const redirect =
  ({ args, scratch }: Start, id: string, own: JsonObject): Redirect =>
  ({ base }) => {
    const settings = layered(own, { provider: id, baseUrl: base });
    const entry = { settings, updatedAt: new Date().toISOString(), tokenSource: "manual" };
    const copy = { version: 1, lastUsedProvider: id, providers: { [id]: entry } };
    return {
      args: without(args, "-P", "--provider"),
      env: {
        CLINE_PROVIDER_SETTINGS_PATH: scratch.write("providers.json", copy),
        // Cline's background hub would read the user's own file.
        CLINE_SESSION_BACKEND_MODE: "local",
      },
    };
  };
