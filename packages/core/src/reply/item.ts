import { asText, type JsonObject } from "../json/values.js";
import type { PartList, PartView } from "../protocol/parts.js";
import type { ItemView } from "../rules/reply-rule.js";

/** What an event or an item says about which item it is. Backends leave out any of these. */
export interface Labels {
  readonly index: number | undefined;
  readonly type: string | undefined;
  readonly name: string | undefined;
  readonly id: string | undefined;
  readonly callId: string | undefined;
}

type ItemState =
  /** Not whole yet. No rule is expected to change it, so its events leave as they come. */
  | "streaming"
  /** Not whole yet. A rule may change it, so its events wait. */
  | "held"
  /** A whole call that waits for those before it, or for more of the response. */
  | "whole"
  /** The rules have answered. Its events leave, rewritten to fit that answer. */
  | "decided";

/** One item of the backend's output. Two copies of a call are two items, even with equal ids. */
export interface Item extends ItemView {
  /** The labels of its first event, by which later events are matched to it. */
  readonly labels: Labels;
  state: ItemState;
  /** False for an item that only the finished response lists. */
  isStreamed: boolean;
  /** Set on a call whose events leave as they come. */
  isLive?: boolean;
  /** Set on reasoning that waits to see whether the client gets the item after it. */
  awaitsNextItem: boolean;
  /** Set on a call that waits for the text before it to be finished. */
  awaitsText?: boolean;
  /** Set while no other call has come after this one. */
  isLastCall?: boolean;
  /** Set on a call that the rules only report on, so that its events never wait. */
  isReadOnly?: boolean;
  added?: JsonObject;
  done?: JsonObject;
  listed?: JsonObject;
  deltas: string | undefined;
  readonly eventTypes: Set<unknown>;
  readonly parts: Record<PartList, Map<number, PartView>>;
  readonly callLabels: { -readonly [Label in keyof ItemView["callLabels"]]: string };
  /** The parsed event or response that the whole item came in. */
  document?: unknown;
  /** What the client gets instead, if a rule changed it. */
  replacement?: readonly JsonObject[];
}

/** The fullest form in which the backend has shown the item. */
export const bodyOf = (item: Item): JsonObject | undefined =>
  item.done ?? item.listed ?? item.added;

/** How many items the client gets for this one. */
export const widthOf = (item: Item): number => item.replacement?.length ?? 1;

export const mustWait = ({ state, isReadOnly, awaitsNextItem, awaitsText }: Item): boolean =>
  state === "held" || (state === "whole" && !isReadOnly) || awaitsNextItem || awaitsText === true;

export const labelsOf = (body: JsonObject, index?: number): Labels => ({
  index,
  type: asText(body.type),
  name: asText(body.name),
  id: asText(body.id),
  callId: asText(body.call_id),
});
