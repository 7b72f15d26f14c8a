import type { Outgoing } from "@callward/core";
import { asObject, countValues, type JsonObject } from "@callward/core/internal";
import type { ExchangeContext, RequestCodec } from "./context.js";
import { decoder, encoder, join, parseObject } from "./json.js";
import type { Limits } from "./limits.js";

/** An edited request: its JSON text, or the pieces of that text's bytes. */
export type Edited = string | readonly Uint8Array[];

export const textOf = (edited: Edited): string =>
  typeof edited === "string" ? edited : decoder.decode(join(edited));

export const bytesOf = (edited: Edited): Uint8Array =>
  typeof edited === "string" ? encoder.encode(edited) : join(edited);

/** The bytes of a client's request, which are parsed once and printed anew for each edit. */
export class RequestBody {
  readonly bytes: Uint8Array | undefined;
  /** Set once it is parsed, if it is a JSON object. */
  json: JsonObject | undefined;
  readonly #codec: RequestCodec | undefined;
  readonly #limits: Limits;

  constructor(bytes: Uint8Array | undefined, { codecFor }: ExchangeContext, limits: Limits) {
    this.bytes = bytes;
    this.#codec = bytes && codecFor?.(bytes);
    this.#limits = limits;
  }

  /** How many bytes there are to parse. */
  get size(): number {
    return (this.#codec ?? this).bytes?.length ?? 0;
  }

  parse(): JsonObject | undefined {
    if (this.json) return this.json;
    const known = asObject(this.#codec?.parse());
    const isWithinLimit = known && countValues(known) <= this.#limits.values;
    const { bytes } = this.#codec ?? this;
    return (this.json = isWithinLimit ? known : parseObject(decoder.decode(bytes), this.#limits));
  }

  print(outgoing: Pick<Outgoing, "json" | "body">): Edited {
    return this.#codec?.print(outgoing) ?? outgoing.body ?? "";
  }
}
