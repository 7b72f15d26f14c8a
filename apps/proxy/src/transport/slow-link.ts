// Node gives each of a host's addresses but the last a quarter of a second, and then aborts it. That
// soon gets past a dead address family, but a slow link never connects, and needs more time.
import type { Agent, ClientRequest } from "node:http";
import type { Socket } from "node:net";

/** Leaves time within `limits.connect` for a few addresses that are dead. */
const ADDRESSES = 4;

interface ConnectOptions {
  autoSelectFamilyAttemptTimeout?: number;
}

const optionsOf = (agent: Agent): ConnectOptions =>
  (agent as Agent & { options: ConnectOptions }).options;

export const isSlowLink = (agent: Agent): boolean =>
  optionsOf(agent).autoSelectFamilyAttemptTimeout !== undefined;

/** Gives what to call if the request fails. If Node had cut its attempts short, later ones get longer. */
export function watchForSlowLink(
  outgoing: ClientRequest,
  agent: Agent,
  connectMs: number,
): () => void {
  let wasCutShort = false;
  outgoing.once("socket", (socket: Socket) => {
    if (!socket.connecting) return;
    socket.once("connectionAttemptTimeout", () => (wasCutShort = true));
    socket.once("connect", () => (wasCutShort = false));
  });
  return () => {
    if (!wasCutShort) return;
    optionsOf(agent).autoSelectFamilyAttemptTimeout = Math.ceil(connectMs / ADDRESSES);
  };
}
