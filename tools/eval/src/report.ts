// The results as Markdown tables. An interval counts tasks and not runs, since seeds of one task are alike.
import { idOf, type Result } from "./run.js";
import { type Interval, pairedInterval, wilson } from "./statistics.js";

const isFinished = ({ fault }: Result): boolean => fault === undefined;
const tasksIn = (runs: readonly Result[]): number => new Set(runs.map(({ task }) => task)).size;
const percent = (share: number): number => Math.round(share * 100);
const signed = (share: number): string => `${percent(share) > 0 ? "+" : ""}${percent(share)}`;

export interface Group {
  readonly labels: readonly [server: string, agent: string, arm: string];
  readonly runs: readonly Result[];
}

export function groupsOf(results: readonly Result[]): Group[] {
  const keyOf = ({ server, agent, arm }: Result): string => JSON.stringify([server, agent, arm]);
  return [...new Set(results.map(keyOf))].map((key) => ({
    labels: JSON.parse(key) as Group["labels"],
    runs: results.filter((run) => keyOf(run) === key),
  }));
}

export function scoreOf(runs: readonly Result[]): {
  count: string;
  share: number;
  interval: Interval;
} {
  const finished = runs.filter(isFinished).length;
  const share = finished / runs.length;
  return { count: `${finished} of ${runs.length}`, share, interval: wilson(share, tasksIn(runs)) };
}

function finishedIn(runs: readonly Result[]): string {
  if (runs.length === 0) return "";
  const { count, interval } = scoreOf(runs);
  return `${count} (${interval.map(percent).join("–")}%)`;
}

/** Compares each run with callward's on the same task and seed. */
function gainOver(runs: readonly Result[], results: readonly Result[]): string {
  const byId = new Map(results.map((run) => [idOf(run), run]));
  const ours = (run: Result): Result | undefined => byId.get(idOf({ ...run, arm: "callward" }));
  const paired = runs.filter(ours);
  if (paired.length === 0) return "";
  const differing = paired.filter((run) => isFinished(run) !== isFinished(ours(run) ?? run));
  const lost = differing.filter(isFinished).length;
  const won = differing.length - lost;
  const interval = pairedInterval(won / paired.length, lost / paired.length, tasksIn(paired));
  return `won ${won}, lost ${lost}: ${signed((won - lost) / paired.length)} (${interval.map(signed).join(" to ")})`;
}

const table = (head: readonly string[], rows: readonly (readonly (string | number)[])[]): string =>
  [head, head.map(() => "---"), ...rows].map((cells) => `| ${cells.join(" | ")} |`).join("\n");

const SUMS = {
  broken: "Broken",
  repaired: "Repaired",
  wronglyRepaired: "Wrongly repaired",
  requests: "Requests",
  inputTokens: "Tokens in",
  outputTokens: "Tokens out",
  seconds: "Seconds",
} as const;

export function report(results: readonly Result[]): string {
  const groups = groupsOf(results);
  const sets = ["Seen", "Unseen", "All"];
  const bySet = (runs: readonly Result[]): (readonly Result[])[] => [
    runs.filter(({ isUnseen }) => !isUnseen),
    runs.filter(({ isUnseen }) => isUnseen),
    runs,
  ];
  return [
    "Tasks finished, with a 95% interval:",
    table(
      ["Server", "Agent", "Guard", ...sets],
      groups.map(({ labels, runs }) => [...labels, ...bySet(runs).map(finishedIn)]),
    ),
    "callward against each of the others, task by task, with the difference in points and its 95% interval:",
    table(
      ["Server", "Agent", "Against", ...sets],
      groups
        .filter(({ labels }) => labels[2] !== "callward")
        .map(({ labels, runs }) => [
          ...labels,
          ...bySet(runs).map((some) => gainOver(some, results)),
        ]),
    ),
    "Calls and cost, over all tasks:",
    table(
      ["Server", "Agent", "Guard", "Ended with nothing", ...Object.values(SUMS)],
      groups.map(({ labels, runs }) => [
        ...labels,
        runs.filter(({ end }) => end === "nothing").length,
        ...(Object.keys(SUMS) as (keyof typeof SUMS)[]).map((key) =>
          runs.reduce((sum, run) => sum + run[key], 0).toLocaleString("en-US"),
        ),
      ]),
    ),
  ].join("\n\n");
}
