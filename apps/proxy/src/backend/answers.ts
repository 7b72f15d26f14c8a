import { LRUCache } from "lru-cache";

/** Short, since a user may restart the server with another model at any time. */
const FRESH_MS = 10_000;
/** A failure that took this long is not risked again for `PAUSE_MS`. A quick one costs little. */
const SLOW_MS = 1000;
const PAUSE_MS = 30_000;
/** Keys are model names, which clients choose. */
const MAX_KEYS = 64;
const MAX_KEY_LENGTH = 512;

interface Entry<T> {
  readonly answer: Promise<T | undefined>;
  expiresAt: number;
}

/**
 * Remembers what `load` gives for each key, and shares a load that is under way. If a load gives
 * nothing, the answer before it stands: a busy server still has the same model.
 *
 * @param load Must not reject.
 */
export function cached<T>(
  load: (key: string) => Promise<T | undefined>,
): (key: string) => Promise<T | undefined> {
  const entries = new LRUCache<string, Entry<T>>({ max: MAX_KEYS });

  function refresh(key: string, earlier: Entry<T>["answer"] | undefined): Entry<T> {
    const start = Date.now();
    const entry: Entry<T> = {
      expiresAt: Infinity,
      answer: load(key).then((answer) => {
        const now = Date.now();
        if (answer !== undefined) entry.expiresAt = now + FRESH_MS;
        else entry.expiresAt = now - start < SLOW_MS ? 0 : now + PAUSE_MS;
        return answer ?? earlier;
      }),
    };
    return entry;
  }

  return async (key) => {
    if (key.length > MAX_KEY_LENGTH) return undefined;
    const known = entries.get(key);
    const entry = known && Date.now() < known.expiresAt ? known : refresh(key, known?.answer);
    entries.set(key, entry);
    return entry.answer;
  };
}
