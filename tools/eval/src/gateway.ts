// The sandbox's one way out. It holds every arm to the same limits, and records what the model wrote.
import { createHash } from "node:crypto";
import { once } from "node:events";
import { existsSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import * as http from "node:http";
import * as https from "node:https";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { parseJson } from "@callward/core";
import { asObject, type JsonObject, objectsIn } from "@callward/core/internal";
import { type Reply, readReply } from "./messages.js";

/** Of one run. Seconds would depend on the machine. */
export const LIMITS = { rounds: 3, requests: 12, replyTokens: 128, outputTokens: 300 };

export interface Backend {
  readonly name: string;
  /** The base URL, with `/v1`. */
  readonly url: string;
  /** A twin, for requests whose tools differ from the run's first. forge's retries do, and would evict the cached prompt. */
  readonly spareUrl?: string | undefined;
  readonly model: string;
  readonly key?: string | undefined;
  /** Default: the backend's own. */
  readonly temperature?: number;
}

interface Answer {
  readonly status: number;
  readonly headers: http.OutgoingHttpHeaders;
  readonly body: string;
  readonly ms: number;
}

export interface Exchange extends Reply {
  readonly request: JsonObject;
  readonly status: number;
  readonly body: string;
  readonly ms: number;
}

interface GatewayOptions {
  readonly backend: Backend;
  readonly seed: number;
  /** A folder of earlier answers. The same request gets the same one, so arms differ only once their requests do. */
  readonly replies: string;
  readonly onLimit: () => void;
}

const INFERENCE = /^\/v1\/(responses|chat\/completions)$/;
/** With no prompt, Ollama describes and loads a model on these. Any other POST could make a server fetch or delete one. */
const ABOUT_MODEL = /^\/api\/(show|generate)$/;
/** These differ in every run, and never reach the model. */
const LABELS = new Set([
  "id",
  "prompt_cache_key",
  "client_metadata",
  "internal_chat_message_metadata_passthrough",
]);

/** Codex starts a command's output with a random id and a time, which would set two arms apart by chance. */
const OUTPUT_HEAD = /Chunk ID: \w+\\nWall time: [\d.]+/g;

/** Listens on a Unix socket. Gives a function that closes it, and tells what passed. */
export async function startGateway(
  socket: string,
  options: GatewayOptions,
): Promise<() => Promise<Exchange[]>> {
  const { backend, seed, replies, onLimit } = options;
  const exchanges: Exchange[] = [];
  const pending: Promise<unknown>[] = [];
  let failure: unknown;

  async function serve(
    incoming: http.IncomingMessage,
    response: http.ServerResponse,
  ): Promise<unknown> {
    const { method = "", url = "" } = incoming;
    const given = await text(incoming);
    const body = asObject(parseJson(given.replace(OUTPUT_HEAD, "Chunk ID: 1\\nWall time: 0.0")));
    const isHarmless = method === "GET" || (ABOUT_MODEL.test(url) && !body?.prompt);
    if (isHarmless) return send(backend, incoming, given, response);
    if (!INFERENCE.test(url) || !body) return response.writeHead(404).end();
    if (isSpent(body, exchanges)) return onLimit();

    const request = limited(
      { ...body, temperature: backend.temperature ?? body.temperature },
      seed,
    );
    const key = JSON.stringify([backend.name, seed, url, request], (name, value: unknown) =>
      LABELS.has(name) && !asObject(value)?.type ? undefined : value,
    );
    const file = join(replies, `${createHash("sha256").update(key).digest("hex")}.json`);
    let answer: Answer;
    if (existsSync(file)) {
      answer = JSON.parse(readFileSync(file, "utf8")) as Answer;
      response.writeHead(answer.status, answer.headers).end(answer.body);
    } else {
      const { tools } = exchanges[0]?.request ?? request;
      const spare = JSON.stringify(tools) !== JSON.stringify(request.tools) && backend.spareUrl;
      answer = await send(
        { ...backend, url: spare || backend.url },
        incoming,
        JSON.stringify(request),
        response,
      );
      if (answer.status === 200) {
        writeFileSync(`${file}.part`, JSON.stringify(answer));
        renameSync(`${file}.part`, file);
      }
    }
    return exchanges.push({
      request,
      status: answer.status,
      body: answer.body,
      ms: answer.ms,
      ...readReply(answer.body),
    });
  }

  const server = http.createServer((incoming, response) => {
    const served = serve(incoming, response).catch((error: unknown) => {
      failure ??= error;
      onLimit();
    });
    pending.push(served);
  });
  await once(server.listen(socket), "listening");
  return async () => {
    await Promise.all(pending);
    server.close().closeAllConnections();
    // A backend that is down says nothing about an arm, so the run must not count.
    if (failure) throw new Error(`${backend.url} could not be reached.`, { cause: failure });
    return exchanges;
  };
}

function isSpent(body: JsonObject, exchanges: readonly Exchange[]): boolean {
  const isOutput = objectsIn(body.messages ?? body.input).map(
    ({ role, type }) => role === "tool" || String(type).endsWith("_output"),
  );
  const rounds = isOutput.filter((is, at) => is && !isOutput[at - 1]).length;
  const written = exchanges.reduce((sum, { outputTokens }) => sum + outputTokens, 0);
  // A small model that has made a call twice in a row makes it for ever.
  const [before, last] = exchanges.slice(-2).map(({ calls }) => JSON.stringify(calls));
  const isLooping = last !== undefined && last !== "[]" && last === before;
  return (
    isLooping ||
    rounds >= LIMITS.rounds ||
    exchanges.length >= LIMITS.requests ||
    written >= LIMITS.outputTokens
  );
}

/** The Responses API has no `seed`, so there only a server that is started with one is seeded. */
function limited(body: JsonObject, seed: number): JsonObject {
  if (!body.messages) return { ...body, max_output_tokens: LIMITS.replyTokens };
  return { ...body, seed, max_completion_tokens: undefined, max_tokens: LIMITS.replyTokens };
}

/** Reads the answer to its end even if the agent hangs up, which could otherwise wedge Ollama. */
async function send(
  { url: base, key }: Backend,
  { method, url = "" }: http.IncomingMessage,
  body: string,
  response: http.ServerResponse,
): Promise<Answer> {
  const started = Date.now();
  const isApi = url.startsWith("/v1/");
  const target = new URL(base);
  target.pathname =
    (isApi ? target.pathname.replace(/\/$/, "") + url.slice(3) : url).split("?")[0] ?? "";
  const request = (target.protocol === "https:" ? https : http).request(target, {
    method,
    agent: false,
    headers: { "content-type": "application/json", ...(key && { authorization: `Bearer ${key}` }) },
  });
  const [reply] = (await once(request.end(body), "response")) as [http.IncomingMessage];
  const {
    statusCode: status = 502,
    headers: { server = "", "content-type": type = "" },
  } = reply;
  const headers = { server: String(server), "content-type": type };
  response.writeHead(status, headers);
  let all = "";
  for await (const piece of reply.setEncoding("utf8")) {
    all += piece as string;
    response.write(piece);
  }
  response.end();
  return { status, headers, body: all, ms: Date.now() - started };
}
