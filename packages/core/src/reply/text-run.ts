import { parseJson } from "../json/lossless.js";
import { asObject, type JsonObject } from "../json/values.js";
import { continuesText } from "../protocol/events.js";
import { DeltaTemplate, type Piece } from "./delta-template.js";

/** The deltas that follow one which needed no repair, and so need none either. */
export class TextRun {
  readonly isMessage: boolean;
  #last: JsonObject;
  #template: DeltaTemplate | undefined;

  constructor(first: JsonObject) {
    this.isMessage = first.type === "response.output_text.delta";
    this.#last = first;
  }

  /** Gives `undefined` if the event does not continue the run. */
  take(event: JsonObject): Piece | undefined {
    if (!continuesText(this.#last, event)) return undefined;
    this.#last = event;
    return { text: String(event.delta), sequenceNumber: event.sequence_number };
  }

  /** The same for an event's JSON. Only the first is parsed, to serve as the template of the rest. */
  takeJson(json: string): Piece | undefined {
    const known = this.#template?.fill(json);
    if (known || !json.includes(String(this.#last.type))) return known;
    const piece = this.take(asObject(parseJson(json)) ?? {});
    if (piece) this.#template ??= new DeltaTemplate(json, "delta");
    return piece;
  }
}
