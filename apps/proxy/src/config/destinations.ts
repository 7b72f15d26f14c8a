import { publicPart } from "../base-url.js";
import { storeFolder } from "../store/open.js";
import type { Config } from "./schema.js";

/** Where credentials and prompts end up, in sentences for start-up to print. */
export function destinationsOf(config: Config): string[] {
  const { upstream, chatgptUpstream, anthropicUpstream, store, capture } = config;
  const folder = store === "disk" && storeFolder();
  return [
    `Requests and their credentials go to ${upstream.url ? publicPart(upstream.url) : "OpenAI"}.`,
    anthropicUpstream
      ? `Those of Anthropic's clients go to ${publicPart(anthropicUpstream.url)}.`
      : !upstream.url && "Those of Anthropic's clients go to Anthropic.",
    chatgptUpstream && `Under a ChatGPT login they go to ${publicPart(chatgptUpstream.url)}.`,
    upstream.apiKeyFile && `The key in ${upstream.apiKeyFile} is sent with them.`,
    folder && `State is kept in ${folder}.`,
    store && URL.canParse(store) && `State is kept at ${publicPart(store)}.`,
    capture && `Prompts are saved in ${capture}.`,
  ].filter((sentence) => typeof sentence === "string");
}
