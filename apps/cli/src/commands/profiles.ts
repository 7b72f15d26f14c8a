import type { GuardFlags, JsonFlag } from "../flags.js";
import { loadGuard } from "../settings.js";
import { print, printAsJson, table } from "../terminal.js";

/** `callward profiles`. */
export function profiles(flags: GuardFlags & JsonFlag): void {
  const guard = loadGuard(flags);
  const all = guard.profiles.map((each) => ({ ...each, chosen: each === guard.profile }));
  if (flags.json) return printAsJson(all);
  const rows = all.map(({ name, chosen, models = [], description = "" }) => [
    name,
    chosen ? "always" : models.map((glob) => `for ${glob}`).join(", "),
    description,
  ]);
  print(table(["PROFILE", "IN FORCE", "DESCRIPTION"], rows));
}
