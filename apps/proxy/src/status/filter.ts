import { endOf } from "../monitor/activity.js";
import { failureOf } from "../monitor/failure.js";
import { hasIncident } from "../monitor/notes.js";
import { isRunning, type Row } from "./turn.js";
import { dayAndTime } from "./words.js";

const TIME = /^(\d\d?):(\d\d(?::\d\d)?)?$/;
const DAY = /^\d{4}-\d\d-\d\d$/;

type Test = (turn: Row) => boolean;

/** A turn matches if each word of the filter does. */
export function matcherOf(filter: string, now: number): Test {
  const words = filter.toLowerCase().split(/\s+/).filter(Boolean);
  const tests = words.map((word) => testOf(word, now));
  return (turn) => tests.every((test) => test(turn));
}

function testOf(word: string, now: number): Test {
  if (DAY.test(word)) return ({ time }) => dayAndTime(time)[0] === word;
  const [, hour, rest = ""] = TIME.exec(word) ?? [];
  if (hour === undefined) {
    return (turn) => turn.id.startsWith(word) || wordsOf(turn).toLowerCase().includes(word);
  }
  // A time matches each turn that was under way in that hour, minute or second.
  const wanted = `${hour.padStart(2, "0")}:${rest}`;
  const timeOf = (at: number): string => dayAndTime(at)[1].slice(0, wanted.length);
  return (turn) => {
    const [from, to] = [timeOf(turn.time), timeOf(isRunning(turn) ? now : endOf(turn))];
    return from <= to ? from <= wanted && wanted <= to : from <= wanted || wanted <= to;
  };
}

/** The backend's words are not among them, since a reader beyond loopback may not learn those. */
const wordsOf = (turn: Row): string =>
  [
    turn.model,
    turn.api,
    turn.tokenLabel,
    turn.isPrewarm && "prewarm",
    hasIncident(turn.notes) && "incident",
    ...turn.notes.flatMap(({ rule, tools }) => [rule, ...tools]),
    ...(isRunning(turn)
      ? ["running"]
      : [turn.outcome, turn.status, turn.code, turn.thread, failureOf(turn) && "failed"]),
  ]
    .filter(Boolean)
    .join(" ");
