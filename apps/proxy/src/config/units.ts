// Not a library's: `bytes` reads kB as 1024, and `ms` takes a number that has no unit.
import { z } from "zod";

const BYTES = { "": 1, b: 1, kb: 1e3, mb: 1e6, gb: 1e9, kib: 2 ** 10, mib: 2 ** 20, gib: 2 ** 30 };
const MILLISECONDS = { ms: 1, s: 1e3, m: 6e4, min: 6e4, h: 36e5, d: 864e5 };

type Quantity = z.ZodType<number, string | number>;

const quantity = (units: Record<string, number>, max: number, error: string, min = 1): Quantity =>
  z
    .union([z.string(), z.number()], { error })
    .transform((value) => {
      const [, amount, unit = ""] = /^\s*(\d+(?:\.\d+)?)\s*([a-z]*)\s*$/i.exec(`${value}`) ?? [];
      return Math.round(Number(amount) * Number(units[unit.toLowerCase()]));
    })
    .refine((total) => total >= min && total <= max, error);

const NO_SIZE = 'expected a size such as "64MiB", or a number of bytes';
export const size: Quantity = quantity(BYTES, Number.MAX_SAFE_INTEGER, NO_SIZE);
export const sizeOrZero: Quantity = quantity(BYTES, Number.MAX_SAFE_INTEGER, NO_SIZE, 0);

/** A bare number is refused, since it could mean seconds or milliseconds. */
export const duration: Quantity = quantity(
  MILLISECONDS,
  2 ** 31 - 1, // The longest that a Node timer can wait.
  'expected a time with its unit, such as "250ms", "30s" or "10m", of at most 24 days',
);
