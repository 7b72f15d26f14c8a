import type { IncomingMessage } from "node:http";
import { asText } from "@callward/core/internal";
import { codeOf, isSameBackend, ProxyError } from "@callward/proxy/internal";
import { THREAD_ID } from "./codex-threads.js";
import { readThreadRoute, type ThreadRoute, writeThreadRoute } from "./thread-routes.js";

/** Any local program can send a request, and must not fill the disk. */
const MAX_THREADS = 1000;

/** Keeps each thread of one run on its backend. */
export class RouteKeeper {
  readonly threads: Set<string> = new Set();
  /** The code of the error, if a note could not be written. */
  failure: string | undefined;
  readonly #route: ThreadRoute;
  readonly #resumed: readonly string[];

  /** @param resumed The threads that the route was chosen for, which the user may thereby move. */
  constructor(route: ThreadRoute, resumed: readonly string[]) {
    this.#route = route;
    this.#resumed = resumed;
  }

  /** Notes the route at a thread's first request, so that a crash loses nothing. */
  admit({ headers }: IncomingMessage): void {
    const thread = asText(headers["thread-id"]) ?? "";
    if (!THREAD_ID.test(thread) || this.threads.has(thread)) return;
    // Codex's `/resume` tells two backends apart only if their providers differ.
    if (!this.#resumed.includes(thread) && this.#runsElsewhere(thread)) {
      throw new ProxyError(
        400,
        "callward_other_backend",
        "This thread runs on another backend. Quit, and put `callward` before the `codex resume` that Codex prints.",
      );
    }
    if (this.threads.size >= MAX_THREADS) return;
    this.threads.add(thread);
    try {
      writeThreadRoute(thread, this.#route);
    } catch (error) {
      this.failure = codeOf(error);
    }
  }

  #runsElsewhere(thread: string): boolean {
    try {
      const { backend } = readThreadRoute(thread) ?? this.#route;
      return !isSameBackend(backend, this.#route.backend);
    } catch {
      // The resume that the error asks for says what is wrong with the note.
      return true;
    }
  }
}
