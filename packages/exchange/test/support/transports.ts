// Each transport driven by hand, with no sockets, so that a property can run many times.
import { createGuard } from "@callward/core";
import {
  createMemoryStore,
  type ExchangeContext,
  guardHttp,
  guardSocket,
} from "../../src/index.js";

export const bytesOf = (value: unknown) =>
  Buffer.from(typeof value === "string" ? value : JSON.stringify(value));

export const contextWith = (overrides: Partial<ExchangeContext> = {}): ExchangeContext => ({
  guard: createGuard(),
  store: createMemoryStore(),
  scope: "tester",
  header: () => undefined,
  readStored: async () => undefined,
  ...overrides,
});

/** Gives what the upstream was sent, and the filter for its reply. */
export async function openHttp(request: object, context = contextWith()) {
  const sent = [];
  const send = async (edited) => ({
    status: 200,
    count: sent.push(edited ? JSON.parse(edited) : request),
  });
  const { filter } = await guardHttp(
    { route: { kind: "create" }, body: bytesOf(request), send, readRefusal: async () => "" },
    context,
  );
  return { sent, filter };
}

export async function overHttp(
  request: object,
  body: string,
  { chunkSize = Infinity, context = contextWith() } = {},
) {
  const { filter } = await openHttp(request, context);
  const bytes = bytesOf(body);
  const out = [];
  for (let at = 0; at < bytes.length; at += chunkSize) {
    out.push(await filter.push(bytes.subarray(at, at + chunkSize)));
  }
  return Buffer.concat([...out, await filter.end()]).toString();
}

export async function overSocket(
  request: object,
  messages: readonly unknown[],
  context = contextWith(),
) {
  const received: string[] = [];
  const guard = guardSocket(
    { toUpstream() {}, toClient: (message) => received.push(Buffer.from(message).toString()) },
    context,
  );
  await guard.fromClient(bytesOf({ type: "response.create", ...request }));
  for (const message of messages) await guard.fromUpstream(bytesOf(message));
  await guard.end();
  return received;
}
