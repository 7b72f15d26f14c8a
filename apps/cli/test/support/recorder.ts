import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { onTestFinished } from "vitest";

export interface Recorder {
  readonly origin: string;
  /** The base URL, with `/v1`. */
  readonly url: string;
  /** Each POST, as its path and then its keys. */
  readonly posts: string[];
}

const MESSAGE = {
  id: "msg_1",
  type: "message",
  role: "assistant",
  content: [{ type: "text", text: "Hello." }],
  stop_reason: "end_turn",
};
const COMPLETION = {
  id: "chatcmpl-1",
  object: "chat.completion",
  choices: [{ index: 0, message: { role: "assistant", content: "Hello." }, finish_reason: "stop" }],
};

/** A backend for Chat Completions and Messages, which stops when the test ends. */
export async function startRecorder(): Promise<Recorder> {
  const posts: string[] = [];
  const server = createServer((request, response) => {
    const { method, url = "", headers } = request.resume();
    if (method !== "POST") return void response.writeHead(404).end();
    posts.push([url, headers.authorization, headers["x-api-key"]].filter(Boolean).join(" "));
    response.setHeader("content-type", "application/json");
    response.end(JSON.stringify(url.includes("/messages") ? MESSAGE : COMPLETION));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  const origin = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  return { origin, url: `${origin}/v1`, posts };
}

/** Should a test go wrong, a request for a vendor's API still ends on loopback. */
export const NO_VENDORS: Readonly<Record<string, string>> = { HTTPS_PROXY: "http://127.0.0.1:9" };
