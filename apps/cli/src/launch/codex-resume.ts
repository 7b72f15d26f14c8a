// A resumed or forked thread goes on with its own backend and model, unless the user names others.
import { existsSync } from "node:fs";
import type { ProxyConfig } from "@callward/proxy";
import { isOpenAi, isSameBackend } from "@callward/proxy/internal";
import { UsageError } from "../exit.js";
import type { ProxyFlags } from "../flags.js";
import { trimmed } from "../lenient.js";
import { type CodexArgs, readCodexArgs, type Resumption } from "./codex-args.js";
import { profileFile, readCodexConfig, readOverrides } from "./codex-config.js";
import { asOverrides } from "./codex-output.js";
import { ownBackendOf, providerOf } from "./codex-route.js";
import { findThreads, type SavedThread } from "./codex-threads.js";
import { launchSettings, loginUrlOf, upstreamOf } from "./settings.js";
import { pickThread } from "./thread-picker.js";
import { readThreadRoute, type ThreadRoute } from "./thread-routes.js";

/** What a run is made from. */
export interface CodexStart {
  readonly args: CodexArgs;
  readonly settings: ProxyConfig;
  /** callward's `--profile`, now or when the thread last ran. */
  readonly profile: string | undefined;
  /** The ids of the threads that it may go on with. */
  readonly resumed?: readonly string[];
  /** Whether Codex's own list is to bring back the model of the thread that is picked. */
  readonly leavesModelOpen?: boolean;
}

export async function startOf(given: CodexArgs, flags: ProxyFlags): Promise<CodexStart> {
  const asNew = (args: CodexArgs): CodexStart => ({
    args,
    settings: launchSettings(flags),
    profile: flags.profile,
  });
  const { resumption } = given;
  if (!resumption) return asNew(given);

  const usual = providerOf(given, await readCodexConfig(given));
  const isChosen =
    given.isOss ||
    readOverrides(given)("model_provider") !== undefined ||
    (resumption.isFork && given.profile !== undefined);
  const threads = await findThreads(given, resumption, isChosen ? usual : undefined);
  const [newest] = threads;
  if (!newest) {
    if (resumption.thread === undefined) return asNew(given);
    throw new UsageError(`Codex has no saved thread "${resumption.thread}"`);
  }

  const isListed = resumption.thread === undefined && !resumption.isLast;
  const keepsList = isListed && new Set(threads.map((each) => kindOf(each, resumption))).size === 1;
  const thread = isListed && !keepsList ? await pickThread(threads) : newest;
  const named = keepsList ? given : readCodexArgs(resumption.naming(thread.id));
  if (isChosen && usual !== thread.provider) return asNew(named);

  const route = readThreadRoute(thread.id);
  const leavesModelOpen = keepsList && threads.some(({ model }) => model !== thread.model);
  const isUsual = thread.provider === usual;
  const args = withThread(named, leavesModelOpen && isUsual ? undefined : thread, route);
  const profile = flags.profile ?? (flags.upstream === undefined ? route?.profile : undefined);
  const own = { ...flags, ...(profile !== undefined && { profile }) };
  const settings = await settingsFor(thread.provider, route, { args, flags: own, isUsual });
  const resumed = (keepsList ? threads : [thread]).map(({ id }) => id);
  return { args, settings, profile, resumed, leavesModelOpen };
}

/** Threads of one kind need the same run. Codex knows OpenAI's models, and resumes each thread with its own. */
function kindOf({ id, provider, model }: SavedThread, { isFork }: Resumption): string {
  const route = readThreadRoute(id);
  const isPlain = provider === "openai" && (!route || isOpenAi(route.backend));
  return JSON.stringify(isPlain ? [isFork && model] : [provider, model, route]);
}

/** The user's own arguments come later, and so win. */
function withThread(
  args: CodexArgs,
  thread: SavedThread | undefined,
  route: ThreadRoute | undefined,
): CodexArgs {
  const keepsModel = args.model === undefined && readOverrides(args)("model") === undefined;
  const own = {
    model_provider: thread?.provider,
    model_reasoning_effort: keepsModel ? thread?.effort : undefined,
  };
  const overrides = Object.entries(own).flatMap(([key, value]) =>
    value === undefined ? [] : [`${key}=${JSON.stringify(value)}`],
  );
  const profile = args.profile === undefined ? route?.codexProfile : undefined;
  return readCodexArgs([
    ...(profile !== undefined && existsSync(profileFile(profile)) ? [`--profile=${profile}`] : []),
    ...(keepsModel && thread?.model ? [`--model=${thread.model}`] : []),
    ...asOverrides([...(route?.overrides ?? []), ...overrides]),
    ...args.words,
  ]);
}

async function settingsFor(
  provider: string,
  route: ThreadRoute | undefined,
  { args, flags, isUsual }: { args: CodexArgs; flags: ProxyFlags; isUsual: boolean },
): Promise<ProxyConfig> {
  const settings = launchSettings(flags);
  // With no note, an upstream in the settings stands for the usual provider, and for no other.
  if (flags.upstream !== undefined || (!route && isUsual)) return settings;
  const config = await readCodexConfig(args);
  const own = ownBackendOf(provider, config);
  const backend = route?.backend ?? own;
  const named = [upstreamOf(settings).url, loginUrlOf(settings)].filter((url) => url !== undefined);
  if (named.some((url) => isSameBackend(url, backend))) return settings;

  // A provider that the user has declared is the same one at a new address.
  const isDeclared = config("model_providers", provider) !== undefined;
  const movedNow = trimmed(readOverrides(args)("openai_base_url")) !== undefined;
  const follows = !route?.isDetour && (!route || isDeclared || movedNow || isOpenAi(backend));
  if (follows || isSameBackend(own, backend)) {
    return named.length > 0
      ? { ...settings, upstream: undefined, chatgptUpstream: undefined }
      : settings;
  }
  const upstream = route?.hasKey
    ? launchSettings({ ...flags, upstream: backend }).upstream
    : backend;
  return { ...settings, upstream, chatgptUpstream: undefined };
}
