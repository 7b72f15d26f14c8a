import type { JsonObject } from "../json/values.js";
import type { ApiName, Switches } from "../needs/needs.js";
import type { RequestProblem } from "../problem.js";
import type { Place } from "../refusals/places.js";
import type { Explanation } from "../rules/rule.js";

/** Turns a backend's answer in another dialect into Responses events, for `Reply.push`. */
export interface Decoder {
  /** Takes the parsed `data` of one event, or a whole JSON answer. Gives the events that are due. */
  push(chunk: unknown): Record<string, unknown>[];
  /** Call once, however the answer ends. @param options.isDone It ended with `[DONE]`, or was JSON. */
  end(options?: { readonly isDone?: boolean }): Record<string, unknown>[];
  /** An event that says nothing, for a client whose idle timer runs while the decoder holds a call. */
  keepalive(): Record<string, unknown>[];
  /** About how many characters are held for the end of the response. */
  readonly heldSize: number;
}

export type Report = (explanation: Explanation) => void;

/** A wire API. The rules work on the Responses form, and a dialect converts from and to it. */
export interface Dialect {
  readonly name: ApiName;
  /** Where a request goes, under the base URL. */
  readonly path: string;
  /** What every backend needs that is served in this dialect. */
  readonly needs: Switches;
  /** The rules without which a request cannot be converted. A dry run leaves them in `fix` mode. */
  readonly essentialRules: ReadonlySet<string>;
  /** The rules that have no meaning here. */
  readonly skippedRules: ReadonlySet<string>;
  /** The error for each kind of request that this API has no counterpart of. */
  readonly lacks: Readonly<Partial<Record<"read" | "input" | "websocket", RequestProblem>>>;
  /** The body to send for a request that the rules have rewritten. */
  encode(
    request: JsonObject,
    report: Report,
  ): { body: JsonObject; problem?: RequestProblem | undefined };
  /** The text of that body. @param sent The client's request, whose numbers must keep their digits. */
  print(body: JsonObject, sent: JsonObject): string;
  /** The parts of a body that a refusal can point at, and that the Responses form lacks. */
  placesIn(body: JsonObject): Place[];
  /** Set if the client speaks this API itself, and the rules work on a view of its request. */
  readonly native?: {
    view(request: JsonObject): JsonObject;
    /** A refusal's path through the native request, as a path through its view. */
    pathIn(view: JsonObject, steps: readonly string[]): readonly string[];
  };
  /** Left out if the answer needs no decoding. */
  decoder?(request: JsonObject, report: Report): Decoder;
}
