import { UsageError } from "../exit.js";
import type { ProxyFlags } from "../flags.js";
import { readCodexArgs } from "../launch/codex-args.js";
import { readCodexConfig } from "../launch/codex-config.js";
import { routeCodex } from "../launch/codex-route.js";
import { launch } from "../launch/launch.js";
import { launchSettings } from "../launch/settings.js";

/** `callward codex`. Gives Codex's exit code. */
export async function codex(given: readonly string[], flags: ProxyFlags): Promise<number> {
  const args = readCodexArgs(given);
  if (args.isRemote) {
    throw new UsageError("with --remote or --cloud, Codex's requests would not pass the guard");
  }
  const config = await readCodexConfig(args);
  const { settings, redirect } = routeCodex(args, config, launchSettings(flags));
  return launch(settings, (origin) => {
    const { override, env = {} } = redirect(origin);
    return {
      command: "codex",
      args: args.withOverride(override),
      env,
      advice: "install the Codex CLI with `npm install -g @openai/codex`",
    };
  });
}
