import type { Attempt } from "@callward/exchange";
import { asksModel } from "../monitor/activity.js";
import { failureOf } from "../monitor/failure.js";
import type { Turn } from "../monitor/history.js";
import type { Note } from "../monitor/notes.js";
import type { RunningTurn } from "../monitor/running.js";
import { html, type Markup } from "./html.js";
import { cachedShare } from "./plot.js";
import type { View } from "./query.js";
import { name, plain, quote, sentence } from "./text.js";
import { clock, count, dayAndTime, duration, percent } from "./words.js";

/** Enough of an id to tell it from the others. */
const SHORT_ID = 8;

const AWAITED: Readonly<Record<RunningTurn["awaits"], string>> = {
  state: "callward to prepare the request",
  connection: "the backend to come back up",
  answer: "the backend to answer",
  response: "the model to finish",
  call: "the rest of a tool call",
};

const API_NAMES = { responses: "Responses API", chat: "Chat API", messages: "Messages API" };

export type Row = Turn | RunningTurn;

export const isRunning = (turn: Row): turn is RunningTurn => "awaits" in turn;

/** Why a turn failed and what to do about it. Nothing for a turn that did not. */
export function explanation(turn: Turn, { mayQuote }: View): Markup | undefined {
  const failure = failureOf(turn);
  return (
    failure &&
    html`<p><b>${failure.cause}.</b> ${sentence(failure.nextStep)}</p>
      ${mayQuote && turn.reason && quote(turn.reason)}`
  );
}

/** Its parts have ids, by which the script keeps them when the turn ends. */
export function turnRow(turn: Row, view: View, isOpen: boolean): Markup {
  const { id, model, attempts, notes, tokenLabel } = turn;
  const ended = isRunning(turn) ? undefined : turn;
  const incidents = notes.filter(({ isRoutine }) => !isRoutine);
  const routine = notes.filter(({ isRoutine }) => isRoutine);
  const more = (ended?.findingCount ?? 0) - notes.reduce((sum, note) => sum + note.count, 0);
  const facts: [term: string, value: Markup | string | false | undefined][] = [
    ["Attempts", attempts.length > 0 && html`<ol>${attempts.map(attempt)}</ol>`],
    [
      "Usage",
      ended?.usage &&
        `${count(ended.usage.inputTokens)} tokens in, ${count(ended.usage.outputTokens)} out`,
    ],
    [
      "Client",
      `${API_NAMES[turn.api]} over ${turn.transport === "http" ? "HTTP" : "WebSocket"}${tokenLabel ? `, with token ${tokenLabel}` : ""}`,
    ],
    ["Backend", turn.upstream],
    ["Began", clock(turn.time)],
    ["Thread", ended?.thread && name(ended.thread)],
    ["Turn id", name(id)],
  ];
  return html`<li id="${id}"><details ${isOpen && "open"}>
    <summary>
      <time datetime="${new Date(turn.time).toISOString()}">${startOf(turn, view.now)}</time>
      <span class="tag ${moodOf(turn)}">${ended?.outcome ?? "running"}</span>
      <span class="what">${model && name(model)}
        <span class="note">${[API_NAMES[turn.api], kindOf(turn), tokenLabel && `token ${tokenLabel}`].filter(Boolean).join(" · ")}</span>
        ${isRunning(turn) && html`<span class="busy">Waiting for ${AWAITED[turn.awaits]}</span>`}
        ${ended && failureOf(ended) && html`<span class="bad">${answerOf(ended)}</span>`}
        ${tagsOf(incidents)}
        ${attempts.length > 1 && html`<span class="note">${attempts.length} attempts</span>`}</span>
      <span class="figures note"><span>${ended && cacheOf(ended)}</span><span>${duration(ended?.durationMs ?? view.now - turn.time)}</span></span>
      <code class="id">${id.slice(0, SHORT_ID)}</code>
    </summary>
    <div class="inside">
      ${ended && explanation(ended, view)}
      ${incidents.map(incident)}
      ${routine.length > 0 && html`<ul id="routine-${id}" class="routine" aria-label="Routine rewrites">${routine.map(rewrite)}</ul>`}
      ${more > 0 && html`<p class="note">The log has ${count(more)} more findings.</p>`}
      <dl id="facts-${id}">${facts.map(([term, value], at) => value && html`<dt id="term-${at}-${id}">${term}</dt><dd id="fact-${at}-${id}">${value}</dd>`)}</dl>
    </div>
  </details></li>`;
}

function startOf({ time }: Row, now: number): string {
  const [day, ofDay] = dayAndTime(time);
  return day === dayAndTime(now)[0] ? ofDay : `${day.slice(5)} ${ofDay}`;
}

function moodOf(turn: Row): string {
  if (isRunning(turn)) return "busy";
  return failureOf(turn) ? "bad" : turn.outcome === "completed" ? "good" : "idle";
}

function kindOf(turn: Row): string | undefined {
  if (asksModel(turn)) return undefined;
  if (turn.isPrewarm) return "prewarm";
  return turn.route === "read" ? "stored response" : "compaction or token count";
}

/** A response that fails in its stream began with a 200, which would only mislead. */
const answerOf = ({ status = 0, code }: Turn): string =>
  [status >= 300 && `HTTP ${status}`, code].filter(Boolean).join(" ");

function cacheOf(turn: Turn): string {
  if (!turn.usage || !asksModel(turn)) return "";
  const share = cachedShare([turn]);
  return share === undefined ? "cache unknown" : `${percent(share)} cached`;
}

/** One for each rule, with its first tool. */
const tagsOf = (incidents: readonly Note[]): Markup[] =>
  incidents
    .filter(({ rule }, at) => incidents.findIndex((each) => each.rule === rule) === at)
    .map(
      ({ rule, tools: [tool] }) =>
        html`<span class="tag warn">${rule}${tool && html` ${plain(tool)}`}</span> `,
    );

const attempt = ({ status, code, durationMs }: Attempt, at: number): Markup =>
  html`<li>${at + 1}. ${status === undefined ? "No answer" : `Status ${status}`}${code && html` ${name(code)}`} after ${duration(durationMs)}</li>`;

const subjectOf = ({ rule, tools, hasMoreTools }: Note): Markup =>
  html`<code>${rule}</code>${
    tools.length > 0 &&
    html` <span class="note">on</span> <span class="tool">${tools.map((tool, at) => html`${at > 0 && ", "}${name(tool)}`)}</span>`
  }${hasMoreTools && " and more"}`;

const incident = (note: Note): Markup =>
  html`<p class="incident"><b class="${note.action}">${note.action}</b> ${subjectOf(note)}
    ${note.count > 1 && html`<span class="note">${count(note.count)} times</span>`}
    <br>${sentence(note.message)}</p>`;

const rewrite = (note: Note): Markup =>
  html`<li><span>${subjectOf(note)}</span> <span class="note">${sentence(note.message)}</span></li>`;
