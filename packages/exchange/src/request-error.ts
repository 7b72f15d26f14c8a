import type { RequestProblem } from "@callward/core";
import { errorBodyFor } from "@callward/core/internal";

/** callward's own answer to a request that it cannot serve. The message quotes nothing. */
export class RequestError extends Error {
  override readonly name: string = "RequestError";
  /** The status to answer with. Past a limit it is 400, since Codex would retry a 413 in vain. */
  readonly status: number;
  readonly code: string;

  constructor({ message, code }: RequestProblem, status: 400 | 503 = 400) {
    super(message);
    this.status = status;
    this.code = code;
  }

  /** The body to answer a Responses or Chat Completions client with. */
  toJSON(): object {
    return errorBodyFor("responses", this);
  }
}
