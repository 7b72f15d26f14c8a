// Native messages as input items, and back. One message may hold several items.
import { isImmutable, markImmutable, memoized } from "../json/memoize.js";
import { asObject, isObject, type JsonObject } from "../json/values.js";

/** How one API arranges items in messages. */
export interface HistoryForm {
  /** The items of one message: at least one, and each a new object. */
  read(message: JsonObject): JsonObject[];
  /** Neighbours with the same side share a message. With none, an item is a message by itself. */
  sideOf(item: JsonObject): string | undefined;
  /** @param sent The members of the client's messages that these items come from. */
  write(items: readonly JsonObject[], sent: JsonObject): JsonObject;
}

interface Source {
  readonly message: JsonObject;
  readonly items: readonly JsonObject[];
}

const SOURCE = Symbol("source");

export const sourceOf = (item: unknown): Source | undefined =>
  (item as { [SOURCE]?: Source } | undefined)?.[SOURCE];

export class History {
  readonly #form: HistoryForm;

  constructor(form: HistoryForm) {
    this.#form = form;
  }

  read(messages: readonly JsonObject[]): JsonObject[] {
    const items: JsonObject[] = [];
    for (const message of messages) {
      for (const item of memoized(this.#itemsOf, message)) items.push(item);
    }
    return items;
  }

  write(input: readonly unknown[]): JsonObject[] {
    const runs: JsonObject[][] = [];
    let lastSide: string | undefined;
    for (const entry of input) {
      const item = asObject(entry) ?? {};
      const side = this.#form.sideOf(item);
      if (side !== undefined && side === lastSide) runs.at(-1)?.push(item);
      else runs.push([item]);
      lastSide = side;
    }
    return runs.flatMap((run) => asSent(run) ?? [this.#form.write(run, sentMembers(run))]);
  }

  readonly #itemsOf = (message: JsonObject): readonly JsonObject[] => {
    const items = this.#form.read(message);
    for (const item of items) {
      Object.assign(item, { [SOURCE]: { message, items } });
      if (isImmutable(message)) markImmutable(item);
    }
    return items;
  };
}

/** The client's own messages, if the run is nothing but their items, unchanged and in order. */
function asSent(run: readonly JsonObject[]): JsonObject[] | undefined {
  const messages: JsonObject[] = [];
  for (let at = 0; at < run.length; ) {
    const source = sourceOf(run[at]);
    if (!source?.items.every((item) => item === run[at++])) return undefined;
    messages.push(source.message);
  }
  return messages;
}

function sentMembers(run: readonly JsonObject[]): JsonObject {
  const messages = new Set(run.map((item) => sourceOf(item)?.message).filter(isObject));
  const [first = {}, ...others] = messages;
  return others.reduce((joined, message) => ({ ...message, ...joined }), first);
}
