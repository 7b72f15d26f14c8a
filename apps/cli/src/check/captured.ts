import { existsSync } from "node:fs";
import { routeOf } from "@callward/exchange";
import { readDocument, readDocuments } from "../input/documents.js";
import { InputError } from "../input/error.js";
import { readSource, type Source } from "../input/source.js";
import { objectIn, textsIn } from "../lenient.js";
import type { Captured } from "./inputs.js";
import type { HttpRecording, RecordedHeaders, Recording, Repaired, Replay } from "./replay.js";
import type { Report } from "./report.js";

const VERSIONS: readonly unknown[] = [1, 2];

interface Meta {
  readonly version: unknown;
  readonly transport: "http" | "websocket";
  readonly method: string;
  readonly path: string;
  readonly headers: RecordedHeaders;
}

type Side = Source & Recording;
type Answers = HttpRecording["answers"];

/**
 * Replays one captured exchange. Malformed content is not an error: the live proxy passed it on.
 */
export async function checkCaptured(
  { stem, wanted }: Captured,
  replay: Replay,
  report: Report,
): Promise<void> {
  const meta = await readMeta(`${stem}.meta.json`);
  async function read(part: string, extension: string): Promise<Side> {
    const name = `${stem}.${part}.${extension}`;
    if (!existsSync(name)) return { name, bytes: Buffer.alloc(0) };
    const isWanted = wanted.has(part) || wanted.has("meta");
    return {
      ...(await readSource(name)),
      onFinding: isWanted ? report.listenerFor(name) : undefined,
    };
  }

  const isSocket = meta.transport === "websocket";
  const request = await read("request", "json");
  const response = await read("response", isSocket ? "jsonl" : "txt");
  const refusals =
    meta.version === 1
      ? [{ ...(await read("refusal", "txt")), status: 400 }].filter(hasContent)
      : refusalsIn(await read("refusals", "jsonl"));
  const route = routeOf(isSocket ? "POST" : meta.method, meta.path);
  if (!route) {
    throw new InputError(request.name, `callward does not guard ${meta.method} ${meta.path}`);
  }

  const before = report.tally.responses;
  const repaired = isSocket
    ? await replaySocket(replay, meta, request, response)
    : await replayHttp(replay, {
        route,
        headers: meta.headers,
        request,
        answers: [
          ...refusals,
          ...[{ ...response, status: statusOf(response, meta) }].filter(hasContent),
        ],
      });
  if (request.onFinding) {
    report.addFile();
    report.addRepaired(repaired.request);
  }
  if (response.onFinding) report.addRepaired(repaired.answer);
  if (report.tally.responses > before) return report.addFile();
  // Compaction and token counts make no response, and a request alone may be all that was named.
  const isAnswerWanted = wanted.size > 1 || !wanted.has("request");
  if (route.kind === "input" || !isAnswerWanted || (hasContent(response) && !response.onFinding)) {
    return;
  }
  report.addUnexamined(stem, whyNoResponse(response, refusals));
}

const hasContent = ({ bytes }: Recording): boolean => bytes.length > 0;

function whyNoResponse(response: Side, refusals: Answers): string {
  if (hasContent(response)) {
    return response.bytes.includes('"choices"')
      ? "the answer is of Chat Completions; check it with --profile chat-completions"
      : "the answer holds no response";
  }
  const last = refusals.at(-1);
  return last
    ? `there is no response: the backend refused with HTTP ${last.status}`
    : "no answer was saved";
}

function refusalsIn(side: Side): Answers {
  if (!hasContent(side)) return [];
  return readDocuments(side).list.map(({ value: { status, body }, refuse }) => {
    if (typeof status !== "number" || typeof body !== "string") {
      throw refuse('expected a refusal, with a number "status" and a string "body"');
    }
    return { status, bytes: Buffer.from(body), onFinding: side.onFinding };
  });
}

async function readMeta(file: string): Promise<Meta> {
  const { value, refuse } = readDocument(await readSource(file));
  const { version, transport, method, path, headers } = value;
  if (!VERSIONS.includes(version)) {
    throw refuse(`expected a capture of version 1 or 2; a later one needs a newer callward`);
  }
  if (transport !== "http" && transport !== "websocket") {
    throw refuse('expected "transport" to be "http" or "websocket"');
  }
  if (typeof method !== "string" || typeof path !== "string") {
    throw refuse('expected "method" and "path" to be strings');
  }
  return { version, transport, method, path, headers: Object.fromEntries(textsIn(headers)) };
}

async function replayHttp(replay: Replay, recording: HttpRecording): Promise<Repaired> {
  const replayed = await replay.http(recording);
  const answers = recording.answers.slice(replayed.sends);
  if (answers.length === 0) return replayed;
  // The live guard resent and this one did not, as when its profile has what the refusal taught.
  return replayHttp(replay, { ...recording, request: { bytes: recording.request.bytes }, answers });
}

/** Version 1 has no statuses, so there a JSON body that is no response counts as a refusal. */
function statusOf({ bytes }: Side, { version }: Meta): number {
  const body = version === 1 && objectIn(bytes);
  return body && !("output" in body || "choices" in body) ? 400 : 200;
}

async function replaySocket(
  replay: Replay,
  { headers }: Meta,
  request: Side,
  response: Side,
): Promise<Repaired> {
  const { onFinding } = response;
  const events = messagesIn(response).map(
    (text) => ({ from: "upstream", bytes: Buffer.from(text), onFinding }) as const,
  );
  const sent = await replay.socket([{ ...request, from: "client" }, ...events], headers);
  const lines = sent.filter(({ from }) => from === "upstream");
  return {
    request: sent.findLast(({ from }) => from === "client")?.bytes ?? request.bytes,
    answer: Buffer.concat(lines.flatMap(({ bytes }) => [bytes, Buffer.from("\n")])),
  };
}

/** Splits a file into WebSocket messages: by JSON object, or by line if some of it is not JSON. */
function messagesIn(source: Source): string[] {
  try {
    return readDocuments(source).list.map(({ text }) => text);
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    return source.bytes.toString().split("\n").filter(Boolean);
  }
}
