import { groupsOf, scoreOf } from "./report.js";
import type { Result } from "./run.js";

const [LEFT, SCALE, TOP, ROW, GAP] = [230, 400, 44, 24, 12];

const xOf = (share: number): number => Math.round(LEFT + share * SCALE);
const text = (x: number, y: number, words: string, anchor = "start"): string =>
  `<text x="${x}" y="${y}" text-anchor="${anchor}">${words}</text>`;

/** An SVG with one bar for each arm: the share of tasks finished, and its interval. */
export function chart(results: readonly Result[]): string {
  let y = TOP - GAP;
  let previous = "";
  const bars = groupsOf(results).flatMap(({ labels: [server, agent, arm], runs }) => {
    const pair = `${agent} on ${server}`;
    const heading = pair === previous ? [] : [text(12, (y += GAP) + 14, pair)];
    previous = pair;
    const top = y;
    y += ROW;
    const {
      count,
      share,
      interval: [low, high],
    } = scoreOf(runs);
    return [
      ...heading,
      text(LEFT - 8, top + 14, arm, "end"),
      `<rect x="${LEFT}" y="${top}" width="${xOf(share) - LEFT}" height="18" fill="${arm === "callward" ? "#4c8fd6" : "#b8bec6"}"/>`,
      `<path d="M${xOf(low)} ${top + 9}H${xOf(high)}" stroke="#222"/>`,
      text(xOf(1) + 10, top + 14, count),
    ];
  });
  const grid = [0, 0.25, 0.5, 0.75, 1].flatMap((share) => [
    `<path d="M${xOf(share)} ${TOP - 6}V${y}" stroke="#e2e2e2"/>`,
    text(xOf(share), y + 16, `${share * 100}%`, "middle"),
  ]);
  const title = "Tasks finished, with a 95% interval";
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" width="${xOf(1) + 90}" height="${y + 28}" font-family="sans-serif" font-size="13" fill="#222">`,
    `<title>${title}</title>`,
    '<rect width="100%" height="100%" fill="#fff"/>',
    text(12, 22, title),
    ...grid,
    ...bars,
    "</svg>\n",
  ].join("\n");
}
