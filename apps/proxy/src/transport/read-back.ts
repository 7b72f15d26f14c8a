import type { IncomingMessage } from "node:http";
import type { ProxyLimits } from "../config/schema.js";
import { Answer } from "./answer.js";
import type { Upstream } from "./upstream.js";

const ABOUT_THE_BODY = ["content-length", "content-encoding", "content-type", "accept-encoding"];

/** A GET with the client's credentials, by which the guard recovers state that it lost. */
export async function readBack(
  request: IncomingMessage,
  upstream: Upstream,
  target: string,
  limits: ProxyLimits,
): Promise<string | undefined> {
  const headers = upstream.headersFor(request.headers);
  for (const name of ABOUT_THE_BODY) delete headers[name];
  const head = await upstream.send({
    method: "GET",
    target,
    headers: { ...headers, accept: "application/json" },
    onStart(outgoing) {
      const cancel = (): void => void outgoing.destroy();
      request.socket.once("close", cancel);
      outgoing.once("close", () => request.socket.off("close", cancel));
    },
  });
  const text = await new Answer(head).text(limits);
  return head.statusCode === 200 ? text : undefined;
}
