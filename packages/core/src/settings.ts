// What the options mean: the rules, the profiles, and from those the plan for each request.
import type { Dialect } from "./dialects/dialect.js";
import { dialectFor } from "./dialects/registry.js";
import { globMatcher } from "./glob.js";
import { BUILT_IN_PROFILES, DEFAULT_PROFILE } from "./needs/built-in-profiles.js";
import type { Needs } from "./needs/needs.js";
import { absorbBase, type Profile, withBases } from "./needs/profile.js";
import { type SideEffectTable, sideEffectTable } from "./operations/side-effects.js";
import { type CheckedOptions, OptionsError, unknownName } from "./options.js";
import { makePlan, type ModeSettings, type Plan } from "./plan.js";
import { adoptRule } from "./rules/custom.js";
import { BUILT_IN_RULES, DEFAULT_RULES, itemRulesWith } from "./rules/registry.js";
import type { ItemRule } from "./rules/reply-rule.js";
import type { Rule } from "./rules/rule.js";

/** Longer than any model's name. Matching a glob against a client's text must stay cheap. */
const MAX_MODEL_LENGTH = 256;

export interface Settings extends ModeSettings {
  /** Every rule by its id, the user's own too. */
  readonly rules: ReadonlyMap<string, Rule>;
  readonly itemRules: readonly ItemRule[];
  readonly sideEffects: SideEffectTable;
  /** The profile that describes the upstream. */
  readonly profile: Profile;
  readonly profiles: readonly Profile[];
  /** The profiles whose `models` match. */
  profilesOfModel(model: string): Profile[];
  /** The profile whose `hosts` match. The user's own win over the built-in ones, and later over earlier. */
  profileOfHost(url: URL): Profile | undefined;
}

export function settingsFrom(options: CheckedOptions): Settings {
  const own = options.callRules.map(adoptRule);
  const profiles = profilesWith(options.profiles);
  const byModel = profiles.flatMap((each) =>
    each.models ? [[each, globMatcher(each.models)] as const] : [],
  );
  const byHost = profiles
    .toReversed()
    .toSorted(
      (a, b) => Number(BUILT_IN_PROFILES.includes(a)) - Number(BUILT_IN_PROFILES.includes(b)),
    )
    .flatMap((each) => (each.hosts ? [[each, globMatcher(each.hosts)] as const] : []));
  return {
    modes: options.rules,
    defaults: new Set([...DEFAULT_RULES, ...own]),
    dryRun: options.dryRun,
    rules: new Map([...DEFAULT_RULES, ...own, ...BUILT_IN_RULES].map((rule) => [rule.id, rule])),
    itemRules: itemRulesWith(own),
    sideEffects: sideEffectTable(options.sideEffects, options.repeatable),
    profile: profileNamed(options.profile ?? DEFAULT_PROFILE, profiles, ["profile"]),
    profiles,
    profilesOfModel: (model) =>
      byModel.flatMap(([profile, matches]) => (matches(model) ? profile : [])),
    profileOfHost: ({ host, hostname }) =>
      byHost.find(([, matches]) => matches(host) || matches(hostname.replace(/\.$/, "")))?.[0],
  };
}

/**
 * @param more What the backend needs beyond its profiles.
 * @param own The client's dialect, if that is not Responses. The backend then gets the same.
 */
export function planFor(
  settings: Settings,
  model: unknown,
  more: readonly Needs[] = [],
  own?: Dialect,
): Plan {
  const isName = typeof model === "string" && model.length <= MAX_MODEL_LENGTH;
  const chosen = [settings.profile, ...(isName ? settings.profilesOfModel(model) : [])];
  const profiles = withBases(chosen, settings.profiles);
  const needs = [...profiles.map((profile): Needs => ({ ...profile, source: "profile" })), ...more];
  return makePlan(settings, needs, own ?? dialectFor(needs));
}

/** The built-in profiles and the user's, with each name in `extends` spelled as its profile does. */
function profilesWith(own: readonly Profile[]): Profile[] {
  const known = lastOfEachName([...BUILT_IN_PROFILES, ...own]);
  const linked = own.map((profile, at) => {
    const replaced = BUILT_IN_PROFILES.find((each) => isNamed(each, profile.name));
    // A profile that replaces a built-in one is for the same hosts.
    const hosts = profile.hosts ?? replaced?.hosts;
    const path = ["profiles", at, "extends"];
    const bases = profile.extends?.map((name) => profileNamed(name, known, path).name);
    const others = bases?.filter((name) => !isNamed(profile, name));
    if (others?.length === bases?.length) {
      return { ...profile, ...(hosts && { hosts }), ...(bases && { extends: bases }) };
    }
    if (!replaced) throw new OptionsError(path, "a profile cannot extend itself");
    return absorbBase({ ...profile, extends: others }, replaced);
  });
  return lastOfEachName([...BUILT_IN_PROFILES, ...linked]);
}

const isNamed = (profile: Profile, name: string): boolean =>
  profile.name.toLowerCase() === name.toLowerCase();

const lastOfEachName = (profiles: readonly Profile[]): Profile[] => [
  ...new Map(profiles.map((each) => [each.name.toLowerCase(), each])).values(),
];

export function profileNamed(
  name: string,
  known: readonly Profile[],
  path: readonly PropertyKey[],
): Profile {
  const profile = known.find((each) => isNamed(each, name));
  if (profile) return profile;
  throw unknownName(
    path,
    "profile",
    name,
    known.map((each) => each.name),
  );
}
