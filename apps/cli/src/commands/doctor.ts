import { openBackend } from "../doctor/backend.js";
import { examine } from "../doctor/examine.js";
import type { DoctorFlags } from "../doctor/flags.js";
import { announce, printReport } from "../doctor/print.js";
import { reportOf } from "../doctor/report.js";
import { save } from "../doctor/save.js";
import { findTarget } from "../doctor/target.js";
import { EXIT } from "../exit.js";
import { exemptFromHttpProxy } from "../loopback.js";
import { printAsJson, showProgress, tell } from "../terminal.js";

/** `callward doctor`. Gives the exit code. */
export async function doctor(flags: DoctorFlags): Promise<number> {
  const target = await findTarget(flags);
  exemptFromHttpProxy();
  const backend = openBackend(target, flags.full === true);
  if (target.settings.dryRun) tell("dry_run is set; the table shows what callward does without it");
  announce(backend);
  const found = await examine(backend, target.model, showProgress).finally(() => {
    showProgress();
    backend.close();
  });
  const report = reportOf({ ...found, saved: await save(found, backend) }, backend, target, flags);
  (flags.json ? printAsJson : printReport)(report);
  return report.works ? EXIT.clean : EXIT.findings;
}
