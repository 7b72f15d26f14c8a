import type { ApiName, Finding } from "@callward/core";
import type { Route } from "@callward/exchange";
import { apiOfAnswer, apiOfRequest } from "../input/api.js";
import type { JsonObject } from "@callward/core/internal";
import { type Document, type Documents, joinDocuments, kindOf } from "../input/documents.js";
import { isApiEvent, NO_API_EVENT, requireReadableEvents } from "../input/event-stream.js";
import type { Source } from "../input/source.js";
import { decode } from "../lenient.js";
import type { Message, Replay } from "./replay.js";

type Listener = (finding: Finding) => void;
type Part = Pick<Document, "text"> & Partial<Pick<Document, "gap">>;

const routeFor = (api: ApiName): Route =>
  api === "responses" ? { kind: "create" } : { kind: "create", api };

const encode = (value: JsonObject): Buffer => Buffer.from(JSON.stringify(value));

/** Checks files that are not part of a capture. A reply answers the last request before it. */
export class LooseFiles {
  readonly #replay: Replay;
  #request: JsonObject;

  constructor(replay: Replay, request: JsonObject) {
    this.#replay = replay;
    this.#request = request;
  }

  /** Gives the event stream as the guard repaired it. */
  checkStream(source: Source, onFinding: Listener): Promise<Uint8Array> {
    return this.#answer(source.bytes, requireReadableEvents(source), onFinding);
  }

  /** Gives the content of the file as the guard repaired it. */
  async checkDocuments(documents: Documents, onFinding: Listener): Promise<Uint8Array> {
    const { list } = documents;
    const isMessage = (document: Document): boolean =>
      ["frame", "event"].includes(kindOf(document));
    const stranger = list.find((document) => isMessage(document) !== isMessage(list[0]));
    if (stranger) throw stranger.refuse("a file holds either events or whole bodies, not both");
    if (isMessage(list[0]) && !list.some(({ value }) => isApiEvent(value))) {
      throw list[0].refuse(NO_API_EVENT);
    }
    const parts = isMessage(list[0])
      ? await this.#messages(list, onFinding)
      : await this.#bodies(list, onFinding);
    return Buffer.from(joinDocuments(documents, parts));
  }

  async #answer(bytes: Uint8Array, api: ApiName, onFinding: Listener): Promise<Uint8Array> {
    // The tools of another API's request would be misread.
    const isRelated = (api === "responses") === (apiOfRequest(this.#request) === "responses");
    const request = { bytes: encode(isRelated ? this.#request : {}) };
    const answers = [{ status: 200, bytes, onFinding }];
    return (await this.#replay.http({ route: routeFor(api), request, answers })).answer;
  }

  async #bodies(list: readonly Document[], onFinding: Listener): Promise<Part[]> {
    const parts: Part[] = [];
    for (const document of list) {
      const bytes = Buffer.from(document.text);
      let repaired: Uint8Array;
      if (kindOf(document) === "response") {
        repaired = await this.#answer(bytes, apiOfAnswer(document.value), onFinding);
      } else {
        this.#request = document.value;
        const request = { bytes, onFinding };
        repaired = (
          await this.#replay.http({
            route: routeFor(apiOfRequest(document.value)),
            request,
            answers: [],
          })
        ).request;
      }
      parts.push({ text: decode(repaired), gap: document.gap });
    }
    return parts;
  }

  async #messages(list: readonly Document[], onFinding: Listener): Promise<Part[]> {
    const messages: Message[] = [];
    const originals = new Map<Uint8Array, Document>();
    const lanes = new Set<unknown>();
    const hasFrames = list.some((document) => kindOf(document) === "frame");
    for (const document of list) {
      const { stream_id } = document.value;
      const isFrame = kindOf(document) === "frame";
      if (isFrame) {
        this.#request = document.value;
      } else if (!lanes.has(stream_id ?? undefined)) {
        // The guard ignores events until it has seen a request with their `stream_id`, so add one.
        const bytes = encode({ ...this.#request, type: "response.create", stream_id });
        messages.push({ from: "client", bytes });
      }
      lanes.add(stream_id ?? undefined);
      const bytes = Buffer.from(document.text);
      originals.set(bytes, document);
      messages.push({ from: isFrame ? "client" : "upstream", bytes, onFinding });
    }
    return (await this.#replay.socket(messages))
      .filter(({ from }) => hasFrames || from === "upstream")
      .map(({ bytes }) => originals.get(bytes) ?? { text: decode(bytes) });
  }
}
