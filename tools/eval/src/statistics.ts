export type Interval = readonly [low: number, high: number];

/** For 95%. */
const Z = 1.96;

/** Wilson's score interval for a share. */
export function wilson(share: number, count: number): Interval {
  const pull = Z ** 2 / count;
  const spread = Math.sqrt(pull * share * (1 - share) + pull ** 2 / 4);
  return [(share + pull / 2 - spread) / (1 + pull), (share + pull / 2 + spread) / (1 + pull)];
}

/**
 * Agresti and Min's interval for the difference of two paired shares.
 * @param won The share of pairs in which only the first succeeded; `lost`, only the second.
 */
export function pairedInterval(won: number, lost: number, count: number): Interval {
  const size = count + 2;
  const [first, second] = [(won * count + 0.5) / size, (lost * count + 0.5) / size];
  const difference = first - second;
  const spread = Z * Math.sqrt((first + second - difference ** 2) / size);
  return [Math.max(-1, difference - spread), Math.min(1, difference + spread)];
}
