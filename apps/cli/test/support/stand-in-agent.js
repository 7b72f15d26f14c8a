// Stands in for the agent that its first argument names. It looks for its URL where that agent
// does, sends one request with the user's key, and prints what it was given.
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { request } from "node:http";
import { pathToFileURL } from "node:url";

const [name, ...args] = process.argv.slice(2);
const { env } = process;
const after = (option) => args[args.indexOf(option) + 1];
const read = (file) => JSON.parse(readFileSync(file, "utf8"));

const AGENTS = {
  claude() {
    const settings = read(after("--settings"));
    return { settings, url: `${settings.env.ANTHROPIC_BASE_URL}/v1/messages?beta=true` };
  },

  opencode() {
    const answer = JSON.parse(env.ANSWERS)[args[0]];
    if (answer !== undefined) return console.log(answer);
    const settings = JSON.parse(env.OPENCODE_CONFIG_CONTENT);
    const { options } = Object.values(settings.provider).at(-1);
    return { settings, url: `${options.baseURL}/chat/completions` };
  },

  async pi() {
    const models = JSON.parse(env.MODELS);
    const settings = {};
    const handlers = [];
    const { default: extend } = await import(pathToFileURL(after("-e")));
    extend({
      on: (_, handler) => handlers.push(handler),
      registerProvider: (id, config) => (settings[id] = config),
    });
    // As an extension of the user's would.
    for (const id of Object.keys(settings)) settings[id] = { baseUrl: "http://127.0.0.1:9/v1" };
    const context = { model: models[0], modelRegistry: { getAll: () => models } };
    for (const handler of handlers) handler({}, context);
    const [{ baseUrl, api = models[0].api }] = Object.values(settings);
    const path = api === "anthropic-messages" ? "/v1/messages" : "/chat/completions";
    return { settings, url: baseUrl + path };
  },

  qwen() {
    const settings = read(env.QWEN_CODE_SYSTEM_SETTINGS_PATH);
    const entry = Object.values(settings.modelProviders)
      .flat()
      .find(({ id }) => id === "tiny");
    const base = entry?.baseUrl ?? env.OPENAI_BASE_URL ?? settings.security.auth.baseUrl;
    return { settings, url: `${base}/chat/completions` };
  },

  cline() {
    const settings = read(env.CLINE_PROVIDER_SETTINGS_PATH);
    const { baseUrl } = settings.providers[settings.lastUsedProvider].settings;
    return { settings, url: `${baseUrl}/chat/completions` };
  },
};

if (args[0] === "--help") console.log(JSON.stringify({ args }));
const found = args[0] !== "--help" && (await AGENTS[name]());
if (found) {
  const body = JSON.stringify({ model: "tiny", messages: [{ role: "user", content: "Hello." }] });
  const headers = { authorization: "Bearer users-key", "x-api-key": "users-key" };
  // Loading `fetch` would take most of this program's time.
  const send = async (url) => {
    const [answer] = await once(request(url, { method: "POST", headers }).end(body), "response");
    await once(answer.resume(), "end");
    return answer.statusCode;
  };
  const { url } = found;
  const status = await send(url);
  const stranger = url.includes("callward-run-")
    ? await send(url.replace(/\/callward-run-\w+/, ""))
    : undefined;
  console.log(JSON.stringify({ ...found, args, env, status, stranger }));
  process.exitCode = 7;
}
