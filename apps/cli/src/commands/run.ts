import { UsageError } from "../exit.js";
import type { ProxyFlags } from "../flags.js";
import { findOtherBaseUrl } from "../launch/dot-env.js";
import { launch } from "../launch/launch.js";
import { rootWith } from "../launch/run-secret.js";
import { adoptUpstream, launchSettings, upstreamOf } from "../launch/settings.js";

const CAUSES = [
  "The program does not read OPENAI_BASE_URL, or sets a base URL of its own.",
  "It uses another API than Responses, such as Chat Completions, which passes unread.",
  "It ended before it asked the model anything.",
];

/** `callward run`. Gives the program's exit code. */
export function run(command: string, args: readonly string[], flags: ProxyFlags): Promise<number> {
  if (command === "") throw new UsageError("the command to run is empty");
  const existing = process.env.OPENAI_BASE_URL?.trim();
  const settings = adoptUpstream(launchSettings(flags), existing, "OPENAI_BASE_URL");
  const source = upstreamOf(settings).url === undefined && findOtherBaseUrl([command, ...args]);
  // That URL is not adopted: a cloned repository can write it, and would then get the user's key.
  if (source) {
    throw new UsageError(
      `${source} names another backend, but callward would send the program's key and prompts to OpenAI. Give the backend that you mean with --upstream URL.`,
    );
  }
  return launch(
    settings,
    ({ origin, secret }) => ({
      command,
      args,
      env: { OPENAI_BASE_URL: `${rootWith(origin, secret)}/v1` },
    }),
    { causes: CAUSES },
  );
}
