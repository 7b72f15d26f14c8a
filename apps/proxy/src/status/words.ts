const MINUTE = 60_000;
const HOUR = 60 * MINUTE;
const DAY = 24 * HOUR;

/** Coarse, so that the text seldom changes under the reader; relative, so no time zone matters. */
export function ago(elapsed: number): string {
  if (elapsed < MINUTE) return "just now";
  if (elapsed < HOUR) return `${Math.floor(elapsed / MINUTE)} min ago`;
  if (elapsed < 2 * DAY) return `${Math.floor(elapsed / HOUR)} h ago`;
  return `${Math.floor(elapsed / DAY)} days ago`;
}

export const count = (amount: number): string => amount.toLocaleString("en-US");

export const counted = (amount: number, noun: string): string =>
  `${count(amount)} ${noun}${amount === 1 ? "" : "s"}`;

export const percent = (share: number): string => `${Math.round(share * 100)}%`;

export function duration(ms: number): string {
  if (ms < 1000) return `${Math.round(ms)} ms`;
  if (ms < MINUTE) return `${(ms / 1000).toFixed(1)} s`;
  return `${Math.floor(ms / MINUTE)} min ${Math.floor((ms % MINUTE) / 1000)} s`;
}

/** Such as "2030-01-31" and "14:03:59", in the proxy's time zone. */
export function dayAndTime(at: number): [day: string, time: string] {
  const local = new Date(at - new Date(at).getTimezoneOffset() * MINUTE).toISOString();
  return [local.slice(0, 10), local.slice(11, 19)];
}

/** Such as "UTC" or "UTC+05:30". */
export function zone(at: number): string {
  const behind = new Date(at).getTimezoneOffset() * MINUTE;
  const offset = new Date(Math.abs(behind)).toISOString().slice(11, 16);
  return behind === 0 ? "UTC" : `UTC${behind < 0 ? "+" : "-"}${offset}`;
}

export const clock = (at: number): string => `${dayAndTime(at).join(" ")} ${zone(at)}`;
