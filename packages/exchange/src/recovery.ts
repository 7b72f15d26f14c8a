import { type Carry, type Chain, parseJson } from "@callward/core";
import type { ExchangeContext } from "./context.js";
import { asFields, asText, type Fields } from "./json.js";

const UNPAIRED = /No tool (output|call) found for|Duplicate \w+ for call_id|More than one output/;

/** The backend's reason, from any of the shapes in which backends give it. */
export function refusalIn(status: unknown, body: Fields | undefined): string | undefined {
  if (!mayBeRefusal(status)) return undefined;
  return (
    asText(asFields(body?.error)?.message) ??
    asText(body?.error) ??
    asText(body?.detail) ??
    asText(body?.message)
  );
}

export const mayBeRefusal = (status: unknown): boolean => status === 400 || status === 422;

/**
 * Works out a lost or stale carry anew. The rules decide the same way every time, so guarding the stored
 * response again tells which of its calls the client never saw.
 */
export async function recoverCarry(
  request: Fields,
  chain: Chain,
  known: Carry | undefined,
  refusal: string,
  { guard, readStored }: ExchangeContext,
): Promise<Carry | undefined> {
  if (!UNPAIRED.test(refusal)) return undefined;
  const id = encodeURIComponent(chain.id);
  const path =
    chain.kind === "response"
      ? `/responses/${id}`
      : `/conversations/${id}/items?order=desc&limit=100`;
  const stored = asFields(parseJson((await readStored(path).catch(() => undefined)) ?? ""));
  if (!stored) return undefined;
  const { reply } = guard.open(request, { carry: known });
  reply.respond(chain.kind === "response" ? stored : { output: lastOutput(stored.data) });
  return reply.carry();
}

/** The model's items at the end of a conversation, which is listed newest first. */
function lastOutput(listed: unknown): unknown[] {
  const items: unknown[] = Array.isArray(listed) ? listed : [];
  const end = items.findIndex((item) => {
    const { role = "assistant", type } = asFields(item) ?? {};
    return role !== "assistant" || asText(type)?.endsWith("_call_output");
  });
  return items.slice(0, end < 0 ? undefined : end).reverse();
}
