import type { ServerResponse } from "node:http";
import { finished, type Readable } from "node:stream";
import { type BodyFilter, RequestError } from "@callward/exchange";
import { brokenAnswer } from "../errors.js";

export interface Pumping {
  /** The chunks that have been read from the source already. */
  readonly start: readonly Uint8Array[];
  readonly source: Readable;
  readonly filter: BodyFilter | undefined;
  readonly response: ServerResponse;
  /** Writes the head. It waits for the first bytes, so that a limit can still change the status. */
  readonly writeHead: () => void;
  readonly stallMs: number;
  /** False if only the connection's close ends the source, which then looks the same as a crash. */
  readonly hasEndMark: boolean;
}

/**
 * Moves a body to the client, no faster than the client reads. Resolves with what broke the source
 * off, if anything but the client's leaving did.
 */
export async function pump({
  start,
  source,
  filter,
  response,
  writeHead,
  stallMs,
  hasEndMark,
}: Pumping): Promise<unknown> {
  let waiting: Promise<void> | undefined;

  function write(bytes: Uint8Array): Promise<void> | undefined {
    if (bytes.length === 0 || response.destroyed) return undefined;
    if (!response.headersSent) writeHead();
    return response.write(bytes) ? undefined : drained(response, stallMs);
  }

  /** Reads all that has come at once, so that a busy proxy does its work in larger steps. */
  function onReadable(): void {
    try {
      while (!waiting && !filter?.isStopped) {
        const chunk = source.read() as Uint8Array | null;
        if (chunk === null) return;
        const due = filter ? filter.push(chunk) : chunk;
        const wait = due instanceof Promise ? due.then(write) : write(due);
        waiting = wait?.then(proceed, (error: Error) => void source.destroy(error));
      }
      if (!waiting) source.destroy();
    } catch (error) {
      source.destroy(error as Error);
    }
  }

  function proceed(): void {
    waiting = undefined;
    if (!source.destroyed) onReadable();
  }

  let broken: unknown;
  try {
    const chunk = Buffer.concat(start);
    if (chunk.length > 0) await write(await (filter ? filter.push(chunk) : chunk));
    broken = await new Promise<unknown>((resolve) => {
      finished(source.on("readable", onReadable), resolve);
      onReadable();
    });
  } catch (error) {
    broken = error;
    source.destroy();
  }
  await waiting;
  const cause = broken instanceof RequestError ? broken : undefined;
  if (filter) await write(await filter.end(cause, { isClean: !broken, hasEndMark }));
  if (response.destroyed) return undefined;

  // A stream that a limit stopped has told its client so, and is whole.
  const isWhole = !broken || filter?.isStopped;
  if (!response.headersSent) {
    if (!isWhole) throw brokenAnswer(broken);
    writeHead();
  }
  // A clean end would tell the client that it has the whole body.
  if (isWhole) response.end();
  else response.socket?.destroySoon();
  // Until its last bytes have left, a shutdown must still wait for this exchange.
  if (response.writableLength > 0) await drained(response, stallMs);
  return isWhole ? cause : broken;
}

function drained(response: ServerResponse, stallMs: number): Promise<void> {
  return new Promise((resolve) => {
    const timer = setTimeout(() => response.destroy(), stallMs);
    function done(): void {
      clearTimeout(timer);
      response.off("drain", done).off("close", done);
      resolve();
    }
    response.on("drain", done).on("close", done);
  });
}
