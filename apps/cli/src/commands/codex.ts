import { isOpenAi, type KnownServer } from "@callward/proxy/internal";
import { CODEX_PROMPT_TOKENS, contextAdvice } from "../context-advice.js";
import { UsageError } from "../exit.js";
import type { ProxyFlags } from "../flags.js";
import type { Invocation } from "../launch/child.js";
import { readCodexArgs } from "../launch/codex-args.js";
import { catalogOverride, writeCatalog } from "../launch/codex-catalog.js";
import { readCodexConfig } from "../launch/codex-config.js";
import { readCodexModel } from "../launch/codex-context.js";
import { adoptCodexNetwork, directOrigin } from "../launch/codex-env.js";
import type { Redirect } from "../launch/codex-redirect.js";
import { startOf } from "../launch/codex-resume.js";
import { routeCodex } from "../launch/codex-route.js";
import { type Access, launch } from "../launch/launch.js";
import { contextOf, type ModelContext } from "../launch/model-context.js";
import { RouteKeeper } from "../launch/route-keeper.js";
import { Scratch } from "../launch/scratch.js";
import { threadRouteOf } from "../launch/thread-routes.js";
import { numeral, tell } from "../terminal.js";

const CAUSES = [
  "Codex ended before it asked the model anything.",
  "A managed setting chose the provider or its URL, over callward's.",
];

/** `callward codex`. Gives Codex's exit code. */
export async function codex(
  words: readonly string[],
  flags: ProxyFlags & { readonly model?: string },
): Promise<number> {
  const given = readCodexArgs([
    ...(flags.model === undefined ? [] : ["-m", flags.model]),
    ...words,
  ]);
  if (given.isRemote) {
    throw new UsageError("with --remote or --cloud, Codex's requests would not pass the guard");
  }
  adoptCodexNetwork();
  const { args, settings, profile, resumed = [], leavesModelOpen } = await startOf(given, flags);
  const route = routeCodex(args, await readCodexConfig(args), settings);
  const model = await readCodexModel(args, route.provider);
  let scratch: Scratch | undefined;

  async function describeModel(redirect: Redirect, server?: KnownServer): Promise<string[]> {
    if (!args.runsModel || isOpenAi(route.backend)) return [];
    if (server?.source === "silent") tell("while the backend is down, Codex's turns wait for it.");
    const context = await contextOf(model.name, server);
    const isStated = ["model_context_window", "model_catalog_json"].some(
      (key) => model.config(key) !== undefined,
    );
    tellOfSize(context, !isStated && server?.models !== undefined);
    if (settings.dryRun) return [];
    scratch = new Scratch();
    const file =
      model.name &&
      (await writeCatalog(model, context, { args, redirect, scratch: scratch.folder }));
    if (file) return [catalogOverride(file)];
    return context.size === undefined || isStated ? [] : [`model_context_window=${context.size}`];
  }

  async function invocationFor(access: Access, server?: KnownServer): Promise<Invocation> {
    const redirect = route.redirect({ ...access, origin: directOrigin(access.origin) });
    // With its provider named, Codex refuses a `/resume` of another's thread, which would go unguarded.
    const pin = leavesModelOpen ? [] : [`model_provider=${JSON.stringify(route.provider)}`];
    const described = await describeModel(redirect, server);
    return {
      command: "codex",
      args: args.withOverrides([...pin, ...redirect.overrides, ...described]),
      env: redirect.env,
      advice: "install the Codex CLI with `npm install -g @openai/codex`",
    };
  }

  const keeper = new RouteKeeper(threadRouteOf(args, route, profile), resumed);
  try {
    return await launch(route.settings, invocationFor, {
      prefix: route.prefix,
      api: route.api,
      clientCredentials: route.clientCredentials,
      model: model.name,
      runsModel: args.runsModel,
      causes: CAUSES,
      admit: (request) => keeper.admit(request),
    });
  } finally {
    scratch?.remove();
    if (keeper.failure) {
      tell(
        `the thread's backend could not be noted (${keeper.failure}). To resume it, give the same options again.`,
      );
    } else if (keeper.threads.size > 0 && !args.isExec) {
      tell("to go on with the guard and this backend, put `callward` before `codex resume`.");
    }
  }
}

/** Codex compacts a thread as it nears its model's size, so a wrong one is worth a word. */
function tellOfSize({ size, server }: ModelContext, isExpected: boolean): void {
  if (size !== undefined && size <= CODEX_PROMPT_TOKENS) {
    tell(`the model's context of ${numeral(size)} tokens is too small. ${contextAdvice(server)}`);
  } else if (size === undefined && isExpected) {
    tell(
      "the server did not state the model's context size, so Codex may compact too late. Start again once the model is there, or add `-c model_context_window=N`.",
    );
  }
}
