import { type BodyFilter, LimitError } from "@callward/exchange";

/**
 * The response with its body passed through the filter, read no faster than its consumer reads.
 *
 * @throws {@link LimitError} if a JSON body is past a limit.
 */
export async function filterResponse(
  response: Response,
  filter: BodyFilter,
  signal: AbortSignal,
  { status = response.status, contentType }: { status?: number; contentType?: string } = {},
): Promise<Response> {
  if (!response.body) return filter.end().then(() => response);
  const reader = response.body.getReader();
  const hasEndMark = ["content-length", "transfer-encoding"].some((name) =>
    response.headers.has(name),
  );
  let isCancelled = false;
  let ending: Promise<Uint8Array> | undefined;
  const end = (cause?: LimitError, isClean = false): Promise<Uint8Array> =>
    (ending ??= filter.end(cause, { isClean, hasEndMark }));

  async function* chunks(): AsyncGenerator<Uint8Array, void> {
    try {
      while (!filter.isStopped) {
        const { done, value } = await reader.read();
        if (done) break;
        const due = await filter.push(value);
        if (due.length > 0) yield due;
      }
    } catch (error) {
      const held = await end(error instanceof LimitError ? error : undefined);
      // What arrived before a break is passed on, but whoever aborted wants no call to run.
      if (held.length > 0 && !signal.aborted) yield held;
      throw error;
    } finally {
      reader.cancel().catch(() => {});
    }
    const rest = await end(undefined, !isCancelled);
    if (rest.length > 0) yield rest;
  }

  const source = chunks();
  // JSON is guarded whole in any case, and waiting for it lets a limit still change the status.
  const isJson = /json/i.test(contentType ?? response.headers.get("content-type") ?? "");
  let first = isJson ? await source.next() : undefined;
  const body = new ReadableStream<Uint8Array>(
    {
      async pull(controller) {
        const next = first ?? (await source.next());
        first = undefined;
        if (next.done) controller.close();
        else controller.enqueue(next.value);
      },
      async cancel(reason) {
        isCancelled = true;
        // The filter takes one call at a time, so a step under way finishes before it is ended.
        await Promise.allSettled([reader.cancel(reason), source.return()]);
        await end();
      },
    },
    { highWaterMark: 0 },
  );

  // `fetch` has already decompressed the body, and the filter may change its length.
  const headers = new Headers(response.headers);
  headers.delete("content-encoding");
  headers.delete("content-length");
  if (contentType) headers.set("content-type", contentType);
  const { url, redirected } = response;
  const statusText = status === response.status ? response.statusText : "";
  return Object.defineProperties(new Response(body, { status, statusText, headers }), {
    url: { value: url },
    redirected: { value: redirected },
  });
}
