import { patch, removalOf } from "../json/lossless.js";
import { asList } from "../json/values.js";
import { mergeSwitches, type Needs } from "../needs/needs.js";
import type { Plan } from "../plan.js";
import type { RewrittenRequest } from "../request/rewrite-request.js";
import { maxCompletionTokens } from "../rules/chat/max-completion-tokens.js";
import { offersActingTool } from "../tools/hosted.js";
import { lesson, type Refused, turnOn } from "./cure.js";
import { fieldCures } from "./field-cures.js";
import { itemFieldCures, itemTypeCures } from "./item-cures.js";
import { isMissingRoute } from "./missing-route.js";
import { type Kind, type Place, placesIn } from "./places.js";
import { itemNamedIn, pointedAt } from "./pointing.js";
import { readRefusal, type Refusal } from "./read-refusal.js";
import { keywordCures, toolFieldCures, toolTypeCures } from "./tool-cures.js";
import { UNNAMED_ITEM, WORDINGS } from "./wordings.js";

const CURES_AT: Readonly<Record<Kind, (place: Place, refused: Refused) => readonly Needs[]>> = {
  field: fieldCures,
  toolType: toolTypeCures,
  toolField: toolFieldCures,
  keyword: keywordCures,
  itemType: itemTypeCures,
  itemField: itemFieldCures,
  bodyField({ name }, { reading }) {
    if (name !== "max_tokens") return [lesson({ dropChatFields: [name] })];
    // A limit is never dropped, and one that is too high is the client's to mend.
    return reading.isUnsupported ? [turnOn(maxCompletionTokens)] : [];
  },
  role: ({ name }) => [lesson({ dropRoles: [name] })],
};

/** What may mend a refused request, smallest first. Some may turn out to change nothing. */
export function curesFor(refusal: Refusal, sent: RewrittenRequest, plan: Plan): Needs[] {
  if (isMissingRoute(refusal, sent.request.model)) return [lesson({ dialect: "chat" })];
  const reading = readRefusal(refusal);
  if (!reading) return [];
  // A refusal's paths go through the body, whose tools are those of the request, in the same order.
  const own = plan.dialect.placesIn(sent.body);
  const ownFields = new Set(own.map(({ path }) => path.split(".")[0] ?? ""));
  const shared = patch(sent.request, removalOf([...ownFields]));
  const request = {
    ...shared,
    ...Object.fromEntries([...ownFields].map((name) => [name, sent.body[name]])),
  };
  // The backend may have run the tool before it failed.
  if (reading.status === 500 && offersActingTool(request)) return [];
  const places = [...placesIn(shared), ...own];
  const refused = {
    reading,
    request,
    places,
    plan,
    item: itemNamedIn(reading.text, request),
  };
  const worded = byWording(WORDINGS, refused);
  const cures = worded.length > 0 ? worded : byPointing(refused);
  return [...new Map(cures.map((cure) => [JSON.stringify(cure), cure])).values()];
}

function byWording(wordings: typeof WORDINGS, refused: Refused): readonly Needs[] {
  const [, cures = []] = wordings.find(([words]) => words.test(refused.reading.text)) ?? [];
  return typeof cures === "function" ? cures(refused) : cures;
}

function byPointing(refused: Refused): readonly Needs[] {
  const { reading, request, places } = refused;
  const curesAt = (place: Place): readonly Needs[] => CURES_AT[place.kind](place, refused);
  const pointed = pointedAt(reading, request, places).filter((place) => !isWholeList(place));
  if (pointed.length === 0) {
    return [...byWording([UNNAMED_ITEM], refused), ...unlisted(refused).flatMap(curesAt)];
  }
  const cures = pointed.flatMap(curesAt);
  const fields = new Set(pointed.map(({ kind, name }) => kind === "field" && name.split(".")[0]));
  if (fields.size < 2 || fields.has(false)) return cures;
  // A validator lists every field that it does not know, and there may be more of them than resends.
  const lessons = cures.filter(({ source }) => source === "lesson");
  return [lesson(mergeSwitches(lessons))];
}

/** To point at one of these is to point at nothing in it. */
const isWholeList = ({ path, value }: Place): boolean =>
  (path === "input" || path === "tools" || path === "messages") && asList(value).length > 0;

/** A refusal may only list the tool types or roles that the backend takes. It then means the others. */
function unlisted({ reading: { accepted }, places }: Refused): Place[] {
  const kind = accepted.includes("function")
    ? "toolType"
    : accepted.includes("assistant") && "role";
  return places.filter((place) => place.kind === kind && !accepted.includes(place.name));
}
