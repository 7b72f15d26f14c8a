// Writes what the rules decided back into the chunks of a Chat Completions stream.
import { patch } from "../../json/lossless.js";
import { asList, asObject, editObjects, type JsonObject, objectsIn } from "../../json/values.js";
import { type FedCall, type FedText, type Feed, isCut, isUnchanged } from "../feed.js";
import { errorBody, reasonAfter, writeCall } from "./calls.js";

export interface StreamedCall {
  /** Among the backend's calls. */
  readonly position: number;
  /** Its first piece, which has the vendor's own members. */
  first: JsonObject;
  /** Set if its pieces are faulty, so that it goes as one piece. */
  isRewritten?: boolean;
  /** Set if it came in a wrong place, so that it goes just before the reason to stop. */
  isMoved?: boolean;
  fed?: FedCall;
  /** For the client, once it has begun there. */
  index?: number;
}

/** What was read from one chunk. */
export interface Chunk {
  readonly text?: FedText | undefined;
  /** The call of each piece. */
  readonly owners: readonly StreamedCall[];
  readonly isFinish?: boolean;
  readonly hasStray?: boolean;
}

export class ChunkWriter {
  /** A chunk whose `id`, `model` and so on an added one repeats. */
  head: JsonObject = {};
  calls: readonly StreamedCall[] = [];
  lacksRole = false;
  readonly #feed: Feed;
  #count = 0;
  #hasFinished = false;

  constructor(feed: Feed) {
    this.#feed = feed;
  }

  /** Gives `undefined` if the chunk goes as it came. */
  write(chunk: Chunk, read: () => JsonObject): JsonObject[] | undefined {
    const { text, owners, isFinish, hasStray } = chunk;
    const pieces = owners.map((call) => this.#piecesOf(call));
    const closing = isFinish ? this.#closing() : [];
    const { stop, failure } = (isFinish && this.#feed.verdict) || {};
    const isEdited = isCut(text) || hasStray || stop || failure || pieces.some(Boolean);
    if (!isEdited && closing.length === 0) return undefined;

    const event = read();
    const choices = editObjects(asList(event.choices), (choice) => {
      if (choice.index) return hasStray ? [] : choice;
      const delta = asObject(choice.delta) ?? {};
      const calls = objectsIn(delta.tool_calls).flatMap(
        (piece, at) => pieces[at]?.(piece) ?? piece,
      );
      const edited = patch(delta, {
        ...(isCut(text) && { content: text.kept }),
        ...(owners.length > 0 && { tool_calls: calls.length > 0 ? calls : undefined }),
      });
      const endsLater = failure !== undefined || closing.length > 0;
      const reason = isFinish ? this.#reason(choice.finish_reason) : choice.finish_reason;
      const finish_reason = endsLater ? null : reason;
      if (endsLater) closing.push(this.#last(reason));
      const isEmpty = !finish_reason && !Object.values(edited).some(Boolean);
      return isEmpty
        ? []
        : patch(choice, { ...(choice.delta ? { delta: edited } : {}), finish_reason });
    });
    return [...(choices.length > 0 || event.usage ? [patch(event, { choices })] : []), ...closing];
  }

  /** The end of a stream in which no chunk gave a reason to stop. */
  finish(reason: string): JsonObject[] {
    return [...this.#closing(), this.#last(this.#reason(reason))];
  }

  /** Gives what replaces the call's next piece, or `undefined` if that stays as it is. */
  #piecesOf(call: StreamedCall): ((piece: JsonObject) => JsonObject[]) | undefined {
    const { fed, isMoved, isRewritten } = call;
    if (isMoved || !fed) return () => [];
    const isFirst = call.index === undefined;
    const index = (call.index ??= this.#count);
    if (isRewritten || !isUnchanged(fed)) {
      const whole = isFirst ? this.#whole(fed.delivered ?? [], call.first) : [];
      return () => whole;
    }
    if (isFirst) this.#count++;
    const isInPlace = index === call.position;
    return isInPlace ? undefined : (piece) => [patch(piece, { index })];
  }

  #whole(calls: readonly JsonObject[], first: JsonObject = {}): JsonObject[] {
    return calls.map((call, at) =>
      patch(writeCall(call, at === 0 ? first : {}), { index: this.#count++ }),
    );
  }

  /** What must come before the reason to stop. */
  #closing(): JsonObject[] {
    if (this.#hasFinished) return [];
    this.#hasFinished = true;
    const calls = [
      ...this.calls.flatMap(({ isMoved, fed, first }) =>
        isMoved ? this.#whole(fed?.delivered ?? [], first) : [],
      ),
      ...this.#whole(this.#feed.verdict?.made ?? []),
    ];
    const delta = {
      ...(this.lacksRole && { role: "assistant" }),
      ...(calls.length > 0 && { tool_calls: calls }),
    };
    return Object.keys(delta).length > 0 ? [this.#chunk(delta, null)] : [];
  }

  #reason(sent: unknown): unknown {
    return reasonAfter(this.#feed.verdict ?? { made: [] }, sent);
  }

  #last(reason: unknown): JsonObject {
    const failure = this.#feed.verdict?.failure;
    return failure ? errorBody(failure) : this.#chunk({}, reason);
  }

  #chunk(delta: JsonObject, finish_reason: unknown): JsonObject {
    const { id, object, created, model } = this.head;
    return { id, object, created, model, choices: [{ index: 0, delta, finish_reason }] };
  }
}
