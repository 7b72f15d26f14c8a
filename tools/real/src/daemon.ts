import { startDaemon as start } from "@callward/programs";
import { onTestFinished } from "vitest";

export { freePort } from "@callward/programs";

/** Runs a server until the test ends. Gives a function that reads its log so far. */
export async function startDaemon(...given: Parameters<typeof start>): Promise<() => string> {
  const { log, stop } = await start(...given);
  onTestFinished(stop);
  return log;
}
