// What callward has found out about the backend: what it is, its models, and the lessons.
import { describeIdentity } from "../backend/identity.js";
import { snakeCase } from "../config/spelling.js";
import type { UsedLesson } from "../monitor/lessons.js";
import type { KnownModel } from "../monitor/models.js";
import type { Service } from "../service.js";
import { html, type Markup } from "./html.js";
import { name, sentence } from "./text.js";
import { ago, count } from "./words.js";

const MAX_LESSONS = 20;

export function backends({ backends: { identities, guard } }: Service): Markup[] {
  const sentences = identities.map(([host, identity]) => describeIdentity(host, identity));
  return sentence(
    [...new Set(sentences)].join(" ") || `Using the ${guard.profile.name} profile so far.`,
  );
}

export function learned({ monitor }: Service, now: number): Markup {
  const lessons = monitor.lessons.entries;
  const entries = [
    ...monitor.models.read().flatMap(modelEntries),
    ...lessons
      .slice(-MAX_LESSONS)
      .reverse()
      .map((lesson) => lessonEntry(lesson, now)),
  ];
  if (entries.length === 0) return html`<p class="note">Nothing beyond its profile so far.</p>`;
  const more = lessons.length - MAX_LESSONS;
  return html`<ul class="list">${entries}</ul>
    ${more > 0 && html`<p class="note"><code>callward lessons</code> lists ${count(more)} more.</p>`}`;
}

const entry = (
  words: string,
  { model, upstream }: Pick<UsedLesson, "model" | "upstream">,
  source: string,
): Markup =>
  html`<li>
    <p>${sentence(words)}</p>
    <p class="note">${model && html`${name(model)} at `}${upstream} · ${source}</p>
  </li>`;

const lessonEntry = (lesson: UsedLesson, now: number): Markup =>
  entry(lesson.message, lesson, `from a refusal, used ${ago(now - lesson.usedAt)}`);

function modelEntries(known: KnownModel): Markup[] {
  const { contextSize, switches = {}, probes = [] } = known;
  // In the spelling of a profile, where the user could set the same.
  const needs = Object.entries(switches).flatMap(([key, value]: [string, unknown]) =>
    [value ?? []].flat().length > 0 ? `\`${snakeCase(key)} = ${JSON.stringify(value)}\`` : [],
  );
  const source = probes.length > 0 ? "from the server and probes" : "from the server";
  return [
    ...(contextSize
      ? [entry(`The context holds ${count(contextSize)} tokens.`, known, "from the server")]
      : []),
    ...(needs.length > 0 ? [entry(`Requests need ${needs.join(", ")}.`, known, source)] : []),
    ...probes.map(({ message }) => entry(message, known, "from a probe")),
  ];
}
