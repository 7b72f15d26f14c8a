// A turn can end before the pipeline has it: at a limit of the proxy's, or in a WebSocket's handshake.
import type { TurnRecord } from "@callward/exchange";
import type { ProxyError } from "../errors.js";

/** The status by which logs conventionally show a client that left before its answer. */
export const CLIENT_LEFT = 499;
/** Tells a client to use HTTP, which it then does. */
const UPGRADE_REFUSED = 426;

type Start = Pick<
  TurnRecord,
  "id" | "time" | "transport" | "route" | "api" | "upstream" | "tokenLabel"
>;

/** The record of such a turn, or `undefined` if the answer that the client got is no failure. */
export function earlyEnd(
  start: Start,
  status: number,
  error: ProxyError | undefined,
): TurnRecord | undefined {
  if (status < 400 || status === UPGRADE_REFUSED || status === CLIENT_LEFT) return undefined;
  const own = status === 502 || status === 504 ? "unreachable" : "failed";
  return {
    ...start,
    ...(error ? { outcome: own, code: error.code } : { outcome: "refused", status }),
    attempts: [],
    durationMs: Date.now() - start.time,
    lessons: [],
    findings: [],
  };
}
