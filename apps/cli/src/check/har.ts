// An HTTP archive, as browsers and debugging proxies export it.
import { asList, asObject, asText, type JsonObject } from "@callward/core/internal";
import { type Route, routeOf } from "@callward/exchange";
import type { Document } from "../input/documents.js";
import { InputError } from "../input/error.js";
import { isEventStream, requireReadableEvents } from "../input/event-stream.js";
import { unpack } from "../input/source.js";
import type { Message, RecordedHeaders, Recording, Replay } from "./replay.js";
import type { Report } from "./report.js";

const SWITCHED = 101;
const BINARY_OPCODE = 2;

interface Entry {
  /** The file and the entry's number, for messages. */
  readonly name: string;
  readonly fields: JsonObject;
  readonly onFinding: Recording["onFinding"];
}

export const isHar = ({ value }: Document): boolean =>
  !("type" in value) && asObject(value.log) !== undefined;

/** Replays the turns of a HAR file in its order, and skips its other entries. */
export async function checkHar(
  file: string,
  [archive, extra]: readonly [Document, ...Document[]],
  replay: Replay,
  report: Report,
): Promise<void> {
  if (extra) throw extra.refuse("expected a HAR file to hold only one JSON object");
  const entries = asObject(archive.value.log)?.entries;
  if (!Array.isArray(entries)) throw archive.refuse('expected "log.entries" to be an array');

  const before = report.tally.responses;
  let turns = 0;
  for (const [at, each] of asList(entries).entries()) {
    const name = `${file}, entry ${at + 1}`;
    const entry = {
      name,
      fields: asObject(each) ?? {},
      onFinding: report.listenerFor(file, { entry: at + 1 }),
    };
    await report.attempt(name, async () => {
      const route = routeIn(entry);
      if (!route) return;
      turns++;
      await checkEntry(entry, route, replay, report);
    });
  }
  if (report.tally.responses > before) return;
  throw new InputError(
    file,
    turns > 0
      ? "the HAR file has no response to examine"
      : "no entry of the HAR file is a request to /responses, /chat/completions or /messages",
  );
}

function routeIn({ name, fields }: Entry): Route | undefined {
  const { method, url } = asObject(fields.request) ?? {};
  if (typeof method !== "string" || typeof url !== "string") {
    throw new InputError(name, 'expected "request" to have a "method" and a "url"');
  }
  return routeOf(isSocket(fields) ? "POST" : method.toUpperCase(), url.replace(/[?#].*/s, ""));
}

const isSocket = ({ response, _webSocketMessages: messages }: JsonObject): boolean =>
  asObject(response)?.status === SWITCHED || asList(messages).length > 0;

async function checkEntry(
  entry: Entry,
  route: Route,
  replay: Replay,
  report: Report,
): Promise<void> {
  const { name, fields, onFinding } = entry;
  const { postData, headers: list } = asObject(fields.request) ?? {};
  const { status, content } = asObject(fields.response) ?? {};
  const headers = headersIn(list);
  const before = report.tally.responses;

  if (isSocket(fields)) {
    const messages = messagesIn(entry);
    if (messages.length === 0) {
      return report.addUnexamined(name, "the WebSocket has no saved messages");
    }
    await replay.socket(messages, headers);
    if (report.tally.responses === before) {
      report.addUnexamined(name, "the WebSocket has no response");
    }
    return;
  }

  if (typeof status !== "number") {
    throw new InputError(name, 'expected "response.status" to be a number');
  }
  const request = { bytes: await bodyIn(name, postData), onFinding };
  const bytes = await bodyIn(name, content);
  const isAccepted = status >= 200 && status < 300;
  if (isAccepted && isEventStream({ name, bytes })) requireReadableEvents({ name, bytes });
  // A request that got no answer has the status 0.
  await replay.http({
    route,
    headers,
    request,
    answers: status > 0 ? [{ status, bytes, onFinding }] : [],
  });

  if (report.tally.responses > before || route.kind === "input") return;
  if (!isAccepted) {
    const cause = status > 0 ? `the backend refused with HTTP ${status}` : "no answer came";
    return report.addUnexamined(name, `there is no response: ${cause}`);
  }
  throw new InputError(
    name,
    bytes.length === 0
      ? "the answer's body was not saved; export the HAR file with content"
      : "the answer's body is neither a response nor its event stream",
  );
}

function headersIn(list: unknown): RecordedHeaders {
  const pairs = asList(list).map(asObject);
  return Object.fromEntries(
    pairs.map((pair) => [asText(pair?.name)?.toLowerCase() ?? "", asText(pair?.value) ?? ""]),
  );
}

/** Some exporters leave a body compressed, and so in base64. */
async function bodyIn(name: string, content: unknown): Promise<Buffer> {
  const { text, encoding } = asObject(content) ?? {};
  const raw = Buffer.from(asText(text) ?? "", encoding === "base64" ? "base64" : "utf8");
  return (await unpack(name, raw)).bytes;
}

/** `_webSocketMessages` is Chrome's addition to the format. The guard reads only text messages. */
function messagesIn({ name, fields, onFinding }: Entry): Message[] {
  const { _webSocketMessages: messages } = fields;
  return asList(messages).flatMap((message) => {
    const { type, opcode, data } = asObject(message) ?? {};
    if (opcode === BINARY_OPCODE) return [];
    if ((type !== "send" && type !== "receive") || typeof data !== "string") {
      throw new InputError(
        name,
        'expected each WebSocket message to have "data", and the "type" send or receive',
      );
    }
    return { from: type === "send" ? "client" : "upstream", bytes: Buffer.from(data), onFinding };
  });
}
