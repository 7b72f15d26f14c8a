// What a wire API must say of itself for its clients to be guarded, with the same API on both sides.
import type { JsonObject } from "../json/values.js";
import type { RuleId } from "../names.js";
import type { ApiName, Switches } from "../needs/needs.js";
import type { OwnError } from "../problem.js";
import type { Place } from "../refusals/places.js";
import type { Feed } from "./feed.js";
import type { HistoryForm } from "./history.js";

/** What has been read from one frame. */
export interface Reading {
  /** Whether all of that has been decided. */
  readonly isDue: () => boolean;
  /** What the client gets for the frame, or `undefined` for the frame as it came. */
  readonly write: (event: () => JsonObject) => JsonObject[] | undefined;
}

/** Reads a stream's events into a {@link Feed}, and writes back what the rules decided. */
export interface StreamReader {
  /** Gives `undefined` for an event that only keeps its place. */
  read(event: JsonObject): Reading | undefined;
  /** Set after an event that was one piece of a long string: how to read the next one like it. */
  readonly run: { readonly member: string; read(piece: string): Reading | undefined } | undefined;
  /** Ends the feed if no event has. Gives what is to be written before the end. */
  end(how: { readonly isDone: boolean; readonly isClean: boolean }): Reading | undefined;
}

export interface NativeApi {
  readonly name: Exclude<ApiName, "responses">;
  /** As users know it. */
  readonly title: string;
  /** Under the base URL. */
  readonly path: string;
  /** What follows from the API's own form. */
  readonly needs: Switches;
  /** The rules that have no meaning here, besides those that only Responses has a use for. */
  readonly skippedRules: readonly RuleId[];
  readonly history: HistoryForm;
  readonly readTool: (tool: JsonObject) => JsonObject;
  readonly writeTool: (tool: JsonObject) => JsonObject;
  /** The members of the view that have another form in the request, but for the tools and the history. */
  readFields(request: JsonObject): JsonObject;
  /** Takes the changes that rules made to a view's members, and gives those for the request. */
  writeFields(changes: JsonObject, request: JsonObject, view: JsonObject): JsonObject;
  /** The view's name for each member that a refusal's path may name. */
  readonly viewNames: Readonly<Record<string, string>>;
  /** The hints of a request that the view does not show. */
  placesIn(request: JsonObject): Place[];
  readStream(feed: Feed, request: JsonObject): StreamReader;
  /** Guards an answer that came as one document. Gives `body` itself for no change. */
  readBody(body: JsonObject, feed: Feed, request: JsonObject): JsonObject;
  /** Whether the backend is asked to keep the answer, and the tools, for a later request to continue. */
  isStored(request: JsonObject): boolean;
  /** Whether each frame of a stream is named after its event's `type`. */
  readonly namesEvents: boolean;
  /** The body of an error, which also serves as an event. */
  errorBody(error: OwnError): JsonObject;
  /** The words by which this API's clients know a full context, if they read no code. */
  readonly overflowWords?: string;
}
