import type { Activity } from "../monitor/activity.js";
import { matcherOf } from "./filter.js";
import { html, type Markup } from "./html.js";
import { linkTo, type View } from "./query.js";
import { isRunning, turnRow } from "./turn.js";
import { clock, count, counted, zone } from "./words.js";

/** The page has only these, however long the history, so that it stays quick. */
const MAX_ROWS = 20;

/** The filter, and one page of the turns that match it. */
export function turnList({ history, running }: Activity, view: View): Markup {
  const { filter, before, held } = view.query;
  const all = [...history.turns, ...running.turns].sort((a, b) => b.number - a.number);
  const found = all.filter(matcherOf(filter, view.now));
  const onward = found.filter(({ number }) => number < before);
  const page = onward.slice(0, MAX_ROWS);
  // A slow turn stays in sight, however many have begun since.
  const shown = new Set([...page, ...onward.filter(isRunning).slice(-MAX_ROWS)]);
  const rows = all.filter((turn) => shown.has(turn) || held.has(turn.id));
  const isSought = filter !== "" && found.length === 1;

  const skipped = found.length - onward.length;
  const range =
    page.length < found.length
      ? `${count(skipped + 1)} to ${count(skipped + page.length)} of `
      : "";
  const extent =
    page.length > 0
      ? `${range}${counted(found.length, filter ? "matching turn" : "turn")}. Times are in ${zone(view.now)}.`
      : all.length > 0
        ? "No turn matches."
        : "None yet.";
  const { dropped, droppedUntil } = history;
  return html`<div class="bar"><h2>Turns</h2>
      <form role="search" action="#turns">
        <input id="filter" type="search" name="q" value="${filter}" aria-label="Filter the turns" placeholder="Id, time, rule, tool…">
        <button>Filter</button>
      </form>
    </div>
    <ol id="rows" class="turns" data-live>${rows.map((turn) => turnRow(turn, view, isSought))}</ol>
    <div id="extent" class="bar" data-live>
      <p class="note">${extent}
        ${dropped > 0 && `${counted(dropped, "older turn")} ${dropped > 1 ? "were" : "was"} dropped, up to ${clock(droppedUntil)}.`}</p>
      ${filter && html`<a id="all" href="${linkTo("")}">All turns</a>`}
      ${before < Infinity && html`<a id="newest" href="${linkTo(filter)}">Newest</a>`}
      ${onward.length > page.length && html`<a id="older" href="${linkTo(filter, page.at(-1)?.number)}">Older</a>`}
    </div>`;
}
