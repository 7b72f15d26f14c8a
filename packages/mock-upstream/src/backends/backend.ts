import type { Item, StreamEvent, Tool } from "@callward/fixtures";
import type { Memory } from "../memory.js";
import type { ReceivedRequest } from "../types.js";

/** Throws a `Refusal` if the backend would not take the request. */
export type Check = (request: ReceivedRequest, memory: Memory) => void;

/** How one backend differs from a backend that takes everything and gets nothing wrong. */
export interface Backend {
  readonly checks: readonly Check[];
  readonly speaksWebSocket?: boolean;
  /** It never looks `previous_response_id` or `conversation` up. */
  readonly ignoresChains?: boolean;
  readonly omitsStreamContentType?: boolean;
  /** What the model sees of one declaration. */
  readonly offer?: (tool: Tool) => Tool[];
  /** Changes an item that the model produced. The backend remembers it so. */
  readonly garbleItem?: (item: Item, request: ReceivedRequest) => Item;
  /** Changes an event of a stream, or drops it. */
  readonly garbleEvent?: (event: StreamEvent) => StreamEvent | undefined;
}
