import { asList, asObject, type JsonObject, objectsIn } from "@callward/core/internal";
import { isSameBackend } from "@callward/proxy/internal";
import { UsageError } from "../exit.js";
import { hasOption, valueOf, without } from "./agent-args.js";
import { isOn, layered, readSettings, textAt, valueAt } from "./agent-settings.js";
import { type Launcher, PLACEHOLDER_KEY, type Run, type Start } from "./launcher.js";
import { defaultsFile, readQwenSettings, systemFile } from "./qwen-settings.js";

const URL_FLAG = "--openai-base-url";
const KEY_VARIABLE = "QWEN_CALLWARD_KEY";

/** How the variables of each API that can be guarded begin. */
const PREFIXES = new Map([
  ["openai", "OPENAI"],
  ["openai-responses", "OPENAI"],
  ["anthropic", "ANTHROPIC"],
]);

/** A `modelProviders` entry outranks the flag and the variable, and the system's file outranks it. */
export const launcher: Launcher = {
  command: "qwen",
  title: "qwen-code",
  package: "@qwen-code/qwen-code",
  unguarded: [],

  async find(start) {
    const { args, scratch } = start;
    const isBare = hasOption(args, "--bare");
    const [own, all] = isBare
      ? [{}, { env: { ...process.env } }]
      : await Promise.all([readQwenSettings(false), readQwenSettings(true)]);
    if (usesContainer(args, all)) {
      throw new UsageError("in its container sandbox, qwen-code cannot reach the guard");
    }
    const chosen = choose(start, all);
    // The system's file is always trusted, so nothing of a folder that may not be goes into it.
    const asksTrust = isOn(valueAt(own, "security", "folderTrust", "enabled"));
    const settings = asksTrust ? own : all;
    const { type, prefix, model, url, entry } = choose(start, settings);
    if (!type) return "qwen-code has no provider set up";
    if (!prefix) return `qwen-code's auth type "${type}" is an API that callward cannot guard`;

    const system = await readSettings(systemFile(), "jsonc");
    const variable = `${prefix}_BASE_URL`;
    const isByVariable = isBare || hasOption(args, URL_FLAG) || textAt(all, "env", variable);
    return {
      name: `qwen-code's provider for "${model ?? type}"`,
      url: chosen.url,
      addsVersion: type !== "openai" || entry?.wireApi === "responses",
      isMessages: type === "anthropic",
      namedIn: chosen.url === url ? undefined : "This project's .qwen/settings.json or .env",
      model,
      redirect(run) {
        const isOurs = (other: JsonObject): boolean =>
          other === entry || isSameBackend(expanded(other.baseUrl, settings) ?? "", url ?? "");
        const providers = Object.entries(asObject(settings.modelProviders) ?? {}).map(
          ([id, list]): [string, unknown] => [
            id,
            objectsIn(asList(list)).map((each) =>
              isOurs(each) ? { ...each, baseUrl: run.base } : each,
            ),
          ],
        );
        const override = {
          modelProviders: Object.fromEntries(providers),
          ...(entry
            ? { model: { baseUrl: run.base } }
            : { security: { auth: { baseUrl: run.base } } }),
        };
        // The agent's commands inherit that variable, so it is set only if they would have had it.
        const env = !entry && isByVariable ? { [variable]: run.base } : {};
        const file = scratch.write("settings.json", layered(system, override));
        return { args: without(args, URL_FLAG), env: { ...env, ...variablesFor(file, run) } };
      },
    };
  },

  declare: async ({ args, scratch }, id) => {
    const system = await readSettings(systemFile(), "jsonc");
    return (run) => {
      const generationConfig = { contextWindowSize: run.contextSize };
      const entry = { id, baseUrl: run.base, envKey: KEY_VARIABLE, generationConfig };
      const file = scratch.write("settings.json", {
        ...system,
        modelProviders: { openai: [entry] },
      });
      return {
        args: ["--auth-type", "openai", ...without(args, "--auth-type", URL_FLAG)],
        env: {
          ...variablesFor(file, run),
          [KEY_VARIABLE]: PLACEHOLDER_KEY,
          ...(hasOption(args, "--bare") && { OPENAI_BASE_URL: run.base }),
        },
      };
    };
  },
};

const variablesFor = (file: string, { base, upstream }: Run): Record<string, string> => ({
  QWEN_CODE_SYSTEM_SETTINGS_PATH: file,
  QWEN_CODE_SYSTEM_DEFAULTS_PATH: defaultsFile(),
  // qwen-code shapes its requests for Alibaba's API only at a URL that it knows as that.
  ...(upstream.hostname.endsWith(".aliyuncs.com") && { DASHSCOPE_PROXY_BASE_URL: base }),
});

type Choice = Record<"type" | "prefix" | "model" | "url", string | undefined> & {
  readonly entry: JsonObject | undefined;
};

/** The API, model and URL that qwen-code picks under these settings. */
function choose({ args, model: asked }: Start, settings: JsonObject): Choice {
  const variable = (name: string): string | undefined => textAt(settings, "env", name);
  const byVariables = [...PREFIXES].find(([, each]) =>
    ["API_KEY", "BASE_URL"].every((name) => variable(`${each}_${name}`)),
  );
  const type =
    valueOf(args, "--auth-type") ??
    textAt(settings, "security", "auth", "selectedType") ??
    byVariables?.[0];
  const prefix = PREFIXES.get(type ?? "");
  const saved = expanded(valueAt(settings, "model", "name"), settings);
  const model = asked ?? saved ?? variable(`${prefix}_MODEL`) ?? variable("QWEN_MODEL");
  const entries = Object.entries(asObject(settings.modelProviders) ?? {})
    .filter(([id]) => PREFIXES.get(textAt(settings, "providerProtocol", id) ?? id) === prefix)
    .flatMap(([, list]) => objectsIn(asList(list)).filter(({ id }) => id === model));
  const picked = asked ? undefined : textAt(settings, "model", "baseUrl");
  const entry = entries.find(({ baseUrl }) => picked && baseUrl === picked) ?? entries[0];
  const url = entry
    ? expanded(entry.baseUrl, settings)
    : (valueOf(args, URL_FLAG) ??
      variable(`${prefix}_BASE_URL`) ??
      expanded(valueAt(settings, "security", "auth", "baseUrl"), settings));
  return { type, prefix, model, url, entry };
}

/** A setting may name variables, as `$NAME` or `${NAME}`. */
const expanded = (value: unknown, settings: JsonObject): string | undefined =>
  textAt(value)?.replace(
    /\$(?:(\w+)|\{(\w+)\})/g,
    (all, bare?: string, braced?: string) => textAt(settings, "env", bare ?? braced ?? "") ?? all,
  );

function usesContainer(args: readonly string[], settings: JsonObject): boolean {
  const kind =
    textAt(settings, "env", "QWEN_SANDBOX") ??
    (hasOption(args, "-s", "--sandbox") || valueAt(settings, "tools", "sandbox"));
  return kind === "docker" || kind === "podman" || (isOn(kind) && process.platform !== "darwin");
}
