import type { Finding } from "@callward/core";
import type { Attempt } from "@callward/exchange";
import { type Activity, asksModel, endOf, type Turn } from "../monitor/activity.js";
import { failureOf } from "../monitor/failure.js";
import { html, type Markup } from "./html.js";
import { cachedShare } from "./plot.js";
import { name, quote, sentence } from "./text.js";
import { ago, clock, count, duration, percent } from "./words.js";

const MAX_INCIDENTS = 20;

/** When the page is drawn, and for whom. */
export interface View {
  readonly now: number;
  /** A backend's words can quote a prompt, so they are shown only on loopback. */
  readonly mayQuote: boolean;
}

export function turnList({ turns, earlier }: Activity, view: View): Markup {
  const list = (some: readonly Turn[]): Markup =>
    html`<ol class="turns">${some.toReversed().map((turn) => html`<li>${entry(turn, view)}</li>`)}</ol>`;
  return html`<h2>Recent turns</h2>
    ${turns.length > 0 ? list(turns) : html`<p class="note">None yet. A turn is listed once it has ended.</p>`}
    ${earlier.length > 0 && html`<h2>Earlier failures and incidents</h2>${list(earlier)}`}`;
}

/** Why a turn failed and what to do about it. Nothing for a turn that did not. */
export function explanation(turn: Turn, { mayQuote }: View): Markup | undefined {
  const failure = failureOf(turn);
  return (
    failure &&
    html`<p><b>${failure.cause}.</b> ${sentence(failure.nextStep)}</p>
      ${mayQuote && turn.reason && quote(turn.reason)}`
  );
}

function entry(turn: Turn, view: View): Markup {
  const { id, outcome, model, attempts, findings } = turn;
  const incidents = findings.filter(({ isRoutine }) => !isRoutine);
  const routine = findings.filter(({ isRoutine }) => isRoutine);
  const failure = failureOf(turn);
  const mood = failure ? "bad" : outcome === "completed" ? "good" : "idle";
  const more = incidents.length - MAX_INCIDENTS;
  return html`<details id="turn-${id}">
    <summary id="summary-${id}">
      <span class="tag ${mood}">${outcome}</span>
      <span class="what">${model && name(model)}
        ${!asksModel(turn) && html`<span class="note">${kindOf(turn)}</span>`}
        ${failure && html`<span class="bad">${answerOf(turn)}</span>`}
        ${rulesOf(incidents).map((rule) => html`<span class="tag warn">${rule}</span> `)}
        ${attempts.length > 1 && html`<span class="note">${attempts.length} attempts</span>`}</span>
      <span class="figures note"><span>${cacheOf(turn)}</span><span>${duration(turn.durationMs)}</span></span>
      <time datetime="${new Date(endOf(turn)).toISOString()}">${ago(view.now - endOf(turn))}</time>
    </summary>
    <div class="inside">
      ${explanation(turn, view)}
      ${incidents.slice(0, MAX_INCIDENTS).map(incident)}
      ${more > 0 && html`<p class="note">The log has ${count(more)} more.</p>`}
      <dl>
        ${fact("Attempts", attempts.length > 0 && html`<ol>${attempts.map(attempt)}</ol>`)}
        ${fact("Routine", rulesOf(routine).join(", "))}
        ${fact("Tokens", turn.usage && `${count(turn.usage.inputTokens)} in, ${count(turn.usage.outputTokens)} out`)}
        ${fact("Began", clock(turn.time))}
        ${fact("UpstreamServer", `${turn.upstream ?? "unknown"}, over ${turn.transport === "http" ? "HTTP" : "WebSocket"}`)}
        ${fact("Thread", turn.thread && name(turn.thread))}
        ${fact("Turn id", name(id))}
      </dl>
    </div>
  </details>`;
}

const rulesOf = (findings: readonly Finding[]): string[] => [
  ...new Set(findings.map(({ rule }) => rule)),
];

const kindOf = ({ isPrewarm, route }: Turn): string =>
  isPrewarm ? "prewarm" : route === "read" ? "stored response" : "compaction or token count";

/** A response that fails in its stream began with a 200, which would only mislead. */
const answerOf = ({ status = 0, code }: Turn): string =>
  [status >= 300 && `HTTP ${status}`, code].filter(Boolean).join(" ");

function cacheOf(turn: Turn): string {
  if (!turn.usage || !asksModel(turn)) return "";
  const share = cachedShare([turn]);
  return share === undefined ? "cache unknown" : `${percent(share)} cached`;
}

const fact = (term: string, value: Markup | string | false | undefined): Markup | undefined =>
  value ? html`<dt>${term}</dt><dd>${value}</dd>` : undefined;

const attempt = ({ status, code, durationMs }: Attempt, at: number): Markup =>
  html`<li>${at + 1}. ${status === undefined ? "No answer" : `Status ${status}`}${code && html` ${name(code)}`} after ${duration(durationMs)}</li>`;

const incident = ({ action, rule, tool, message }: Finding): Markup =>
  html`<p class="incident"><b class="${action}">${action}</b> <code>${rule}</code>
    ${tool !== undefined && html`<span class="note">on</span> <span class="tool">${name(tool)}</span>`}
    <br>${sentence(message)}</p>`;
