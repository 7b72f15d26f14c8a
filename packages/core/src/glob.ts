import picomatch from "picomatch";

/** Matches names, not paths: `*` also crosses `/` and `.`, and letter case is ignored. */
export function globMatcher(globs: readonly string[]): (name: string) => boolean {
  const matches = picomatch([...globs], { bash: true, dot: true, nocase: true, windows: false });
  return (name) => matches(name);
}
