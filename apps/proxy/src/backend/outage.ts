// Codex waits for a backend that it cannot connect to, however long, but soon gives up on a 502. It
// can always connect to callward, so callward does that waiting for it.
import type { ServerResponse } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import type { Guard } from "@callward/core";
import type { ProxyError } from "../errors.js";
import type { Log } from "../monitor/log.js";
import type { WhileDown } from "../transport/upstream.js";
import type { UpstreamServer } from "./upstream-server.js";

/** Codex sends it with each turn, whatever program it runs in. Other clients expect an error. */
const CODEX_HEADER = "x-codex-turn-metadata";

const FIRST_PAUSE_MS = 250;
const LONGEST_PAUSE_MS = 2000;

interface WaitingTurn {
  readonly response: ServerResponse;
  readonly server: UpstreamServer;
  /** The guard that has prepared the request. */
  readonly guard: Guard;
  readonly limitMs: number;
  readonly log: Log;
}

/** `undefined` for a client that would not wait by itself. */
export function waitOutOutage(turn: WaitingTurn): WhileDown | undefined {
  const { response, server, guard, limitMs, log } = turn;
  const { headers } = response.req;
  if (!(CODEX_HEADER in headers)) return undefined;
  let deadline: number | undefined;
  let pause = FIRST_PAUSE_MS;

  return async ({ message }: ProxyError) => {
    const isFirst = deadline === undefined;
    deadline ??= Date.now() + limitMs;
    if (response.destroyed || Date.now() + pause > deadline) return false;
    if (isFirst) log.warn({}, `${message} Codex's turn waits for it.`);
    await pauseUnlessClosed(pause, response);
    pause = Math.min(2 * pause, LONGEST_PAUSE_MS);
    if (response.destroyed) return false;
    server.noteOutage();
    // A server that needs other rules must not get this request. Codex sends it again after an error.
    return (await server.guardFor(headers)).profile.name === guard.profile.name;
  };
}

async function pauseUnlessClosed(ms: number, response: ServerResponse): Promise<void> {
  const closed = new AbortController();
  const abort = (): void => closed.abort();
  response.once("close", abort);
  await sleep(ms, undefined, { signal: closed.signal }).catch(() => {});
  response.off("close", abort);
}
