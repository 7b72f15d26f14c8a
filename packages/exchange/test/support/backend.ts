// One turn against a scripted backend, written the same way for every transport.
import { fromSse, type ResponseBody, streamEvents, toSse } from "@callward/fixtures";
import { type ExchangeContext, guardHttp, guardSocket, type Route } from "../../src/index.js";
import { bytesOf, contextWith } from "./transports.js";

export const TRANSPORTS = ["JSON", "SSE", "WebSocket"] as const;
export type TransportName = (typeof TRANSPORTS)[number];

/** What the backend does with one attempt. */
export type Step =
  | { response: ResponseBody; isCut?: boolean }
  | { status: number; body: object }
  | { throws: Error };

export const refusal = (message: string, status = 400, code?: string): Step => ({
  status,
  body: { error: { message, code } },
});

/** A context that keeps its turn records. */
export function recording(overrides: Partial<ExchangeContext> = {}) {
  const records = [];
  return { records, context: contextWith({ onTurn: (each) => records.push(each), ...overrides }) };
}

export function mapStore(values = new Map<string, string>()) {
  const set = async (key: string, value: string) => void values.set(key, value);
  return { values, get: async (key: string) => values.get(key), set };
}

const parse = (bytes: Uint8Array) => JSON.parse(Buffer.from(bytes).toString());

/** A guarded WebSocket. `sent` is what the backend got, and `received` what the client got. */
export function openSocket(context = contextWith()) {
  const sent = [];
  const received = [];
  const guard = guardSocket(
    {
      toUpstream: (message) => sent.push(parse(message)),
      toClient: (message) => received.push(parse(message)),
    },
    context,
  );
  const say = (message: object) => guard.fromClient(bytesOf(message));
  const create = (request: object) => say({ type: "response.create", ...request });
  async function play(events: readonly object[]) {
    for (const event of events) await guard.fromUpstream(bytesOf(event));
  }
  return { guard, sent, received, say, create, play };
}

const eventsFor = ({ response, isCut }: Extract<Step, { response: unknown }>) =>
  streamEvents(response).slice(0, isCut ? -1 : undefined);

/** The last step holds for every later attempt. */
const stepAt = (script: readonly Step[], at: number) => script[Math.min(at, script.length - 1)];

/** Gives the requests that the backend got, and the response or error that the client got. */
export async function runTurn(
  transport: TransportName,
  request: object,
  script: readonly Step[],
  context = contextWith(),
  route: Route = { kind: "create" },
) {
  if (transport === "WebSocket") return runOnSocket(request, script, context);
  const sent = [];
  const { answer, filter } = await guardHttp(
    {
      route,
      body: bytesOf(request),
      async send(edited) {
        const step = stepAt(script, sent.push(edited ? JSON.parse(edited) : request) - 1);
        if ("throws" in step) throw step.throws;
        if ("status" in step) return { status: step.status, text: JSON.stringify(step.body) };
        const json = JSON.stringify(step.response).slice(0, step.isCut ? -1 : undefined);
        return { status: 200, text: transport === "SSE" ? toSse(eventsFor(step)) : json };
      },
      readRefusal: async ({ text }) => text,
    },
    context,
  );
  if (!filter) return { sent, got: JSON.parse(answer.text) };
  const out = [];
  for (const frame of answer.text.split(/(?<=\n\n)/)) out.push(await filter.push(bytesOf(frame)));
  const text = Buffer.concat([...out, await filter.end()]).toString();
  if (transport === "SSE") return { sent, got: fromSse(text).at(-1)?.response };
  return { sent, got: "isCut" in stepAt(script, sent.length - 1) ? undefined : JSON.parse(text) };
}

async function runOnSocket(request: object, script: readonly Step[], context: ExchangeContext) {
  const { guard, sent, received, create, play } = openSocket(context);
  await create(request);
  for (let at = 0; at < sent.length; at++) {
    const step = stepAt(script, at);
    if ("response" in step) await play(eventsFor(step));
    if ("status" in step) await play([{ type: "error", status: step.status, ...step.body }]);
  }
  await guard.end();
  return { sent, got: received.at(-1)?.response ?? received.at(-1) };
}
