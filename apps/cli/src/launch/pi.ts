import { parseJson } from "@callward/core";
import { asList, asObject } from "@callward/core/internal";
import { isSameBackend } from "@callward/proxy/internal";
import { hasOption, valuesOf, without } from "./agent-args.js";
import { textAt } from "./agent-settings.js";
import { askAgent } from "./ask-agent.js";
import { DECLARED_ID, type Launcher, PLACEHOLDER_KEY } from "./launcher.js";

const APIS = ["openai-completions", "openai-responses", "anthropic-messages"];

/** The options that bear on which model pi picks. */
const WITH_VALUE = "--provider --model --models -e --extension --session --session-dir".split(" ");
const SWITCHES = "-c --continue -ne --no-extensions --offline".split(" ");
const RESUMING = ["-c", "--continue", "--session"];

/** An extension that prints the model which pi has picked, and ends pi before it does anything. */
const QUESTION = `import { writeSync } from "node:fs";
export default (pi) => pi.on("session_start", (_, { model, modelRegistry }) => {
  const { provider, id, api, baseUrl } = model ?? {};
  const urls = modelRegistry.getAll().filter((m) => m.provider === provider).map((m) => m.baseUrl);
  writeSync(1, "\\n" + JSON.stringify({ provider, id, api, baseUrl, urls }));
  process.exit(0);
});`;

/** It registers again once the session starts, since the user's own extensions load after it. */
const override = (id: string, config: object): string => `export default (pi) => {
  const register = () => pi.registerProvider(${JSON.stringify(id)}, ${JSON.stringify(config)});
  register();
  pi.on("session_start", register);
};`;

/** No variable holds pi's URL, but an extension outranks `models.json`. */
export const launcher: Launcher = {
  command: "pi",
  title: "pi",
  package: "@earendil-works/pi-coding-agent",
  unguarded: ["install", "remove", "uninstall", "update", "list", "config"],

  async find({ args, model: asked, upstream, scratch }) {
    const question = [
      ["-e", scratch.write("question.mjs", QUESTION), "--print"],
      hasOption(args, ...RESUMING) ? [] : ["--no-session"],
      WITH_VALUE.flatMap((name) => valuesOf(args, name).flatMap((value) => [name, value])),
      SWITCHES.filter((name) => hasOption(args, name)),
    ];
    const { output, complaint } = askAgent(launcher, question.flat(), scratch);
    const answer = asObject(parseJson(output.slice(output.lastIndexOf("\n") + 1)));
    const [id, model, api, url] = ["provider", "id", "api", "baseUrl"].map((key) =>
      textAt(answer, key),
    );
    if (!id || !model || !url) return `pi has no model to use${complaint ? ` (${complaint})` : ""}`;

    const name = `pi's provider "${id}"`;
    // pi completes a part of a name, but another server's model is not among those that it knows.
    if (asked && upstream && !asked.includes(model) && !isSameBackend(url, upstream)) {
      return `pi does not know the model "${asked}"`;
    }
    if (!APIS.includes(api ?? "")) return `${name} uses ${api}, an API that callward cannot guard`;
    if (url.includes("{")) return `${name} works its URL out by itself`;
    if (
      !asList(answer?.urls).every((other) => other === url || isSameBackend(String(other), url))
    ) {
      return `${name} has models on several backends, and pi can redirect only all of them`;
    }
    const isMessages = api === "anthropic-messages";
    return {
      name,
      url,
      addsVersion: isMessages,
      isMessages,
      model,
      redirect: ({ base }) => ({
        args: ["-e", scratch.write("callward.mjs", override(id, { baseUrl: base })), ...args],
      }),
    };
  },

  declare:
    ({ args, scratch }, model) =>
    ({ base, contextSize = 128_000 }) => {
      const cost = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 };
      const sizes = { contextWindow: contextSize, maxTokens: 16_384 };
      const models = [
        { id: model, name: model, reasoning: false, input: ["text"], cost, ...sizes },
      ];
      const config = { baseUrl: base, api: APIS[0], apiKey: PLACEHOLDER_KEY, models };
      const file = scratch.write("callward.mjs", override(DECLARED_ID, config));
      const rest = without(args, "--provider", "--model");
      return { args: ["-e", file, "--provider", DECLARED_ID, "--model", model, ...rest] };
    },
};
