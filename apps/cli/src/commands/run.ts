import type { IncomingHttpHeaders } from "node:http";
import type { ProxyConfig } from "@callward/proxy";
import { ANTHROPIC_URL, isAnthropicKey, isSameBackend, OPENAI_URL } from "@callward/proxy/internal";
import { UsageError } from "../exit.js";
import type { ProxyFlags } from "../flags.js";
import { type BaseUrl, findBaseUrls } from "../launch/dot-env.js";
import { launch } from "../launch/launch.js";
import { rootWith } from "../launch/run-secret.js";
import {
  adoptUpstream,
  checkedUrl,
  launchSettings,
  upstreamOf,
  withVersion,
} from "../launch/settings.js";
import { trimmed } from "../lenient.js";

const CAUSES = [
  "The program reads neither OPENAI_BASE_URL nor ANTHROPIC_BASE_URL, or sets a base URL of its own.",
  "It uses an API that callward does not guard, which passes unread.",
  "It ended before it asked the model anything.",
];

/** `callward run`. Gives the program's exit code. */
export function run(command: string, args: readonly string[], flags: ProxyFlags): Promise<number> {
  if (command === "") throw new UsageError("the command to run is empty");
  const words = [command, ...args];
  const own = launchSettings(flags);
  const adopted = adoptUpstream(own, trimmed(process.env.OPENAI_BASE_URL), "OPENAI_BASE_URL");
  if (upstreamOf(adopted).url === undefined) {
    refuseHidden(findBaseUrls("OPENAI", words), OPENAI_URL, "OpenAI", "with --upstream URL");
  }
  const { anthropicUpstream, isForKey } = routeMessages(own, words);
  return launch(
    { ...adopted, anthropicUpstream },
    ({ origin, secret }) => {
      const root = rootWith(origin, secret);
      return { command, args, env: { OPENAI_BASE_URL: `${root}/v1`, ANTHROPIC_BASE_URL: root } };
    },
    { causes: CAUSES, ...(!isForKey && { rewrite: dropAnthropicKey }) },
  );
}

/** Messages go to their own backend. If only the settings name one, it serves both APIs. */
function routeMessages(
  own: ProxyConfig,
  words: readonly string[],
): Pick<ProxyConfig, "anthropicUpstream"> & { readonly isForKey: boolean } {
  const variable = trimmed(process.env.ANTHROPIC_BASE_URL);
  const anthropicUpstream =
    own.anthropicUpstream ?? (variable && withVersion(checkedUrl(variable, "ANTHROPIC_BASE_URL")));
  if (anthropicUpstream) return { anthropicUpstream, isForKey: true };

  const shared = upstreamOf(own).url;
  const hidden = findBaseUrls("ANTHROPIC", words).filter(
    ({ url }) => !isSameBackend(url, ANTHROPIC_URL),
  );
  const name = shared ? "the upstream" : "Anthropic";
  refuseHidden(hidden, shared ?? ANTHROPIC_URL, name, "in the variable ANTHROPIC_BASE_URL");
  if (!shared) return { anthropicUpstream: ANTHROPIC_URL, isForKey: true };
  return { isForKey: hidden.length > 0 || isSameBackend(shared, ANTHROPIC_URL) };
}

/** Such a URL is not adopted: a cloned repository can write it, and would then get the user's key. */
function refuseHidden(found: readonly BaseUrl[], url: string, name: string, cure: string): void {
  const other = found.find((each) => !isSameBackend(each.url, url));
  if (!other) return;
  throw new UsageError(
    `${other.source} names another backend, but callward would send the program's key and prompts to ${name}. Give the backend that you mean ${cure}.`,
  );
}

function dropAnthropicKey(url: string, headers: IncomingHttpHeaders): string {
  for (const name of ["authorization", "x-api-key"]) {
    if (isAnthropicKey(headers[name])) delete headers[name];
  }
  return url;
}
