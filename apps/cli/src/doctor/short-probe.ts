// The few of the doctor's checks that find what no refusal teaches: a part that is dropped silently.
import type { Guard } from "@callward/core";
import type { Ask } from "./answer.js";
import { DROPPED, judgePart } from "./checks.js";
import { type Needs, STRICTEST, switchesOf } from "./needs.js";
import { type Part, PARTS } from "./parts.js";
import { HELLO } from "./requests.js";
import { guarded } from "./routes.js";
import { Halt, type Wire } from "./wire.js";

/** Every server reads a user's message, so this part shows whether token counts mean anything. */
const CONTROL = "user-messages";
const IDS = [
  CONTROL,
  "developer-messages",
  "additional-tools",
  "namespaces",
  "custom-tools",
  "tool-search",
];
const SHORT_PARTS = IDS.flatMap((id) => PARTS.filter((part) => part.id === id));

/** Only a reply's token count is read. The API takes no lower cap. */
const OUTPUT_TOKENS = 16;
const NOT_NOW = new Set([408, 502, 503, 504]);
const NO_COUNTS = "Its token counts do not show what the model reads.";

/** @throws {@link Halt} if the server does not answer, or refuses the simplest request. */
export async function shortProbe(
  wire: Wire,
  model: string,
  guard: Guard,
  progress: (step: string) => void,
): Promise<Needs> {
  function under(added: Needs["added"]): Ask {
    const { ask } = guarded(wire, model, guard, { switches: switchesOf(added) });
    return async (request) => {
      const answer = await ask({ ...request, max_output_tokens: OUTPUT_TOKENS });
      // One bad moment must not pass for a result, which is kept for weeks.
      if (NOT_NOW.has(answer.status)) throw new Halt(`It is busy or down (${answer.status}).`);
      if (answer.response || answer.refusal !== undefined) return answer;
      throw new Halt("An answer broke off.");
    };
  }
  const plain = under(undefined);
  // A turn learns from a refusal by itself, and under its own credential.
  const none: Needs = { base: guard.profile.name, faults: [], lessons: [] };
  progress("The first answer");
  const { refusal, status } = await plain(HELLO);
  if (refusal !== undefined) throw new Halt(`It refused the simplest request (${status}).`);

  for (const [at, part] of SHORT_PARTS.entries()) {
    progress(`${part.title} (${at + 1} of ${SHORT_PARTS.length})`);
    const cell = await judgePart(part, plain);
    const isDropped = cell.text.endsWith(DROPPED);
    if (part.id === CONTROL && (isDropped || cell.status === "unknown")) {
      return { ...none, faults: [NO_COUNTS] };
    }
    if (isDropped) return { ...none, ...(await cureFor(part, under(STRICTEST))) };
  }
  return none;
}

/** The cure covers every part, so the first loss ends the probe. */
async function cureFor(part: Part, ask: Ask): Promise<Pick<Needs, "added" | "faults">> {
  const fault = `${part.title}: ${DROPPED}.`;
  const isCured = (await judgePart(part, ask)).status === "ok";
  const faults = isCured
    ? [fault]
    : [fault, "callward's cure may not be enough; run `callward doctor`."];
  return { added: STRICTEST, faults };
}
