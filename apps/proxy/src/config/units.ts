import { z } from "zod";

const BYTES: Record<string, number> = {
  b: 1,
  kb: 1e3,
  mb: 1e6,
  gb: 1e9,
  kib: 2 ** 10,
  mib: 2 ** 20,
  gib: 2 ** 30,
};
const MILLISECONDS: Record<string, number> = { ms: 1, s: 1e3, m: 6e4, min: 6e4, h: 36e5, d: 864e5 };

/** The longest that a Node timer can wait. */
const MAX_DURATION = 2 ** 31 - 1;

function quantity(
  units: Record<string, number>,
  max: number,
  expected: string,
): z.ZodType<number, string | number> {
  return z.union([z.string(), z.number()], { error: expected }).transform((value, context) => {
    const [, amount, unit = ""] = /^(\d+(?:\.\d+)?)\s*([a-z]*)$/i.exec(String(value).trim()) ?? [];
    const total = Math.round(Number(amount) * (units[unit.toLowerCase()] ?? Number.NaN));
    if (total >= 1 && total <= max) return total;
    context.addIssue({ code: "custom", message: expected });
    return z.NEVER;
  });
}

/** Bytes, as a number or with a unit. */
export const size = quantity(
  { ...BYTES, "": 1 },
  Number.MAX_SAFE_INTEGER,
  'expected a size such as "64MiB", or a number of bytes',
);

/** Milliseconds. A bare number is refused, since it could as well mean seconds. */
export const duration = quantity(
  MILLISECONDS,
  MAX_DURATION,
  'expected a time with its unit, such as "250ms", "30s" or "10m", of at most 24 days',
);
