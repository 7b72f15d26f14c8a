import { statSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { asList, type JsonObject } from "@callward/core/internal";
import { ANTHROPIC_URL, isSameBackend, OPENAI_URL } from "@callward/proxy/internal";
import { UsageError } from "../exit.js";
import { trimmed } from "../lenient.js";
import { valueOf, without } from "./agent-args.js";
import { layered, parseSettings, readSettings, textAt, valueAt } from "./agent-settings.js";
import { askAgent } from "./ask-agent.js";
import { DECLARED_ID, type Launcher, PLACEHOLDER_KEY } from "./launcher.js";

const CONTENT = "OPENCODE_CONFIG_CONTENT";
const COMPATIBLE = "@ai-sdk/openai-compatible";
const ANTHROPIC = "@ai-sdk/anthropic";

/** The packages with an API of their own, or with URLs that they put together by themselves. */
const OTHER_APIS = /google|bedrock|azure|cohere|gateway|gitlab|sap-ai/;

/** Where a package goes if opencode gives it no URL. */
const defaultUrlOf = (npm: string | undefined): string | undefined => {
  if (npm === ANTHROPIC) return trimmed(process.env.ANTHROPIC_BASE_URL) ?? ANTHROPIC_URL;
  return npm === "@ai-sdk/openai"
    ? (trimmed(process.env.OPENAI_BASE_URL) ?? OPENAI_URL)
    : undefined;
};

/** The settings in that variable outrank the user's and the project's files. */
const withContent = (settings: JsonObject): Record<string, string> => ({
  [CONTENT]: JSON.stringify(
    layered(parseSettings(process.env[CONTENT] ?? "", CONTENT, "jsonc"), settings),
  ),
});

export const launcher: Launcher = {
  command: "opencode",
  title: "opencode",
  package: "opencode-ai",
  unguarded: ["attach", "--attach"],

  async find({ args, model: asked, scratch }) {
    const folder = folderOf(args);
    const ask = (...question: string[]): ReturnType<typeof askAgent> =>
      askAgent(launcher, [...question, ...args.filter((arg) => arg === "--pure")], scratch, folder);
    const { output, complaint } = ask("debug", "config");
    if (complaint) throw new UsageError(`opencode cannot read its settings: ${complaint}`);
    const config = parseSettings(
      output.slice(output.search(/^\{/m)),
      "opencode debug config",
      "json",
    );

    const agent = valueOf(args, "--agent") ?? textAt(config, "default_agent") ?? "build";
    const named = asked ?? textAt(config, "agent", agent, "model") ?? textAt(config, "model");
    const chosen = named ?? (await lastUsed()) ?? firstDeclared(config);
    if (!chosen) return "opencode's settings name no model, so callward cannot tell its provider";
    const [id = "", model = ""] = chosen.split(/\/(.*)/s);
    const name = `opencode's provider "${id}"`;

    const own = textAt(config, "provider", id, "options", "baseURL");
    const ownPackage = textAt(config, "provider", id, "npm");
    const listed = own && ownPackage ? [] : modelsIn(ask("models", id, "--verbose").output);
    const api = listed.find((each) => each.id === model)?.api;
    const npm = textAt(api, "npm") ?? ownPackage;
    if (!model || !npm) return `opencode does not know the model "${chosen}"`;
    if (OTHER_APIS.test(npm)) return `${name} uses ${npm}, an API that callward cannot guard`;
    if (id === "openai" && /OpenAI\s+oauth/i.test(ask("auth", "list").output)) {
      return "under a ChatGPT login, opencode sends its requests to OpenAI whatever the URL";
    }
    const url = own ?? textAt(api, "url") ?? defaultUrlOf(npm);
    const others = own ? [] : listed.flatMap((each) => textAt(each, "api", "url") ?? []);
    if (url && others.some((other) => other !== url && !isSameBackend(other, url))) {
      return `${name} has models on several backends, and opencode can redirect only all of them`;
    }
    return {
      name,
      url: url?.replace(/\$\{(\w+)\}/g, (all, variable: string) => process.env[variable] ?? all),
      isMessages: npm === ANTHROPIC,
      model,
      redirect: ({ base }) => ({
        args,
        env: withContent({
          // Left to itself, opencode might pick another.
          ...(!named && { model: chosen }),
          provider: { [id]: { options: { baseURL: base } } },
        }),
      }),
    };
  },

  declare:
    ({ args }, id) =>
    ({ base, contextSize: context }) => {
      const limit = context && { context, output: Math.min(32_000, Math.floor(context / 4)) };
      const options = { baseURL: base, apiKey: PLACEHOLDER_KEY };
      const provider = { npm: COMPATIBLE, options, models: { [id]: { limit } } };
      const model = `${DECLARED_ID}/${id}`;
      return {
        args: ["--model", model, ...without(args, "--model", "-m")],
        env: withContent({
          enabled_providers: [DECLARED_ID],
          small_model: model,
          provider: { [DECLARED_ID]: provider },
        }),
      };
    },
};

/** The folder whose settings count, if it is not ours. */
function folderOf(args: readonly string[]): string | undefined {
  const rest = without(args, "--model", "-m", "--agent", "--prompt", "--session", "-s");
  const first = rest.find((arg) => !arg.startsWith("-"));
  const folder = valueOf(args, "--dir") ?? (/^(run|serve|web|acp)$/.test(first ?? "") ? "" : first);
  return folder && statSync(folder, { throwIfNoEntry: false })?.isDirectory() ? folder : undefined;
}

async function lastUsed(): Promise<string | undefined> {
  const state = process.env.XDG_STATE_HOME || join(homedir(), ".local/state");
  const [last] = asList((await readSettings(join(state, "opencode/model.json"), "json")).recent);
  const id = textAt(last, "providerID");
  return id && `${id}/${textAt(last, "modelID")}`;
}

function firstDeclared(config: JsonObject): string | undefined {
  const [id = ""] = Object.keys(config.provider ?? {});
  const [model] = Object.keys(valueAt(config, "provider", id, "models") ?? {});
  return model && `${id}/${model}`;
}

/** `opencode models --verbose` prints each model's name, and then its JSON. */
const modelsIn = (output: string): JsonObject[] =>
  (output.match(/^\{$.*?^\}/gms) ?? []).map((text) =>
    parseSettings(text, "opencode models", "json"),
  );
