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
