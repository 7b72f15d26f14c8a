import { setImmediate } from "node:timers/promises";
import type { Fault, RawReply } from "./types.js";

/** One transport's way to send. A write resolves once flushed, to whether the peer is there. */
export interface Wire {
  write(chunk: string | Uint8Array): Promise<boolean>;
  /** Writes part of a frame and leaves the frame open. */
  writeFragment(text: string): Promise<boolean>;
  /** The reply is whole. */
  finish(): void;
  /** Closes in good order, although the reply is not whole. */
  hangUp(closeCode?: number): void;
  reset(): void;
}

const FILLER = "x".repeat(64 * 1024);

/** Sends chunks at the reader's pace, then ends the reply or breaks it off. */
export async function deliver(
  wire: Wire,
  chunks: RawReply["chunks"],
  fault?: Fault,
): Promise<void> {
  try {
    for await (const chunk of chunks) if (!(await wire.write(chunk))) return;
  } catch {
    return wire.reset();
  }
  switch (fault?.kind) {
    case undefined:
      return wire.finish();
    case "end":
      return wire.hangUp(fault.closeCode);
    case "reset":
      return wire.reset();
    case "stall":
      return;
    case "endless-frame":
      // A fast reader never blocks a write, so give the rest of the process its turn.
      while (await wire.writeFragment(FILLER)) await setImmediate();
  }
}

/** The events that are sent before `fault` strikes. */
export function eventsBefore<T>(fault: Fault | undefined, events: readonly T[]): readonly T[] {
  return fault ? events.slice(0, fault.afterEvents ?? 0) : events;
}
