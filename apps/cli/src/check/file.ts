import type { Guard } from "@callward/core";
import { readDocuments } from "../input/documents.js";
import { InputError } from "../input/error.js";
import { isEventStream } from "../input/event-stream.js";
import { type Input, readWhole } from "../input/source.js";
import { checkHar, isHar } from "./har.js";
import type { LooseFiles } from "./loose-files.js";
import type { Replay } from "./replay.js";
import type { Report } from "./report.js";
import { isRollout, Rollout } from "./rollout.js";
import { checkRolloutLines, startsAsRollout } from "./rollout-lines.js";

interface Checkers {
  readonly replay: Replay;
  readonly report: Report;
  readonly looseFiles: LooseFiles;
  /** Gives a guard that only reports. */
  readonly observer: () => Promise<Guard>;
  readonly isFixing: boolean;
}

/** Checks a file that is not part of a capture, as the kind that its content shows. */
export async function checkFile(input: Input, checkers: Checkers): Promise<void> {
  const { replay, report, looseFiles, observer, isFixing } = checkers;
  const { name } = input;
  if (!isFixing && (await startsAsRollout(input))) {
    return checkRolloutLines(input, new Rollout(name, await observer(), report), report);
  }

  const source = await readWhole(input);
  const before = report.tally.total;
  const documents = isEventStream(source) ? undefined : readDocuments(source);
  if (documents && (isHar(documents.list[0]) || isRollout(documents.list[0]))) {
    if (isFixing) throw new InputError(name, "--fix cannot rewrite a HAR file or a rollout");
    if (!isHar(documents.list[0])) {
      // A rollout that `jq` or an editor has laid out anew.
      const rollout = new Rollout(name, await observer(), report);
      for (const record of documents.list) rollout.add(record);
      rollout.end();
      return rollout.requireResponse();
    }
    await checkHar(name, documents.list, replay, report);
  } else {
    const onFinding = report.listenerFor(name);
    report.addRepaired(
      await (documents
        ? looseFiles.checkDocuments(documents, onFinding)
        : looseFiles.checkStream(source, onFinding)),
    );
  }
  if (report.tally.total > before) report.addFile();
  else report.addUnexamined(name, "this is only an error, with no response to examine");
}
