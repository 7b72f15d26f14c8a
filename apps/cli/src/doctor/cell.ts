import type { ProbeResult } from "./answer.js";

/** What one check found, with the guard or without it. */
export interface Cell {
  /** Only `fail` keeps the agent from working. */
  readonly status: "ok" | "warn" | "fail" | "unknown";
  readonly text: string;
  /** The backend's own words. */
  readonly said?: string;
}

/** One line of the table. */
export interface Row {
  readonly id: string;
  readonly title: string;
  readonly without: Cell;
  readonly with: Cell;
}

export const ok = (text: string): Cell => ({ status: "ok", text });
export const warn = (text: string): Cell => ({ status: "warn", text });
export const fail = (text: string): Cell => ({ status: "fail", text });
export const unknown = (text: string): Cell => ({ status: "unknown", text });

export const refused = ({ status, refusal = "" }: ProbeResult): Cell => ({
  ...fail(status < 300 ? "the response failed" : `refused (${status})`),
  said: refusal,
});
