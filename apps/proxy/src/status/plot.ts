import type { Activity } from "../monitor/activity.js";
import { html, type Markup } from "./html.js";
import { ago, count, counted, percent } from "./words.js";

type Sample = Activity["usage"][number];

/** With more responses than this, their dots would run together. */
const MAX_DOTS = 60;
const TABLE_ROWS = 20;

/** The share of all these responses' input that came from the cache. */
export function cachedShare(samples: readonly Sample[]): number {
  const input = samples.reduce((sum, { inputTokens }) => sum + inputTokens, 0);
  const cached = samples.reduce((sum, { cachedTokens }) => sum + cachedTokens, 0);
  return input === 0 ? 0 : Math.min(1, cached / input);
}

/** Responses are evenly spaced, since on a clock's axis one idle night would crush a day's work. */
export function plot(samples: readonly Sample[], now: number): Markup {
  const [first] = samples;
  const last = samples.at(-1);
  if (!first || !last) return html`<p class="note">No response has reported its tokens yet.</p>`;

  const points = samples.map((sample, at) => ({
    x: (first === last ? 100 : (100 * at) / (samples.length - 1)).toFixed(2),
    y: (100 - 100 * cachedShare([sample])).toFixed(2),
    isBreak: sample.isCacheBreak,
  }));
  const breaks = points.filter(({ isBreak }) => isBreak);
  const line = points.map(({ x, y }) => `${x},${y}`).join(" ");
  const summary = `${counted(samples.length, "response")}, ${counted(breaks.length, "cache break")}`;

  // Only the line is stretched to fit. The rest is placed in percent, and keeps its size.
  return html`
    <svg class="plot" role="img" aria-label="Cached share of ${summary}; the latest is ${percent(cachedShare([last]))}">
      ${[0, 50, 100].map(
        (y) =>
          html`<line class="grid" x2="100%" y1="${y}%" y2="${y}%"/><text x="-10" y="${y}%" dy="4">${100 - y}%</text>`,
      )}
      <svg viewBox="0 0 100 100" preserveAspectRatio="none">
        <polygon points="${points[0]?.x},100 ${line} 100,100"/><polyline points="${line}"/>
      </svg>
      ${points.length <= MAX_DOTS && points.map(({ x, y }) => html`<circle cx="${x}%" cy="${y}%" r="2.5"/>`)}
      ${breaks.map(
        ({ x, y }) =>
          html`<g class="break"><line x1="${x}%" x2="${x}%" y2="100%"/><circle cx="${x}%" cy="${y}%" r="5"/></g>`,
      )}
    </svg>
    <p class="axis"><span>${ago(now - first.at)}</span><span>${ago(now - last.at)}</span></p>
    <p class="note">${counted(samples.length, "response")}, in order${breaks.length > 0 && html`<span class="key">${counted(breaks.length, "cache break")}</span>`}</p>`;
}

/** The end of the plot in figures, newest first. */
export const plotRows = (samples: readonly Sample[], now: number): Markup[] =>
  samples
    .slice(-TABLE_ROWS)
    .reverse()
    .map(
      (sample) => html`<tr>
        <th scope="row">${ago(now - sample.at)}${sample.isCacheBreak && html`<span class="key">break</span>`}</th>
        <td>${count(sample.inputTokens)}</td><td>${count(sample.cachedTokens)}</td><td>${percent(cachedShare([sample]))}</td>
      </tr>`,
    );
