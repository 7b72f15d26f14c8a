// Reads a few options of an agent's, and knows none of the others. Node's `parseArgs` would split
// such words as pi's `-ne`.

interface Use {
  readonly at: number;
  readonly length: number;
  readonly value: string | undefined;
}

function usesOf(args: readonly string[], names: readonly string[]): Use[] {
  const end = args.includes("--") ? args.indexOf("--") : args.length;
  return args.slice(0, end).flatMap((word, at) => {
    const [name = "", inline] = word.split(/=(.*)/s);
    if (!names.includes(name)) return [];
    return { at, length: inline === undefined ? 2 : 1, value: inline ?? args[at + 1] };
  });
}

export const hasOption = (args: readonly string[], ...names: string[]): boolean =>
  usesOf(args, names).length > 0;

export const valuesOf = (args: readonly string[], ...names: string[]): string[] =>
  usesOf(args, names).flatMap(({ value }) => value ?? []);

/** The last one counts. */
export const valueOf = (args: readonly string[], ...names: string[]): string | undefined =>
  valuesOf(args, ...names).at(-1);

/** The arguments less these options, each of which takes a value. */
export const without = (args: readonly string[], ...names: string[]): string[] =>
  usesOf(args, names).reduceRight((rest, { at, length }) => rest.toSpliced(at, length), [...args]);
