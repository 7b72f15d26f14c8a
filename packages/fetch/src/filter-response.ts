import type { BodyFilter } from "@callward/exchange";

/** The response with its body passed through the filter, read no faster than its consumer reads. */
export function filterResponse(response: Response, filter: BodyFilter): Response {
  if (!response.body) return response;
  const reader = response.body.getReader();
  let ending: Promise<Uint8Array> | undefined;
  const end = (): Promise<Uint8Array> => (ending ??= filter.end());

  /** Gives what was held before the failure that cut the stream off, as the proxy does. */
  async function* chunks(): AsyncGenerator<Uint8Array> {
    try {
      while (!filter.isStopped) {
        const { done, value } = await reader.read();
        if (done) break;
        yield await filter.push(value);
      }
    } catch (error) {
      // Whoever aborted wants nothing more, least of all a call to run.
      const held = await end();
      if (!(error instanceof Error && error.name === "AbortError")) yield held;
      throw error;
    } finally {
      reader.cancel().catch(() => {});
    }
    yield await end();
  }

  const source = chunks();
  const body = new ReadableStream<Uint8Array>(
    {
      async pull(controller) {
        let next = await source.next();
        while (!next.done && next.value.length === 0) next = await source.next();
        if (next.done) controller.close();
        else controller.enqueue(next.value);
      },
      async cancel(reason) {
        await reader.cancel(reason);
        await end();
      },
    },
    { highWaterMark: 0 },
  );

  // `fetch` has already decompressed the body, and the filter may change its length.
  const headers = new Headers(response.headers);
  headers.delete("content-encoding");
  headers.delete("content-length");
  const { status, statusText, url } = response;
  return Object.defineProperty(new Response(body, { status, statusText, headers }), "url", {
    value: url,
  });
}
