/** Why a request cannot be served. Answer the client with it, under status 400, and send nothing. */
export interface RequestProblem {
  readonly code: string;
  /** The cause, and what to do. It quotes nothing from the request. */
  readonly message: string;
}

/** The problem of a request that needs this part, which the backend does not take. */
export const unmet = (part: string, cure: string): RequestProblem => ({
  code: "callward_unmet_requirement",
  message: `This backend does not take ${part}, and an answer without it would not be what you asked for. ${cure}`,
});

export const FOREIGN_COMPACTION: RequestProblem = unmet(
  "another backend's `compaction`, which holds the earlier turns of this thread",
  "Go on with the backend that wrote it, or start a new thread.",
);

export const NO_THREADS_CODE = "callward_no_threads";

/** One of callward's own errors, with the status to answer it under. */
export interface OwnError extends RequestProblem {
  readonly status: number;
}
