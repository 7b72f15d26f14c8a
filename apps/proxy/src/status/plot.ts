import { asksModel } from "../monitor/activity.js";
import type { Turn } from "../monitor/history.js";
import { html, type Markup } from "./html.js";
import { linkTo } from "./query.js";
import { count, counted, dayAndTime, percent } from "./words.js";

const MAX_SAMPLES = 500;
/** With more responses than this, their dots would run together. */
const MAX_DOTS = 60;

/** An interrupted turn has the finding, but no token counts. */
const isBreak = ({ notes }: Turn): boolean => notes.some(({ rule }) => rule === "cache-break");

/** The turns on the plot. They come from the history, so each mark has its turn there. */
export const samplesIn = (turns: readonly Turn[]): Turn[] =>
  turns.filter((turn) => asksModel(turn) && (turn.usage || isBreak(turn))).slice(-MAX_SAMPLES);

/** The share of these turns' input that came from the cache, among those that have a count. */
export function cachedShare(turns: readonly Turn[]): number | undefined {
  const known = turns.flatMap(({ usage }) => (usage && !usage.isCacheUnknown ? [usage] : []));
  const input = known.reduce((sum, { inputTokens }) => sum + inputTokens, 0);
  const cached = known.reduce((sum, { cachedTokens }) => sum + cachedTokens, 0);
  return input === 0 ? undefined : Math.min(1, cached / input);
}

/** Responses are evenly spaced, since on a clock's axis one idle night would crush a day's work. */
export function plot(samples: readonly Turn[]): Markup {
  const [first] = samples;
  const last = samples.at(-1);
  if (!first || !last) return html`<p class="note">No response has reported its tokens yet.</p>`;

  const places = samples.map((sample, at) => {
    const share = cachedShare([sample]);
    return {
      x: (first === last ? 100 : (100 * at) / (samples.length - 1)).toFixed(2),
      y: share === undefined ? undefined : (100 - 100 * share).toFixed(2),
      sample,
    };
  });
  const points = places.filter(({ y }) => y !== undefined);
  const breaks = places.filter(({ sample }) => isBreak(sample));
  if (points.length + breaks.length === 0) {
    return html`<p class="note">Unknown: the backend gives no count of cached tokens.</p>`;
  }
  const line = points.map(({ x, y }) => `${x},${y}`).join(" ");
  const summary = `${counted(samples.length, "response")}, ${counted(breaks.length, "cache break")}`;
  const latest = cachedShare([last]);
  const unknown = places.length - points.length;

  // Only the line is stretched to fit. The rest is placed in percent, and keeps its size.
  return html`
    <svg class="plot" role="group" aria-label="Cached share of ${summary}; the latest is ${latest === undefined ? "unknown" : percent(latest)}">
      ${[0, 50, 100].map(
        (y) =>
          html`<line class="grid" x2="100%" y1="${y}%" y2="${y}%"/><text x="-10" y="${y}%" dy="4">${100 - y}%</text>`,
      )}
      ${
        points.length > 0 &&
        html`<svg viewBox="0 0 100 100" preserveAspectRatio="none">
          <polygon points="${points[0]?.x},100 ${line} ${points.at(-1)?.x},100"/><polyline points="${line}"/>
        </svg>`
      }
      ${points.length <= MAX_DOTS && points.map(({ x, y }) => html`<circle cx="${x}%" cy="${y}%" r="2.5"/>`)}
      ${breaks.map(
        ({ x, y, sample }) =>
          html`<a id="break-${sample.id}" class="break" href="${linkTo(sample.id)}"><title>Show the cause of the cache break at ${dayAndTime(sample.time)[1]}</title>
            <line x1="${x}%" x2="${x}%" y2="100%"/><rect x="${x}%" width="20" height="100%"/>${y && html`<circle cx="${x}%" cy="${y}%" r="5"/>`}</a>`,
      )}
    </svg>
    <p class="axis"><span>${dayAndTime(first.time)[1].slice(0, 5)}</span>
      <span>${counted(samples.length, "response")}${unknown > 0 && `, ${count(unknown)} with no cached count`}${breaks.length > 0 && html` <a class="key" href="${linkTo("cache-break")}">${counted(breaks.length, "cache break")}</a>`}</span>
      <span>${dayAndTime(last.time)[1].slice(0, 5)}</span></p>`;
}
