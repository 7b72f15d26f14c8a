// For a proxy whose store this command cannot open: one in memory, or on another machine.
import { isIPv6 } from "node:net";
import { readError } from "@callward/core/internal";
import { type Config, TOKEN_HEADER, type UsedLesson } from "@callward/proxy/internal";
import { UsageError } from "../exit.js";
import type { Known } from "./known.js";

const TIMEOUT_MS = 5000;

/** The lessons that a running proxy has used. */
export async function askProxy({ host, port, token }: Config): Promise<Known[]> {
  const origin = `http://${isIPv6(host) ? `[${host}]` : host}:${port}`;
  const answer = await fetch(`${origin}/lessons`, {
    headers: token === undefined ? {} : { [TOKEN_HEADER]: token },
    redirect: "error",
    signal: AbortSignal.timeout(TIMEOUT_MS),
  }).catch(() => {
    throw new UsageError(
      `No proxy answers at ${origin}. Give the --port and --host of \`callward serve\`.`,
    );
  });
  const body: unknown = await answer.json().catch(() => undefined);
  if (answer.ok && Array.isArray(body)) {
    return (body as UsedLesson[]).map((used) => ({
      ...used,
      source: "refusal",
      time: used.usedAt,
    }));
  }
  const cure = answer.status === 401 ? "Set CALLWARD_TOKEN to its client token." : "";
  const reason = cure || (readError(body)?.message ?? "It does not seem to be callward.");
  throw new UsageError(
    `The server at ${origin} gave no lessons (HTTP ${answer.status}). ${reason}`,
  );
}
