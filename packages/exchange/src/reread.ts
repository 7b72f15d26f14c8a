import type { ExchangeContext } from "./context.js";
import { asFields, asText } from "./json.js";
import type { State } from "./state.js";
import type { Watched } from "./turn.js";

/** Guards a later read of a response. It may be the first sight of a background call. */
export async function reread(
  id: string,
  { guard, onFinding }: ExchangeContext,
  state: State,
): Promise<Watched> {
  const link = await state.load("response", id);
  const reply = guard.reopen({ carry: link?.carry, onFinding });

  async function save(): Promise<void> {
    const updated = { ...link, carry: reply.carry() };
    await state.save("response", id, updated);
    const conversation = asText(asFields(asFields(reply.response)?.conversation)?.id);
    if (!conversation) return;
    // Reading an old response must not bring back stand-ins that the conversation already has.
    const last = await state.load("conversation", conversation);
    if (last?.carry.responseId === id) await state.save("conversation", conversation, updated);
  }

  return { reply, settle: save, saveProgress: save };
}
