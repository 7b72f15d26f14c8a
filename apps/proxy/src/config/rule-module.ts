import { hash } from "node:crypto";
import { existsSync, readFileSync, realpathSync } from "node:fs";
import { createRequire } from "node:module";
import { pathToFileURL } from "node:url";
import { type CallRule, createGuard, OptionsError } from "@callward/core";
import { printable } from "../monitor/log.js";
import { ConfigError } from "./errors.js";

interface RuleSources {
  readonly ruleModule?: string | undefined;
  readonly userRuleModule?: string | undefined;
  readonly callRules?: readonly CallRule[] | undefined;
}

const OWN_IMPORT = /\b(from|import|require)[\s(]*["'`](\.{0,2}\/|#|file:)/;

/**
 * The same settings with their rule modules run, and the modules' rules after those in `callRules`.
 *
 * @throws {@link ConfigError} if one cannot be loaded, or exports something else than rules.
 */
export async function withRuleModule<Settings extends RuleSources>(
  settings: Settings,
): Promise<Settings & RuleSources> {
  const files = modulesOf(settings);
  if (files.length === 0) return settings;
  const callRules = [...(settings.callRules ?? [])];
  for (const file of files) callRules.push(...(await rulesIn(file)));
  return { ...settings, ruleModule: undefined, callRules };
}

/** Whether a rule module loads files beside it. Node reads those only once. */
export const importsOwnFiles = (settings: RuleSources): boolean =>
  modulesOf(settings).some((file) => OWN_IMPORT.test(readFileSync(file, "utf8")));

function modulesOf({ ruleModule, userRuleModule }: RuleSources): string[] {
  // A value of another type is for the check of the settings to refuse.
  if (typeof ruleModule !== "string" || ruleModule === "") return [];
  return [...new Set([userRuleModule ?? ruleModule, ruleModule])];
}

/** Node keeps a module by its URL, and a CommonJS one by its path too. One that has changed runs anew. */
async function importLatest(file: string): Promise<unknown> {
  const path = realpathSync(file);
  delete createRequire(path).cache[path];
  return import(`${pathToFileURL(path).href}?${hash("sha256", readFileSync(path))}`);
}

async function rulesIn(file: string): Promise<CallRule[]> {
  const fail = (reason: string): never => {
    throw new ConfigError(printable(`rule_module: ${file}: ${reason}`));
  };
  if (!existsSync(file)) fail("there is no such file");
  const loaded = (await importLatest(file).catch((error: unknown) =>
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
