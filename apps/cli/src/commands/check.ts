import type { Guard } from "@callward/core";
import { checkCaptured } from "../check/captured.js";
import { checkFile } from "../check/file.js";
import { filesAt, pairCaptures } from "../check/inputs.js";
import { LooseFiles } from "../check/loose-files.js";
import { Replay } from "../check/replay.js";
import { Report } from "../check/report.js";
import { UsageError } from "../exit.js";
import type { GuardFlags, JsonFlag } from "../flags.js";
import { readRequest } from "../input/documents.js";
import { InputError } from "../input/error.js";
import { openInput, readSource, requireStdinOnce, STDIN } from "../input/source.js";
import { loadGuard } from "../settings.js";

/** The flags of `callward check`. */
export interface CheckFlags extends GuardFlags, JsonFlag {
  readonly request?: string;
  readonly fix?: boolean;
}

/** `callward check`. Gives the exit code. */
export async function check(given: readonly string[], flags: CheckFlags): Promise<number> {
  if (given.length === 0 && process.stdin.isTTY) {
    throw new UsageError("name a file to check, or pipe one in");
  }
  const paths = given.length > 0 ? given : [STDIN];
  requireStdinOnce([...paths, flags.request]);
  const report = new Report(flags);
  const guard = await loadGuard(flags);
  const request = flags.request === undefined ? {} : readRequest(await readSource(flags.request));

  const files: string[][] = [];
  for (const path of paths) files.push(await filesAt(path, report));
  const { captured, loose } = pairCaptures(files.flat());
  const replay = new Replay(guard, report.tally);
  const { progress } = report;
  progress.expect(captured.length + loose.length);

  for (const exchange of captured) {
    progress.next();
    await report.attempt(exchange.stem, () => checkCaptured(exchange, replay, report));
  }
  const [first] = captured;
  if (first && report.tally.total === 0 && !report.hasErrors) {
    report.addError(
      new InputError(first.stem, "the capture has no request or response to examine"),
    );
  }

  let observer: Promise<Guard> | undefined;
  const checkers = {
    replay,
    report,
    looseFiles: new LooseFiles(replay, request),
    observer: () => (observer ??= loadGuard({ ...flags, dryRun: true })),
    isFixing: flags.fix ?? false,
  };
  for (const file of loose) {
    progress.next();
    const onRead = (bytes: number): void => progress.addBytes(bytes);
    await report.attempt(file, async () => checkFile(await openInput(file, onRead), checkers));
  }
  return report.finish();
}
