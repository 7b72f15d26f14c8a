import { CODEX_PROMPT_TOKENS, contextAdvice } from "../context-advice.js";
import { UsageError } from "../exit.js";
import type { ProxyFlags } from "../flags.js";
import type { Invocation } from "../launch/child.js";
import { readCodexArgs } from "../launch/codex-args.js";
import { readCodexConfig } from "../launch/codex-config.js";
import { readCodexModel } from "../launch/codex-context.js";
import { routeCodex } from "../launch/codex-route.js";
import { type Access, launch, type ModelContext } from "../launch/launch.js";
import { launchSettings } from "../launch/settings.js";
import { numeral, tell } from "../terminal.js";

const OWN_PROVIDER =
  "A resumed thread keeps the provider that it began with. To guard that one, add `-c model_provider=NAME`.";

const CAUSES = [
  "Codex ended before it asked the model anything.",
  OWN_PROVIDER,
  "A managed setting chose the provider or its URL, over callward's.",
];

/** `callward codex`. Gives Codex's exit code. */
export async function codex(
  given: readonly string[],
  flags: ProxyFlags & { readonly model?: string },
): Promise<number> {
  const args = readCodexArgs([...(flags.model === undefined ? [] : ["-m", flags.model]), ...given]);
  if (args.isRemote) {
    throw new UsageError("with --remote or --cloud, Codex's requests would not pass the guard");
  }
  const config = await readCodexConfig(args);
  const { settings, prefix, clientCredentials, redirect, api } = routeCodex(
    args,
    config,
    launchSettings(flags),
  );
  if (args.resumes && !args.overrides.some((each) => /^\s*model_provider\s*=/.test(each))) {
    tell(`only Codex's current provider is guarded. ${OWN_PROVIDER}`);
  }

  const model = await readCodexModel(args);

  function invocationFor(access: Access, context: ModelContext | undefined): Invocation {
    const { overrides, env } = redirect(access);
    if (context && context.size <= CODEX_PROMPT_TOKENS) {
      tell(
        `the model's context of ${numeral(context.size)} tokens is too small. ${contextAdvice(context.server)}`,
      );
    }
    // Codex compacts a thread as it nears this size.
    const window =
      context && model.lacksSize && !settings.dryRun
        ? [`model_context_window=${context.size}`]
        : [];
    return {
      command: "codex",
      args: args.withOverrides([...overrides, ...window]),
      env,
      advice: "install the Codex CLI with `npm install -g @openai/codex`",
    };
  }
  return launch(settings, invocationFor, {
    prefix,
    api,
    model: model.name,
    clientCredentials,
    causes: CAUSES,
  });
}
