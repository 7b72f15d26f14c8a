import {
  type Fields,
  type Item,
  type ResponseBody,
  type StreamEvent,
  userMessage,
} from "@callward/fixtures";
import { isObject, listField } from "./body.js";
import { Refusal } from "./refusal.js";

/** A response that the backend issued. */
export interface Issued {
  /** What the model saw, then what it answered: where a chained request starts from. */
  readonly context: readonly Item[];
  readonly input: readonly Item[];
  readonly body: ResponseBody;
  /** As they were sent, quirks included. */
  readonly events: readonly StreamEvent[];
}

/** Responses by id. A WebSocket has its own, so its chains work with `store: false`. */
export type Chains = Map<string, Issued>;

/** What a backend keeps between requests. */
export class Memory {
  readonly #responses: Chains = new Map();
  readonly #conversations = new Map<string, Item[]>();
  readonly #items = new Map<string, Item>();
  readonly #reasoningBefore = new Map<string, string>();
  readonly #serials = new Map<string, number>();

  /** A new id, such as `resp_1`. */
  mint(prefix: string): string {
    const serial = (this.#serials.get(prefix) ?? 0) + 1;
    this.#serials.set(prefix, serial);
    return `${prefix}_${serial}`;
  }

  response(id: string): Issued {
    const issued = this.#responses.get(id);
    if (!issued) throw new Refusal(`Response with id '${id}' not found.`, { status: 404 });
    return issued;
  }

  /** A conversation's items. Any id will do, which saves a test the request that creates one. */
  conversation(id: string): readonly Item[] {
    return this.#conversations.get(id) ?? [];
  }

  addToConversation(id: string, items: readonly Item[]): void {
    const added = items.map((item) => ({ ...item, id: item.id ?? this.mint("item") }));
    this.#conversations.set(id, [...this.conversation(id), ...added]);
  }

  /** The id of the stored reasoning item that led to the item with this id. */
  reasoningBefore(id: string): string | undefined {
    return this.#reasoningBefore.get(id);
  }

  /** A request's own items, with references resolved. */
  inputOf(body: Fields): Item[] {
    if (typeof body.input === "string") return [userMessage(body.input)];
    return listField<Item>(body, "input").map((item) => {
      const isReference = item.type === "item_reference" || !(item.type || item.role);
      if (!isReference) return item;
      const found = this.#items.get(item.id ?? "");
      if (found) return found;
      throw new Refusal(`Item with id '${item.id}' not found.`, { status: 404, param: "input" });
    });
  }

  /** The items that come before a request's own. */
  earlierItems(body: Fields, chains?: Chains): readonly Item[] {
    const previous = body.previous_response_id;
    const conversation = conversationOf(body);
    if (typeof previous !== "string") return conversation ? this.conversation(conversation) : [];
    if (conversation) {
      throw new Refusal("Only one of 'previous_response_id' and 'conversation' may be given.", {
        code: "mutually_exclusive_parameters",
      });
    }
    const issued = chains?.get(previous) ?? this.#responses.get(previous);
    if (issued) return issued.context;
    throw new Refusal(`Previous response with id '${previous}' not found.`, {
      param: "previous_response_id",
      code: "previous_response_not_found",
    });
  }

  keep(request: Fields, issued: Issued, chains?: Chains): void {
    const { output } = issued.body;
    chains?.set(issued.body.id, issued);
    const conversation = conversationOf(request);
    if (conversation) this.addToConversation(conversation, [...issued.input, ...output]);
    if (request.store === false) return;
    this.#responses.set(issued.body.id, issued);
    for (const [index, item] of output.entries()) {
      if (!item.id) continue;
      this.#items.set(item.id, item);
      const before = output[index - 1];
      if (before?.type === "reasoning" && before.id) this.#reasoningBefore.set(item.id, before.id);
    }
  }
}

/** The id of the conversation that a request belongs to. */
export function conversationOf({ conversation }: Fields): string | undefined {
  const id = isObject(conversation) ? conversation.id : conversation;
  return typeof id === "string" ? id : undefined;
}
