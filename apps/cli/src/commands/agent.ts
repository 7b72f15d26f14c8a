import { UsageError } from "../exit.js";
import type { ProxyFlags } from "../flags.js";
import { hasOption, valueOf } from "../launch/agent-args.js";
import { type AgentRoute, routeAgent } from "../launch/agent-route.js";
import { runChild } from "../launch/child.js";
import { launch } from "../launch/launch.js";
import { installAdvice, type Launcher } from "../launch/launcher.js";
import { contextOf } from "../launch/model-context.js";
import { rootWith } from "../launch/run-secret.js";
import { Scratch } from "../launch/scratch.js";
import { launchSettings, upstreamOf } from "../launch/settings.js";
import { tell } from "../terminal.js";

/**
 * An agent's base URL ends in the upstream's host, since pi looks in it for a vendor's name. Some
 * clients add `/v1` to it, and some do not.
 */
const HOST_IN_PATH = /^\/~[^/]*(\/v1)?(?=\/)/;

/** `callward claude` and its like. Gives the agent's exit code. */
export async function agent(
  launcher: Launcher,
  given: readonly string[],
  flags: ProxyFlags & { readonly model?: string },
): Promise<number> {
  if (/^(--help|-h|--version)$/.test(given.join(" "))) {
    return runChild({ command: launcher.command, args: given, advice: installAdvice(launcher) });
  }
  const unguarded = launcher.unguarded.find((word) =>
    word.startsWith("-") ? hasOption(given, word) : given[0] === word,
  );
  if (unguarded) {
    throw new UsageError(
      `\`${launcher.command} ${unguarded}\` sends no request that could pass the guard`,
    );
  }
  const args = [...(flags.model === undefined ? [] : ["--model", flags.model]), ...given];
  const settings = launchSettings(flags);
  const scratch = new Scratch();
  try {
    const model = valueOf(args, "--model", "-m");
    const start = { args, model, upstream: upstreamOf(settings).url, scratch };
    const isByFlag = flags.upstream !== undefined;
    return await run(launcher, await routeAgent(launcher, start, settings, isByFlag));
  } finally {
    scratch.remove();
  }
}

function run(launcher: Launcher, route: AgentRoute): Promise<number> {
  const { command, title } = launcher;
  const { settings, provider, upstream, isDetour } = route;
  const switches = launcher.declare !== undefined;
  if (switches) tell(`guarding ${provider.name}. Models of other providers are not guarded.`);
  return launch(
    settings,
    async ({ origin, secret }, known) => {
      const mayTune = !settings.dryRun;
      const context =
        mayTune && provider.model ? await contextOf(provider.model, known) : undefined;
      const redirected = provider.redirect({
        base: `${rootWith(origin, secret)}/~${encodeURIComponent(upstream.hostname)}`,
        upstream,
        isDetour,
        server: known?.server,
        mayTune,
        contextSize: context?.size,
      });
      return { command, advice: installAdvice(launcher), ...redirected };
    },
    {
      // The probe asks on the Responses API, which says nothing of a server's other routes.
      mayProbe: false,
      clientCredentials: isDetour ? "withhold" : "forward",
      rewrite: (url) => url.replace(HOST_IN_PATH, "/v1"),
      causes: [
        `${title} ended before it asked the model anything.`,
        ...(switches ? ["It used another provider, as a resumed session may."] : []),
        "A managed setting chose the URL, over callward's.",
      ],
    },
  );
}
