// What to try after a refusal, from the smallest cure to the whole request in its plainest form.
import { patch, removalOf } from "../json/lossless.js";
import { asList } from "../json/values.js";
import type { Guess } from "../memory/memory.js";
import { mergeSwitches, type Needs } from "../needs/needs.js";
import type { Plan } from "../plan.js";
import { asksForCompaction, COMPACTION_TRIGGER } from "../protocol/item-types.js";
import type { RewrittenRequest } from "../request/rewrite-request.js";
import { emptyMembers } from "../rules/chat/empty-members.js";
import { maxCompletionTokens } from "../rules/chat/max-completion-tokens.js";
import { maxTokens } from "../rules/chat/max-tokens.js";
import { completeItems } from "../rules/messages/complete-items.js";
import { givesUp, lesson, type Refused, turnOn } from "./cure.js";
import { fieldCures } from "./field-cures.js";
import { itemFieldCures, itemTypeCures } from "./item-cures.js";
import { isMissingRoute } from "./missing-route.js";
import { type Kind, type Place, placesIn } from "./places.js";
import { type Area, plainForm } from "./plain-form.js";
import { itemNamedIn, pointedAt } from "./pointing.js";
import type { Reading, Refusal } from "./read-refusal.js";
import { keywordCures, toolFieldCures, toolTypeCures } from "./tool-cures.js";
import { WORDINGS } from "./wordings.js";

const CURES_AT: Readonly<Record<Kind, (place: Place, refused: Refused) => readonly Needs[]>> = {
  field: fieldCures,
  toolType: toolTypeCures,
  toolField: toolFieldCures,
  keyword: keywordCures,
  itemType: itemTypeCures,
  itemField: itemFieldCures,
  bodyField({ name }, { reading }) {
    if (!name.startsWith("max_")) return [lesson({ dropChatFields: [name] })];
    // A limit is never dropped, and one that is too high is the client's to mend.
    return reading.isUnsupported
      ? [turnOn(name === "max_tokens" ? maxCompletionTokens : maxTokens)]
      : [];
  },
  role: ({ name }) => [lesson({ dropRoles: [name] })],
};

/** Cures to try together, in one attempt. */
export interface Rung {
  readonly cures: readonly Needs[];
  /** The refusal pointed at none of them. */
  readonly isBlind?: boolean;
  /** Each has been needed before, so to be accepted confirms them all. */
  readonly areProven?: boolean;
}

/** What earlier turns add to a refusal. */
export interface Earlier {
  readonly guesses: readonly Guess[];
  /** Whether this very request has failed before. */
  hasFailed(): boolean;
  /** Whether the backend has served the route that was asked. */
  readonly hasServed: boolean;
}

const WHOLE: readonly Area[] = [
  "body",
  "tools",
  "schema",
  "items",
  "messages",
  "keywords",
  "hints",
];

/** The rungs, in order. Some may turn out to change nothing. */
export function* ladder(refusal: Refusal, refused: Refused, earlier: Earlier): Generator<Rung> {
  const { reading, request, places } = refused;
  const { guesses } = earlier;
  const plain = (...areas: Area[]): Rung => ({ cures: plainForm(areas, places), isBlind: true });
  if (isMissingRoute(refusal, request.model)) {
    // A gateway that is being deployed says the same.
    const isGone =
      !earlier.hasServed || guesses.some(({ switches }) => switches.dialect) || earlier.hasFailed();
    if (isGone) yield { cures: [lesson({ dialect: "chat" })], isBlind: earlier.hasServed };
    return;
  }
  const isOutage = reading.isFailure && reading.isPassing;
  const worded = isOutage ? [] : byWording(refused);
  const pointed = isOutage ? [] : pointedIn(refused);
  yield* worded.map((cure) => ({ cures: [cure] }));
  if (worded.length === 0) yield* smallest(pointed, refused).map((cure) => ({ cures: [cure] }));
  // Few backends can compact, and those that cannot fail in many ways.
  if (!isOutage && asksForCompaction(request)) {
    yield { cures: [lesson({ dropItems: [COMPACTION_TRIGGER] })] };
  }
  if (!isOutage && /\b(empty|blank|null|none|whitespace)\b/i.test(reading.text)) {
    yield { cures: [turnOn(emptyMembers)] };
  }
  yield* plainPlaces(pointed, refused);
  if (pointed.length > 0 || refusal.hasRetryAfter) return;

  yield* narrowing(guesses);
  const named = isOutage ? [] : areasNamed(reading);
  for (const areas of named) yield* gently(plainForm(areas, places), reading.isFailure);
  if (!reading.isFailure) yield* [plain("body"), plain(...WHOLE), plain("content")];
  else if (earlier.hasFailed()) yield plain(...WHOLE);
}

