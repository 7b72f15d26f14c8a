// A mock upstream with a proxy in front of it, and plain clients that hide nothing.
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { request as httpRequest, type IncomingMessage, type OutgoingHttpHeaders } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fromSse } from "@callward/fixtures";
import { type MockOptions, startMockUpstream } from "@callward/mock-upstream";
import { onTestFinished, vi } from "vitest";
import { type ClientOptions, WebSocket } from "ws";
import { type ProxyOptions, startProxy } from "../../src/index.js";

/** Waits for a condition, with a deadline that only a real hang reaches. */
export const eventually = (check: () => unknown) =>
  vi.waitFor(check, { timeout: 30_000, interval: 20 });

export async function startUpstream(options?: MockOptions) {
  const upstream = await startMockUpstream(options);
  onTestFinished(upstream.close);
  return upstream;
}

export async function startGuard(
  upstream: ProxyOptions["upstream"] & {},
  options: ProxyOptions = {},
) {
  const findings = [];
  const logs = [];
  const log = (fields, message) => void logs.push(JSON.stringify({ ...fields, message }));
  const proxy = await startProxy({
    port: 0,
    upstream,
    // With a profile named, the upstream gets no questions beside the test's own requests.
    profile: "openai",
    logger: { debug: log, info: log, warn: log, error: log },
    onFinding: (finding) => findings.push(finding),
    ...options,
    limits: { drain: "1ms", ...options.limits },
  });
  onTestFinished(() => proxy.close());
  return { proxy, findings, logs, ...clientsOf(proxy.origin) };
}

export async function startRig(mock?: MockOptions, options?: ProxyOptions) {
  const upstream = await startUpstream(mock);
  return { upstream, ...(await startGuard(upstream.url, options)) };
}

/** A `token_file` with these lines. */
export function tokenFile(...lines: string[]) {
  const folder = mkdtempSync(join(tmpdir(), "callward-tokens-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  writeFileSync(join(folder, "tokens"), lines.join("\n"));
  return join(folder, "tokens");
}

interface Sending {
  path?: string;
  method?: string;
  headers?: OutgoingHttpHeaders;
}

export function clientsOf(origin: string) {
  async function open(
    body?: object | string,
    { path = "/v1/responses", method, headers }: Sending = {},
  ) {
    const isRaw = body === undefined || typeof body === "string" || body instanceof Uint8Array;
    const { hostname: host, port } = new URL(origin);
    const outgoing = httpRequest({
      host,
      port,
      path,
      method: method ?? (body === undefined ? "GET" : "POST"),
      agent: false,
      headers: { authorization: "Bearer key", "content-type": "application/json", ...headers },
    });
    outgoing.on("error", () => {}).end(isRaw ? body : JSON.stringify(body));
    const [head] = await once(outgoing, "response");
    return head as IncomingMessage;
  }

  const send = async (body?: object | string, sending?: Sending) => read(await open(body, sending));
  const get = (path: string, headers?: OutgoingHttpHeaders) => send(undefined, { path, headers });

  async function metric(name: string) {
    const lines = (await get("/metrics")).text.split("\n");
    const samples = lines.filter((line) => line.startsWith(`callward_${name}`));
    return samples.reduce((sum, line) => sum + Number(line.split(" ").at(-1)), 0);
  }

  const connect = (options?: Connecting) => connectTo(origin, options);
  return { open, send, get, metric, connect };
}

export async function read(head: IncomingMessage) {
  const chunks = [];
  let isCut = false;
  try {
    for await (const chunk of head) chunks.push(chunk);
  } catch {
    isCut = true;
  }
  const bytes = Buffer.concat(chunks);
  return {
    status: head.statusCode,
    headers: head.headers,
    bytes,
    isCut,
    get text() {
      return bytes.toString();
    },
    get json() {
      return JSON.parse(this.text);
    },
    get events() {
      return fromSse(this.text);
    },
  };
}

type Connecting = ClientOptions & { path?: string; protocols?: string[] };

async function connectTo(
  origin: string,
  { path = "/v1/responses", protocols, ...options }: Connecting = {},
) {
  const headers = { authorization: "Bearer key", ...options.headers };
  const socket = new WebSocket(origin + path, protocols, { ...options, headers });
  onTestFinished(() => socket.terminate());
  const messages: string[] = [];
  socket
    .on("error", () => {})
    .on("message", (message: Buffer) => messages.push(message.toString()));
  const closed = new Promise((resolve) =>
    socket.on("close", (code, reason) => resolve({ code, reason: String(reason) })),
  );
  const head = await new Promise<IncomingMessage>((resolve) => {
    socket.on("upgrade", (accepted) => socket.on("open", () => resolve(accepted)));
    socket.on("unexpected-response", (_, refused) => resolve(refused));
  });
  const events = () => messages.map((message) => JSON.parse(message));
  const create = (body: object) =>
    socket.send(JSON.stringify({ type: "response.create", ...body }));

  /** Sends one request, and gives the events of its response. */
  async function turn(body: object) {
    const start = messages.length;
    create(body);
    await eventually(() => {
      const isOver = /^(error|response\.(completed|failed|incomplete))$/.test(
        events().slice(start).at(-1)?.type,
      );
      if (!isOver) throw new Error("The response has not ended.");
    });
    return events().slice(start);
  }

  return { socket, head, messages, events, create, turn, closed };
}

/** The calls that a client would run: it goes by `output_item.done` alone. */
export const callsIn = (events) =>
  events
    .filter(({ type, item }) => type === "response.output_item.done" && item.call_id)
    .map(({ item }) => item);

export const responseIn = (events) => events.findLast((event) => event.response)?.response;
