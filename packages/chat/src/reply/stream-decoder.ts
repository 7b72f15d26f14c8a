/** Turns the chunks of one chat answer into Responses events. Each call gives those that are due. */
export interface StreamDecoder {
  /** Takes the parsed `data` of one event, or a whole answer. Text is due at once, calls at the end. */
  push(chunk: unknown): Record<string, unknown>[];
  /**
   * Call once, however the stream ends. One with no finish reason and no `[DONE]` was cut: it gets
   * no terminal event, and none of its calls.
   *
   * @param options.isDone `data: [DONE]` came.
   */
  end(options?: { readonly isDone?: boolean }): Record<string, unknown>[];
  /** An event that says nothing, for a client whose idle timer runs while a long call is held. */
  keepalive(): Record<string, unknown>[];
  /** About how many characters are kept for the end of the response: all its text, reasoning and calls. */
  readonly heldSize: number;
}
