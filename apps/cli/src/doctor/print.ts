// The doctor's words on a terminal of 80 columns.
import { printable, shellOf } from "@callward/proxy/internal";
import { counted, numeral, paint, print, table } from "../terminal.js";
import type { TestedBackend } from "./backend.js";
import type { Cell } from "./cell.js";
import { CLIENTS } from "./clients.js";
import type { Report } from "./report.js";
import { OUTPUT_CAP } from "./requests.js";

const WIDTH = 80;
const SAVED = "What was found is saved, for `serve` and the launchers.";
const MARKS = { ok: "✓", warn: "!", fail: "✗", unknown: "?" } as const;
const COLOURS = { "✓": "green", "!": "yellow", "✗": "red", "?": "dim" } as const;

function wrap(text: string, indent = ""): string[] {
  const line = new RegExp(`\\S.{0,${WIDTH - indent.length - 1}}(?= |$)|\\S+`, "g");
  return (printable(text).match(line) ?? []).map((each) => indent + each);
}

/** Breaks only before the agent's own arguments, so that it can still be pasted. */
function wrapCommand(command: string): string[] {
  const line = `  ${printable(command)}`;
  return line.length > WIDTH
    ? line.replace(" -- ", ` ${shellOf().lineBreak}\n    -- `).split("\n")
    : [line];
}

/** Said before anything is sent. */
export function announce({ host, key, limit, maySendLong }: TestedBackend): void {
  const sentences = [
    `Testing ${host}, with ${key ?? "no key"}.`,
    `This sends at most ${limit.requests} requests and ${numeral(limit.tokens)} tokens.`,
    `Each reply is capped at ${OUTPUT_CAP.usual} tokens, or ${numeral(OUTPUT_CAP.call)} when a call is asked for. No tool is run.`,
    maySendLong ? "" : "The context and cache probes are long, and need --full on this host.",
  ];
  print(wrap(sentences.join(" ")), process.stderr);
}

export function printReport(report: Report): void {
  const { identity, model, error, advice, saved, command, sent, works } = report;
  const spent = `Sent ${counted(sent.requests, "probe")} and about ${numeral(sent.tokens)} tokens.`;
  const paragraphs = [
    identity ? wrap(`${identity} The model is ${model}.`) : [],
    tableOf(report),
    quotesIn(report),
    error ? [...wrap(error.message), ...wrap(error.said ?? "", "  > ")] : [],
    ...advice.map((line) => wrap(line)),
    [...(error ? [] : [spent]), ...(saved ? [SAVED] : []), paint("bold", verdictOf(report))],
    command ? [works ? "Run:" : "Once that is mended, run:", ...wrapCommand(command)] : [],
  ];
  print(paragraphs.flatMap((lines) => (lines.length > 0 ? ["", ...lines] : [])));
}

function tableOf({ checks }: Report): string[] {
  if (checks.length === 0) return [];
  const shown = ({ status, text }: Cell): string => `${MARKS[status]} ${text}`;
  const rows = checks.map((row) => [row.title, shown(row.without), shown(row.with)]);
  return table(["CHECK", "WITHOUT CALLWARD", "WITH CALLWARD"], rows).map((line) =>
    line.replace(/[✓!✗?]/g, (mark) => paint(COLOURS[mark as keyof typeof COLOURS], mark)),
  );
}

/** Each thing that the backend said, once, under the rows that it said it of. */
function quotesIn({ checks }: Report): string[] {
  const titles = new Map<string, Set<string>>();
  for (const row of checks) {
    for (const { said } of [row.without, row.with]) {
      if (said) titles.set(said, (titles.get(said) ?? new Set<string>()).add(row.title));
    }
  }
  return [...titles].flatMap(([said, rows]) => [
    ...wrap(`${[...rows].join(", ")}:`),
    ...wrap(said, "  > "),
  ]);
}

function verdictOf({ works, checks, agent }: Report): string {
  const title = CLIENTS.find(({ name }) => name === agent)?.title;
  const fails = (side: "with" | "without"): boolean =>
    checks.some((row) => row[side].status === "fail");
  if (!works) return fails("with") ? `${title} will not work yet.` : `${title} may not work.`;
  const isPartial = checks.some((row) => row.with.status === "unknown");
  return `${title} will work${fails("without") ? " with callward" : ""}${isPartial ? ", as far as was tested" : ""}.`;
}
