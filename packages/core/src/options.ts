import { z } from "zod";
import type { ProfileName, RuleId } from "./names.js";
import type { Profile } from "./needs/profile.js";
import { switchesSchema, word, words } from "./needs/schema.js";
import type { SideEffect } from "./operations/side-effects.js";
import type { CallRule } from "./rules/custom.js";
import { BUILT_IN_RULES, MANDATORY_RULES } from "./rules/registry.js";
import type { RuleMode } from "./rules/rule.js";

/** One of these names. Text that is not known until run time is checked then. */
export type OneOf<Known extends string, Given extends string> = string extends Given
  ? Given
  : Given extends Known
    ? Given
    : Known;

/** How a guard behaves. Every member is optional. The type parameters let a mistyped name fail to compile. */
export interface GuardOptions<
  Chosen extends string = string,
  OwnProfile extends string = string,
  OwnRule extends string = string,
> {
  /** The profile that describes the upstream. Default: the one whose `hosts` match, or else `openai`. */
  readonly profile?: OneOf<ProfileName | NoInfer<OwnProfile>, Chosen> | undefined;
  /** Your own profiles. One with a built-in profile's name takes its place, and may extend it. */
  readonly profiles?: readonly Profile<OwnProfile>[] | undefined;
  /** More tools whose repeats are hidden: globs, or entries that also say how to compare calls. */
  readonly sideEffects?: readonly (string | SideEffect)[] | undefined;
  /** Globs of tools to take off the side-effect list. */
  readonly repeatable?: readonly string[] | undefined;
  /** Modes by rule id. A rule named here runs in that mode whatever the profile says. */
  readonly rules?: Readonly<Partial<Record<RuleId | NoInfer<OwnRule>, RuleMode>>> | undefined;
  /** Your own call rules. */
  readonly callRules?: readonly CallRule<OwnRule>[] | undefined;
  /** Report what would be changed, and change nothing. */
  readonly dryRun?: boolean | undefined;
}

/** Options that cannot be used. The message says which, and what was expected. */
export class OptionsError extends TypeError {
  override readonly name: string = "OptionsError";
  /** The way to the faulty value, such as `["profiles", 0, "rules"]`. */
  readonly path: readonly PropertyKey[];
  /** The message without the path. */
  readonly reason: string;

  constructor(path: readonly PropertyKey[], reason: string) {
    super(`Invalid option${path.length > 0 ? ` ${z.core.toDotPath([...path])}` : "s"}: ${reason}`);
    this.path = path;
    this.reason = reason;
  }
}

/** Fails to compile if a key is only in the schema or only in the public type. */
type SameKeys<Public> = Record<keyof Public, z.ZodType>;

// The proxy's config file, its variables and docs/configuration.md follow these schemas.
const profileSchema = z.strictObject({
  name: word.describe("What `profile` and `extends` call it."),
  description: z.string().optional().describe("One line for `callward profiles`."),
  extends: words.describe("Profiles whose switches it starts from."),
  models: words.describe("Globs. It is added for every request whose model matches."),
  hosts: words.describe(
    "Globs. With no profile named, it is picked for an upstream on such a host.",
  ),
  websocket: z.boolean().optional().describe("`false` if the backend speaks only HTTP."),
  server: z
    .enum(["llama.cpp", "ollama", "lmstudio", "vllm", "sglang", "litellm"])
    .optional()
    .describe("The kind of server, if the proxy may ask it about its models."),
  ...switchesSchema.shape,
} satisfies SameKeys<Profile>);

const sideEffectSchema = z.strictObject({
  tool: word
    .regex(/^([^,{]|\{[^}]*\})*$/, "expected one glob; write {a,b} for two names")
    .describe("A glob, tried against `name`, `namespace.name` and `namespace__name`."),
  volatile: words.describe("Arguments that may differ between two sends of one call."),
  unordered: words.describe("List arguments whose order does not matter."),
  pollIfEmpty: word.optional().describe("An argument that makes the call a poll when it is empty."),
} satisfies SameKeys<SideEffect>);

const schema = z.strictObject({
  profile: word
    .optional()
    .describe("The profile that describes the upstream. Without it, callward picks one."),
  profiles: z
    .array(profileSchema)
    .refine(
      (all) => new Set(all.map(({ name }) => name.toLowerCase())).size === all.length,
      "expected a different name for each profile",
    )
    .default([])
    .describe("Your own profiles."),
  sideEffects: z
    .array(
      z
        .preprocess(
          (entry) => (typeof entry === "string" ? { tool: entry } : entry),
          sideEffectSchema,
        )
        .meta({ shorthand: "tool" }),
    )
    .default([])
    .describe("More tools whose repeats are hidden: globs, or tables."),
  repeatable: z
    .array(word)
    .default([])
    .describe("Globs of tools to take off the side-effect list."),
  rules: z
    .record(word, z.enum(["fix", "report", "off"]))
    .default({})
    .describe("Modes by rule id."),
  callRules: z
    .array(
      z.custom<CallRule>(
        (rule) => ruleShape.safeParse(rule).success,
        "expected { id, summary, inspect }, with an id of lower-case words joined by hyphens",
      ),
    )
    .default([]),
  dryRun: z.boolean().default(false).describe("Report what would be changed, and change nothing."),
} satisfies SameKeys<GuardOptions>);

/**
 * A JSON Schema for each of the {@link GuardOptions} that a file can hold: all but `callRules`.
 * Where a string may stand for an object, the keyword `shorthand` names the member that it sets.
 *
 * @example
 * Object.keys(describeOptions()); // ["profile", "profiles", "sideEffects", …]
 */
export function describeOptions(): Record<string, object> {
  const { properties } = z.toJSONSchema(schema.omit({ callRules: true }), { io: "input" });
  return properties as Record<string, object>;
}

const ruleShape = z.object({
  id: z.string().regex(/^[a-z][a-z0-9]*(-[a-z0-9]+)*$/),
  summary: z.string(),
  inspect: z.custom((value) => typeof value === "function"),
});

/** The options, checked, with their defaults filled in. */
export type CheckedOptions = Omit<z.output<typeof schema>, "profiles"> & {
  profiles: readonly Profile[];
};

export function checkOptions(options: object): CheckedOptions {
  const { data, error } = schema.safeParse(options);
  if (!data) throw new OptionsError(error.issues[0]?.path ?? [], error.issues[0]?.message ?? "");
  checkRuleIds(data);
  return data as CheckedOptions;
}

function checkRuleIds({ profiles, callRules, rules }: z.output<typeof schema>): void {
  const ids = BUILT_IN_RULES.map(({ id }) => id);
  for (const [at, profile] of profiles.entries()) {
    const unknown = profile.rules?.find((id) => !ids.includes(id));
    if (unknown) throw unknownName(["profiles", at, "rules"], "profile rule", unknown, ids);
  }
  for (const [at, { id }] of callRules.entries()) {
    if (ids.includes(id)) throw new OptionsError(["callRules", at, "id"], `"${id}" is taken`);
    ids.push(id);
  }
  for (const [id, mode] of Object.entries(rules)) {
    if (!ids.includes(id)) throw unknownName(["rules", id], "rule", id, ids);
    if (mode !== "fix" && MANDATORY_RULES.some((rule) => rule.id === id)) {
      throw new OptionsError(["rules", id], "this rule undoes the work of others and must stay on");
    }
  }
}

export const unknownName = (
  path: readonly PropertyKey[],
  what: string,
  name: string,
  known: readonly string[],
): OptionsError =>
  new OptionsError(
    path,
    `unknown ${what} ${JSON.stringify(name)}; expected one of ${known.join(", ")}`,
  );
