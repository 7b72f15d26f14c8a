import { z } from "zod";
import { asObject, asText, type JsonObject } from "./json/values.js";
import type { Switches } from "./needs/needs.js";
import { switchesSchema } from "./needs/schema.js";

const tools = z.array(z.unknown()).readonly();
const counts = z.array(z.tuple([z.string(), z.number()]));

const owedOutput = z.object({
  /** The call as the backend issued it, and the type of output that answers it. */
  callId: z.string().nullish(),
  type: z.string(),
  /** The calls that the client got in its place: none if it was hidden. */
  sources: z.array(z.object({ callId: z.string(), tool: z.string() })),
  /** The rule that hid it, or a part of it. */
  hiddenBy: z.string().optional(),
});

const effect = z.object({
  key: z.string(),
  position: z.number(),
  isListed: z.boolean(),
  isReplay: z.boolean(),
  batch: z.number().optional(),
  agent: z.string().optional(),
  files: z.array(z.string()).readonly().optional(),
  session: z.string().optional(),
});

const carryState = z.object({
  version: z.literal(1),
  responseId: z.string().optional(),
  /** The id by which the backend knows the response, if the client was given another. */
  issuedId: z.string().optional(),
  /** Tools declared by input items, which a chained request does not repeat. */
  declarations: z.array(
    z.object({ source: z.enum(["tools", "additional_tools", "tool_search_output"]), tools }),
  ),
  owed: z.array(owedOutput),
  /** The id of each call that awaits the client's answer, and what a rejection of it counts as. */
  delivered: z.array(
    z.tuple([z.string(), z.object({ unsupported: z.string(), unparsable: z.string() })]),
  ),
  rejections: counts,
  /** What it takes to read the same response again, from its start or its middle. */
  rereading: z
    .object({
      request: z.record(z.string(), z.unknown()),
      lessons: z
        .array(switchesSchema as z.ZodType<Switches>)
        .readonly()
        .optional(),
      /** Set if calls were made from text: what their ids were made from. */
      textTurn: z.number().optional(),
      /** The position in the output at which each call's id was first seen. */
      seen: counts,
      /** The calls that may change something, in order. Older carries have them in `seen`, unordered. */
      effects: z.array(effect).optional(),
      /** How many items the client got for a position, where that was not one. */
      widths: z.array(z.tuple([z.number(), z.number()])),
    })
    .optional(),
});

export type CarryState = z.infer<typeof carryState>;
export type OwedOutput = z.infer<typeof owedOutput>;

/**
 * What the next request of a chain needs from this response. It is plain JSON with no messages,
 * arguments or tool output: store it as it is, and treat everything but these members as opaque.
 */
export interface Carry {
  readonly version: number;
  /** The response that it came from. */
  readonly responseId?: string | undefined;
}

/** A carry of an unknown version or shape counts as lost. */
export const readCarry = (carry: Carry | undefined): CarryState | undefined =>
  carry && carryState.safeParse(carry).data;

/** The server-side state that a request continues. */
export interface Chain {
  readonly kind: "response" | "conversation";
  readonly id: string;
}

/**
 * Says which carry a request needs: that of its `previous_response_id`, that of the last response
 * in its `conversation`, or none.
 *
 * @example
 * const chain = chainOf(body);
 * guard.open(body, { carry: chain && carries.get(chain.id) });
 */
export function chainOf(request: object): Chain | undefined {
  const { previous_response_id, conversation } = request as JsonObject;
  const response = asText(previous_response_id);
  if (response) return { kind: "response", id: response };
  const id = asText(conversation) ?? asText(asObject(conversation)?.id);
  return id ? { kind: "conversation", id } : undefined;
}
