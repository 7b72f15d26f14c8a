export function quantile(values: readonly number[], share: number): number {
  return values.toSorted((a, b) => a - b)[Math.floor(share * (values.length - 1))] ?? Number.NaN;
}

export const median = (values: readonly number[]): number => quantile(values, 0.5);

/** The median time of `work` in milliseconds, after as many runs to warm up. */
export async function timeOf(runs: number, work: () => unknown): Promise<number> {
  const times: number[] = [];
  for (let run = 0; run < 2 * runs; run++) {
    const start = performance.now();
    await work();
    times.push(performance.now() - start);
  }
  return median(times.slice(runs));
}

/** Prints rows as a Markdown table, with the first row's keys as its head. */
export function printTable(title: string, rows: readonly Record<string, string>[]): void {
  const head = Object.keys(rows[0] ?? {});
  const widths = head.map((key) =>
    Math.max(key.length, ...rows.map((row) => row[key]?.length ?? 0)),
  );
  const line = (cell: (key: string) => string, fill = " "): string =>
    `| ${head.map((key, at) => cell(key).padEnd(widths[at] ?? 0, fill)).join(" | ")} |`;
  const body = rows.map((row) => line((key) => row[key] ?? ""));
  console.log([`\n### ${title}\n`, line((key) => key), line(() => "", "-"), ...body].join("\n"));
}
