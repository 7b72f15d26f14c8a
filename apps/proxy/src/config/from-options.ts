import type { ProxyOptions } from "../options.js";
import { type Resolved, resolveConfig } from "./resolve.js";

const CODE_ONLY = new Set(["callRules", "profileFor", "scopeFor", "onFinding", "logger"]);

/** Checks the settings among the options that code gave. */
export function resolveOptions(options: ProxyOptions): Resolved {
  const isSetting = ([name, value]: [string, unknown]): boolean =>
    !CODE_ONLY.has(name) && !(name === "store" && typeof value === "object");
  return resolveConfig(
    Object.fromEntries(Object.entries(options).filter(isSetting)),
    options.callRules,
  );
}
