import type { ExchangeContext } from "./context.js";
import { asFields, asId } from "./json.js";
import type { State } from "./state.js";
import type { Watched } from "./turn.js";

/** Guards a later read of a response. For a background one, this is the first sight of its calls. */
export async function reread(
  id: string,
  { guard, onFinding }: ExchangeContext,
  state: State,
): Promise<Watched> {
  const link = await state.load("response", id);
  const reply = guard.reopen({ carry: link?.carry, onFinding });
  let settled: object | undefined;

  async function settle(): Promise<void> {
    const response = asFields(reply.response);
    // A stream resumed in the middle may show no response at all, yet hide a call.
    if (settled && settled === response) return;
    settled = response;
    const updated = { ...link, carry: reply.carry() };
    await state.save("response", id, updated);
    const conversation = asId(asFields(response?.conversation)?.id);
    if (!conversation) return;
    // Reading an old response must not bring back stand-ins that the conversation already has.
    const last = await state.load("conversation", conversation);
    if (last?.carry.responseId === id) await state.save("conversation", conversation, updated);
  }

  return { reply, settle };
}
