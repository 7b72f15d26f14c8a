import { RequestError } from "./request-error.js";

/** Bounds on what one turn may make the guard hold. */
export interface Limits {
  /** One event of a stream, in bytes. Default: 64 MiB. */
  readonly event: number;
  /** The events held behind an unfinished call, or a whole JSON response, in bytes. Default: 128 MiB. */
  readonly held: number;
  /** Levels of nesting in a request or an event. Default: 256. */
  readonly depth: number;
  /** JSON values in a request or an event. Default: 1,000,000. */
  readonly values: number;
  /** The number of events held behind an unfinished call. Default: 250,000. */
  readonly frames: number;
}

/** The limits that apply where none is given. */
export const DEFAULT_LIMITS: Limits = {
  event: 64 * 1024 * 1024,
  held: 128 * 1024 * 1024,
  depth: 256,
  values: 1_000_000,
  frames: 250_000,
};

/** Traffic went past a limit. The message names the limit, and quotes nothing. */
export class LimitError extends RequestError {
  override readonly name: string = "LimitError";
  /** The name of the setting. */
  readonly limit: string;

  /** @param excess What was too much, as the start of a sentence. */
  constructor(limit: string, excess: string) {
    const message = `${excess}, the most that callward's limits.${limit} allows.`;
    super({ message, code: `callward_${limit}_limit` });
    this.limit = limit;
  }
}

/** The error for frames that wait for a call to finish, if they are too many. */
export function heldLimitError(
  bytes: number,
  count: number,
  { held, frames }: Limits,
): LimitError | undefined {
  if (bytes > held) {
    return new LimitError("held", `More than ${held} bytes are waiting for a call to finish`);
  }
  return count > frames
    ? new LimitError("frames", `More than ${frames} events are waiting for a call to finish`)
    : undefined;
}
