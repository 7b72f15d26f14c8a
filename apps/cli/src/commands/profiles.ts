import type { Profile } from "@callward/core";
import { resolveConfig } from "@callward/proxy/internal";
import type { GuardFlags, JsonFlag } from "../flags.js";
import { loadSettings } from "../settings.js";
import { print, printAsJson, table } from "../terminal.js";

/** `callward profiles`. */
export function profiles(flags: GuardFlags & JsonFlag): void {
  const { guard, picksProfile } = resolveConfig(loadSettings(flags));
  const all = guard.profiles.map((each) => ({ ...each, chosen: each === guard.profile }));
  if (flags.json) return printAsJson(all);

  function whenInForce(profile: Profile & { chosen: boolean }): string {
    const { chosen, models = [], hosts = [], server, name } = profile;
    if (chosen) return picksProfile ? "by default" : "always";
    const isPicked = picksProfile && (hosts.length > 0 || server === name);
    const cases = models.map((glob) => `for ${glob}`);
    return [...(isPicked ? ["if identified"] : []), ...cases].join(", ");
  }
  const rows = all.map((each) => [each.name, whenInForce(each), each.description ?? ""]);
  print(table(["PROFILE", "IN FORCE", "DESCRIPTION"], rows));
}
