import { styleText } from "node:util";
import type { Finding } from "@callward/core";
import { printable } from "@callward/proxy/internal";

type Style = Parameters<typeof styleText>[0];
type Stream = NodeJS.WriteStream;

/** Colours text if the stream is a terminal and `NO_COLOR` is not set. */
export const paint = (style: Style, text: string, stream: Stream = process.stdout): string =>
  styleText(style, text, { stream });

/** Writes lines as they are. The caller must have escaped any control characters. */
export function print(lines: readonly string[], stream: Stream = process.stdout): void {
  stream.write(lines.map((line) => `${line}\n`).join(""));
}

/** Writes a message for the user, on standard error. */
export const tell = (message: string): void =>
  print([`callward: ${printable(message)}`], process.stderr);

/** On a terminal each step takes the place of the last. With none, it clears the line. */
export function showProgress(step?: string): void {
  const { stderr } = process;
  if (stderr.isTTY) stderr.write(`\r\x1b[K${step === undefined ? "" : `  ${step}…`}`);
  else if (step !== undefined) stderr.write(`  ${step}\n`);
}

/**
 * Also escapes C1 controls and direction marks, which `JSON.stringify` leaves for a terminal to
 * obey.
 */
export function printAsJson(value: unknown, stream: Stream = process.stdout): void {
  const escape = (unit: string): string => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`;
  const text = JSON.stringify(value, undefined, 2).replace(/[^\n\x20-\x7e]/g, escape);
  print([text], stream);
}

/** Such as "1 file" or "2 files". */
export const counted = (count: number, noun: string): string =>
  `${count} ${noun}${count === 1 ? "" : "s"}`;

/** Such as "4,096". */
export const numeral = (count: number): string => count.toLocaleString("en-US");

const ACTION_COLOURS = { fixed: "green", reported: "yellow", skipped: "red" } as const;

/** A finding on one line. */
export function describeFinding(finding: Finding, stream: Stream = process.stdout): string {
  const { action, rule, tool, message } = finding;
  const label = `${paint(ACTION_COLOURS[action], action, stream)} ${paint("bold", rule, stream)}`;
  return `${label}${printable(`${tool === undefined ? "" : ` (${tool})`}: ${message}`)}`;
}

/** Lines up cells of plain text in columns, under a heading. */
export function table(heading: readonly string[], rows: readonly (readonly string[])[]): string[] {
  const cells = rows.map((row) => row.map(printable));
  const widths = heading.map((title, at) =>
    Math.max(title.length, ...cells.map((row) => row[at]?.length ?? 0)),
  );
  const line = (row: readonly string[]): string =>
    row
      .map((cell, at) => cell.padEnd(widths[at] ?? 0))
      .join("  ")
      .trimEnd();
  return [paint("bold", line(heading)), ...cells.map(line)];
}
