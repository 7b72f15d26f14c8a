import type { IncomingMessage } from "node:http";
import { Readable } from "node:stream";
import { RequestError } from "@callward/exchange";
import type { ProxyLimits } from "../config/schema.js";
import { idleTimeout, ProxyError } from "../errors.js";
import { bodyTooLarge, collect, decoded } from "./encoding.js";

const LARGE_BYTES = 1024 * 1024;

export interface RequestBody {
  readonly raw: Buffer;
  /** `undefined` if it cannot be decoded, which is for the upstream to say. */
  readonly plain: Buffer | undefined;
}

/** @param count Told of each piece that is kept, as it comes. It throws if there is no room. */
export async function readBody(
  request: IncomingMessage,
  limits: ProxyLimits,
  count: (bytes: number) => void,
): Promise<RequestBody> {
  if (Number(request.headers["content-length"]) > limits.body) throw bodyTooLarge(limits.body);
  const raw = await receive(request, limits, count);
  const encoding = request.headers["content-encoding"];
  if (encoding === undefined) return { raw, plain: raw };
  try {
    const source = decoded(Readable.from([raw]), encoding, limits);
    return { raw, plain: source && (await collect(source, limits.body, count)) };
  } catch (error) {
    if (error instanceof RequestError) throw error;
    return { raw, plain: undefined };
  }
}

/** Past a limit the rest is discarded, not cut off, or the client could miss the error. */
function receive(
  request: IncomingMessage,
  limits: ProxyLimits,
  count: (bytes: number) => void,
): Promise<Buffer> {
  return new Promise((resolve, reject) => {
    const chunks: Buffer[] = [];
    // To copy each chunk as it comes spares other turns the wait for one large copy at the end.
    const length = Number(request.headers["content-length"]);
    const whole = length > LARGE_BYTES ? Buffer.allocUnsafe(length) : undefined;
    let size = 0;
    const timer = setTimeout(() => fail(idleTimeout("client", limits.idle)), limits.idle);

    // The request outlives its body, and must not keep hold of it through a listener.
    function stop(): void {
      clearTimeout(timer);
      request.off("data", onData).off("end", onEnd).off("close", onClose);
    }
    function fail(error: Error): void {
      stop();
      reject(error);
    }
    function onData(chunk: Buffer): void {
      if (whole) chunk.copy(whole, size);
      else chunks.push(chunk);
      size += chunk.length;
      timer.refresh();
      try {
        if (size > limits.body) throw bodyTooLarge(limits.body);
        count(chunk.length);
      } catch (error) {
        fail(error as Error);
      }
    }
    function onEnd(): void {
      stop();
      resolve(whole?.subarray(0, size) ?? Buffer.concat(chunks, size));
    }
    function onClose(): void {
      fail(new ProxyError(400, "callward_client_left", "The request's body broke off."));
    }

    request.on("data", onData).on("end", onEnd).on("close", onClose);
  });
}
