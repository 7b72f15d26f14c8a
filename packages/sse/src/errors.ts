/** A frame outgrew `maxFrameBytes`. The rest of its stream cannot be read. */
export class FrameTooLargeError extends Error {
  override readonly name = "FrameTooLargeError";
  /** The limit that was passed, in bytes. */
  readonly limit: number;

  constructor(limit: number) {
    super(`An event-stream frame is longer than the limit of ${limit} bytes.`);
    this.limit = limit;
  }
}
