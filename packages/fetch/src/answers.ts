import type { HttpRequest } from "@callward/exchange";

/** How the pipeline looks into a `Response`. It reads a clone, so that the body can still be passed on. */
export const ANSWERS: Omit<HttpRequest<Response>, "route" | "body" | "send"> = {
  readRefusal: (answer) => answer.clone().text(),
  headerOf: (answer, name) => answer.headers.get(name) ?? undefined,
  discard: (answer) => void answer.body?.cancel().catch(() => {}),
  async peek(answer, look, ms) {
    const reader = answer.clone().body?.getReader();
    if (!reader) return;
    // To cancel a clone ends its pending read, and leaves the original alone.
    const stop = (): void => void reader.cancel().catch(() => {});
    const timer = setTimeout(stop, ms);
    try {
      for (let next = await reader.read(); next.value && look(next.value); ) {
        next = await reader.read();
      }
    } catch {
      // The original breaks in the same way, and its reader is told.
    }
    clearTimeout(timer);
    stop();
  },
};
