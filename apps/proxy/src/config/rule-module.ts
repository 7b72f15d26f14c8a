import { existsSync } from "node:fs";
import { pathToFileURL } from "node:url";
import { type CallRule, createGuard, OptionsError } from "@callward/core";
import { printable } from "../monitor/log.js";
import { ConfigError } from "./errors.js";

interface RuleSources {
  readonly ruleModule?: string | undefined;
  readonly userRuleModule?: string | undefined;
  readonly callRules?: readonly CallRule[] | undefined;
}

/**
 * The same settings with their rule modules run, and the modules' rules after those in `callRules`.
 *
 * @throws {@link ConfigError} if one cannot be loaded, or exports something else than rules.
 */
export async function withRuleModule<Settings extends RuleSources>(
  settings: Settings,
): Promise<Settings & RuleSources> {
  const { ruleModule, userRuleModule } = settings;
  // A value of another type is for the check of the settings to refuse.
  if (typeof ruleModule !== "string" || ruleModule === "") return settings;
  const callRules = [...(settings.callRules ?? [])];
  for (const file of new Set([userRuleModule ?? ruleModule, ruleModule])) {
    callRules.push(...(await rulesIn(file)));
  }
  return { ...settings, ruleModule: undefined, callRules };
}

async function rulesIn(file: string): Promise<CallRule[]> {
  const fail = (reason: string): never => {
    throw new ConfigError(printable(`rule_module: ${file}: ${reason}`));
  };
  if (!existsSync(file)) fail("there is no such file");
  const loaded = (await import(pathToFileURL(file).href).catch((error: unknown) =>
    fail(`cannot be loaded (${String(error).split("\n", 1)[0]})`),
  )) as { default?: CallRule | CallRule[] };
  const callRules = [loaded.default ?? []].flat();
  if (callRules.length === 0) fail("expected a rule, or a list of rules, as its default export");
  try {
    createGuard({ callRules });
  } catch (error) {
    if (!(error instanceof OptionsError)) throw error;
    fail(`rule ${Number(error.path[1]) + 1}: ${error.reason}`);
  }
  return callRules;
}

/** The modes without those that may be for a module which has not been loaded. */
export function builtInModes<Mode>(modes: Readonly<Record<string, Mode>>): Record<string, Mode> {
  const ids = new Set(
    createGuard()
      .rules()
      .map(({ id }) => id),
  );
  return Object.fromEntries(Object.entries(modes).filter(([id]) => ids.has(id)));
}