/**
 * Adds the guesses step by step, and the last ones singly. Whichever step is accepted, the turn shows
 * either that its one cure is needed, or that those after it are not.
 */
function* narrowing(guesses: readonly Guess[]): Generator<Rung> {
  const curesOf = (isProven: boolean): Needs[] =>
    guesses.flatMap((guess) => (guess.isProven === isProven ? lesson(guess.switches) : []));
  yield { cures: curesOf(true), isBlind: true, areProven: true };
  const open = curesOf(false);
  const all = open.length;
  let from = 0;
  for (const to of [Math.min(Math.ceil(all / 2), all - 3), all - 3, all - 2, all - 1, all]) {
    if (to > from) yield { cures: open.slice(from, to), isBlind: true };
    from = Math.max(from, to);
  }
}

/** The request as the backend got it, and its parts. */
export function refusedIn(given: Reading, sent: RewrittenRequest, plan: Plan): Refused {
  const { native } = plan.dialect;
  // Rules may have joined or split messages, so the paths go through a view of what was really sent.
  const view = native?.view(sent.body) ?? sent.request;
  // A refusal's paths go through the body, whose tools are those of the request, in the same order.
  const own = plan.dialect.placesIn(sent.body);
  const ownFields = new Set(own.map(({ path }) => path.split(".")[0] ?? ""));
  ownFields.delete("tools");
  const shared = patch(view, removalOf([...ownFields]));
  const request = {
    ...shared,
    ...Object.fromEntries([...ownFields].map((name) => [name, sent.body[name]])),
  };
  const places = [...placesIn(shared), ...own];
  const isOwn = (steps: readonly string[]): boolean =>
    own.some(({ path }) => steps.join(".").endsWith(path));
  const paths = given.paths.map((steps) =>
    !native || isOwn(steps) ? steps : native.pathIn(view, steps),
  );
  const reading = { ...given, paths };
  return { reading, request, places, plan, item: itemNamedIn(reading.text, request) };
}

function byWording(refused: Refused): readonly Needs[] {
  const [, cures = []] = WORDINGS.find(([words]) => words.test(refused.reading.text)) ?? [];
  return typeof cures === "function" ? cures(refused) : cures;
}

function pointedIn(refused: Refused): Place[] {
  const { reading, request, places } = refused;
  const pointed = pointedAt(reading, request, places).filter((place) => !isWholeList(place));
  return pointed.length > 0 ? pointed : unlisted(refused);
}

function smallest(pointed: readonly Place[], refused: Refused): readonly Needs[] {
  const cures = pointed.flatMap((place) => CURES_AT[place.kind](place, refused));
  const fields = new Set(pointed.map(({ kind, name }) => kind === "field" && name.split(".")[0]));
  if (fields.size < 2 || fields.has(false)) return cures;
  // A validator lists every field that it does not know, and there may be more of them than resends.
  return [lesson(mergeSwitches(cures))];
}

/** The function or item that is pointed at, in its plainest form, and with what it lacks. */
function plainPlaces([first]: readonly Place[], { places, reading }: Refused): Rung[] {
  const own = places.filter(({ holder }) => holder === first?.holder);
  const plain = (...areas: Area[]): Rung[] => gently(plainForm(areas, own));
  if (first?.path.startsWith("input.") && !first.path.includes(".tools.")) {
    const complete = { cures: [turnOn(completeItems)] };
    const rungs = plain("items", "messages");
    return /missing|required/i.test(reading.text) ? [complete, ...rungs] : [...rungs, complete];
  }
  // What is wrong in a hosted tool, such as the id of a store that is gone, is the client's to mend.
  return first?.holder.type === "function"
    ? [...plain("schema", "keywords"), ...plain("tools")]
    : [];
}

/** First the cures that keep the meaning, and then the others too. */
const gently = (cures: readonly Needs[], isBlind = false): Rung[] => [
  { cures: cures.filter((cure) => !givesUp(cure)), isBlind },
  { cures: cures.filter(givesUp), isBlind },
];

/** A refusal that points at no place may still tell which part of the request to make plain first. */
function areasNamed({ complaint, text, paths, isFailure }: Reading): Area[][] {
  // A refusal may be nothing but a list of what is welcome.
  const said = `${paths.map(([list]) => list).join(" ")} ${/\w/.test(complaint) ? complaint : text}`;
  if (/schema|grammar|regex|function\.parameters/i.test(said)) return [["schema", "keywords"]];
  if (/\brole\b|template/i.test(said)) return [["messages"]];
  // A server also fails for a call or a message that its model wrote.
  if (isFailure) return [];
  if (/input|\bitem|message|(function|tool)[_ ](call|name|use|result)/i.test(said)) {
    return [["items"], ["messages"]];
  }
  return /\btools?\b/i.test(said) ? [["tools", "schema", "keywords"]] : [];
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
