const MAX_KEYS = 1024;

/** Where in the backend's output each key was first seen. */
export interface SeenKeys {
  /** On an earlier read of this response, which a resumed stream does not repeat. */
  readonly seenBefore: ReadonlyMap<string, number>;
  /** On this read, oldest first. */
  readonly seen: Map<string, number>;
}

/** Gives a test for "came earlier in the response", which remembers the last 1,024 that did not. */
export function repeatDetector({
  seen,
  seenBefore,
}: SeenKeys): (key: string, position: number) => boolean {
  const keys: string[] = [];
  return (key, position) => {
    if (seen.has(key) || (seenBefore.get(key) ?? position) < position) return true;
    seen.set(key, position);
    if (keys.push(key) > MAX_KEYS) seen.delete(keys.shift() ?? "");
    return false;
  };
}
