import type { GuardFlags, JsonFlag } from "../flags.js";
import { loadGuard } from "../settings.js";
import { print, printAsJson, table } from "../terminal.js";

/** The flags of `callward rules`. */
export interface RulesFlags extends GuardFlags, JsonFlag {
  readonly model?: string;
}

/** `callward rules`. */
export async function rules(flags: RulesFlags): Promise<void> {
  const statuses = (await loadGuard(flags)).rules(flags.model);
  if (flags.json) return printAsJson(statuses);
  const rows = statuses.map(({ id, mode, summary }) => [id, mode, summary]);
  print(table(["RULE", "MODE", "SUMMARY"], rows));
}
