import { printable } from "../monitor/log.js";
import { html, type Markup } from "./html.js";

const MAX_NAME = 128;
const MAX_MESSAGE = 600;

/** Escapes show what would otherwise be invisible, or would reverse the text around it. */
const shown = (text: string, max: number): string =>
  printable(text.length > max ? `${text.slice(0, max)}…` : text);

/** The name of a model or a tool. */
export const plain = (text: string): Markup => html`<bdi>${shown(text, MAX_NAME)}</bdi>`;

/** The same, set as code. */
export const name = (text: string): Markup => html`<code>${plain(text)}</code>`;

/** Words that may be a backend's. */
export const quote = (text: string): Markup =>
  html`<blockquote>${shown(text, MAX_MESSAGE)}</blockquote>`;

/** callward's own sentences, which mark code as Markdown does. */
export const sentence = (text: string): Markup[] =>
  shown(text, MAX_MESSAGE)
    .split(/`([^`]+)`/)
    .map((piece, at) => (at % 2 ? html`<code>${piece}</code>` : html`${piece}`));
