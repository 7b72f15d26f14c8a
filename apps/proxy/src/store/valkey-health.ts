// A server that is connected may still refuse every command, so health follows its answers.
import type { Valkey } from "iovalkey";
import { codeOf } from "../errors.js";
import type { Log } from "../monitor/log.js";

const FIRST_CHECK_MS = 1000;
const RECHECK_MS = 1000;
const CHECK_KEY = "callward:check";

const CLUSTER =
  "The store is down: it is a node of a cluster, which callward does not support. Name a single server in `store`";
const PASSWORD = "The store refused callward's password, or needs one in its URL";
/** By the first word of the server's error. The rest of it may quote a key or a user. */
const PROBLEMS: Readonly<Record<string, string>> = {
  READONLY: "The store is down: it is a read-only replica. callward reconnects to find the primary",
  MOVED: CLUSTER,
  ASK: CLUSTER,
  CLUSTERDOWN: CLUSTER,
  WRONGPASS: PASSWORD,
  NOAUTH: PASSWORD,
  NOPERM: PASSWORD,
};

interface Health {
  readonly isUp: () => boolean;
  /** Gives the command's result, and takes note if the server refused it. */
  readonly watched: <T>(command: Promise<T>) => Promise<T>;
}

const refusalIn = (error: unknown): string | undefined =>
  error instanceof Error && error.name === "ReplyError"
    ? (/^[A-Z]+\b/.exec(error.message)?.[0] ?? "ERR")
    : undefined;

/** Logs each problem once, and waits a moment for the first check. A problem stops no start. */
export async function watchHealth(
  client: Valkey,
  log: Pick<Log, "info" | "warn">,
): Promise<Health> {
  /** Those logged since the store last worked. */
  const problems = new Set<string>();
  let recheck: NodeJS.Timeout | undefined;

  function report(cause: string): void {
    const problem = PROBLEMS[cause] ?? "The store is down";
    if (!problems.has(problem)) log.warn({ cause }, `${problem}. Traffic flows on without it.`);
    problems.add(problem);
  }

  function onFailure(error: unknown, waitMs: number): void {
    const cause = refusalIn(error);
    // A lost connection has an event of its own, and WRONGTYPE is the fault of one key.
    if (cause === undefined || cause === "WRONGTYPE") return;
    report(cause);
    // A cluster's node serves some keys, perhaps the check's, and would seem to be back.
    if (cause === "MOVED" || cause === "ASK") return;
    recheck ??= setTimeout(() => {
      recheck = undefined;
      // A new connection gets its own check, and a closed one must stay closed.
      if (client.status !== "ready") return;
      // After a failover the same name leads to the new primary, but only on a new connection.
      if (cause === "READONLY") client.disconnect(true);
      else void check();
    }, waitMs).unref();
  }

  async function check(): Promise<void> {
    try {
      // With XX nothing is stored, but a server that takes no writes still refuses.
      await Promise.all([client.get(CHECK_KEY), client.set(CHECK_KEY, "", "XX")]);
    } catch (error) {
      return onFailure(error, RECHECK_MS);
    }
    if (problems.size > 0) log.info({}, "The store is back.");
    problems.clear();
  }

  await new Promise<void>((resolve) => {
    setTimeout(resolve, FIRST_CHECK_MS).unref();
    client.on("ready", () => void check().then(resolve));
    client.on("error", (error) => {
      report(refusalIn(error) ?? codeOf(error));
      resolve();
    });
  });

  return {
    isUp: () => client.status === "ready" && problems.size === 0,
    watched: (command) =>
      command.catch((error: unknown) => {
        onFailure(error, problems.size === 0 ? 0 : RECHECK_MS);
        throw error;
      }),
  };
}
