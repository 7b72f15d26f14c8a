import { agentOf } from "./agents/registry.js";
import { dialectFor } from "./dialects/registry.js";
import type { RuleId } from "./names.js";
import { type Profile, withBases } from "./needs/profile.js";
import { reopenReply, type ReplyOptions } from "./open-reply.js";
import { checkOptions, type GuardOptions } from "./options.js";
import type { RequestProblem } from "./problem.js";
import type { Reply } from "./reply/reply.js";
import type { RuleMode } from "./rules/rule.js";
import { planFor, profileNamed, type Settings, settingsFrom } from "./settings.js";
import { GuardedTurn, type Turn, type TurnOptions } from "./turn.js";

/** A rule, and the mode that it runs in. */
export interface RuleStatus {
  readonly id: string;
  readonly summary: string;
  readonly mode: RuleMode;
}

/** A configured guard. It keeps no state, so one serves any number of turns at once. */
export interface Guard {
  /** Starts a turn: applies the request rules, and prepares to guard the reply. */
  open<Request extends object>(request: Request, options?: TurnOptions): Turn<Request>;
  /** Prepares to guard a later read of a stored or background response, given its own carry. */
  reopen(options?: ReplyOptions): Reply;
  /** Every rule with its mode, for this model if one is given. */
  rules(model?: string): RuleStatus[];
  /** The mode of one rule, before any lesson. */
  modeOf(id: RuleId, model?: string): RuleMode;
  /**
   * The same guard with the profile whose `hosts` match this base URL. It is this guard itself if
   * none does, or if a profile was named.
   *
   * @param header Reads a header of the client's request, since some agents need no such profile.
   */
  forUpstream(url: string | URL, header?: (name: string) => string | undefined): Guard;
  /**
   * The same guard for an upstream that another known profile describes. Cheap to call for each
   * request.
   *
   * @throws {@link OptionsError} if there is no such profile.
   */
  withProfile(name: string): Guard;
  /** The profile that describes the upstream. */
  readonly profile: Profile;
  /** Every known profile, built in or your own. */
  readonly profiles: readonly Profile[];
  /** False if a WebSocket upgrade should be turned away, because the upstream speaks only HTTP. */
  readonly allowsWebSocket: boolean;
  /** Set if the upstream stores no responses: the answer to a request that reads one. */
  readonly readProblem: RequestProblem | undefined;
  /** The kind of server that the profile, or one that it extends, names. */
  readonly server: Profile["server"];
}

/**
 * Makes a guard for the tool calls of Responses API turns. It does no I/O, and never changes
 * a value that it is given.
 *
 * @example
 * const guard = createGuard({ profile: "functions-only" });
 * const { request, reply } = guard.open(params, { onFinding: console.warn });
 * const response = reply.respond(await client.responses.create(request));
 *
 * @throws {@link OptionsError} if an option is unknown or has a value that cannot be used.
 */
export function createGuard<
  Chosen extends string = never,
  OwnProfile extends string = never,
  OwnRule extends string = never,
>(options: GuardOptions<Chosen, OwnProfile, OwnRule> = {}): Guard {
  const checked = checkOptions(options);
  return guardFor(settingsFrom(checked), checked.profile !== undefined, new Map());
}

/** @param siblings The guards for other profiles, shared by all that come from one `createGuard`. */
function guardFor(settings: Settings, isNamed: boolean, siblings: Map<Profile, Guard>): Guard {
  const { profile, profiles, rules, dryRun } = settings;
  const chain = withBases([profile], profiles);
  const { lacks } = dialectFor(chain);
  // Nearest first, so a profile can say that its backend has what its base lacks.
  const hasWebSocket = chain.find(({ websocket }) => websocket !== undefined)?.websocket ?? true;
  // An upgrade names no model, so a dialect for some models rules it out for all.
  const ofModels = withBases(
    profiles.filter(({ models }) => models?.length),
    profiles,
  );

  function sibling(chosen: Profile): Guard {
    const known =
      siblings.get(chosen) ?? guardFor({ ...settings, profile: chosen }, true, siblings);
    siblings.set(chosen, known);
    return known;
  }

  const guard: Guard = {
    open: <Request>(request: Request, options: TurnOptions = {}) =>
      new GuardedTurn(settings, request, options) as Turn<Request>,
    reopen: (options = {}) => reopenReply(settings, options),
    rules(model) {
      const plan = planFor(settings, model);
      return [...rules.values()].map((rule) => ({
        id: rule.id,
        summary: rule.summary,
        mode: plan.modeOf(rule),
      }));
    },
    modeOf(id, model) {
      const rule = rules.get(id);
      return rule ? planFor(settings, model).modeOf(rule) : "off";
    },
    forUpstream(url, header) {
      const found = isNamed ? undefined : settings.profileOfHost(new URL(url));
      const isOwn = header && agentOf(header)?.ownBackend === found?.name;
      return found && !isOwn ? sibling(found) : guard;
    },
    withProfile: (name) => sibling(profileNamed(name, profiles, ["profile"])),
    profile,
    profiles,
    server: chain.find(({ server }) => server)?.server,
    readProblem: lacks.read,
    allowsWebSocket:
      (hasWebSocket || dryRun) && !dialectFor([...chain, ...ofModels]).lacks.websocket,
  };
  return guard;
}
