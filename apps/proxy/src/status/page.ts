// The page is drawn on the server, so it is whole without its script, which only keeps it fresh.
import { hash } from "node:crypto";
import { connectCommands, connectNotes } from "../connect-commands.js";
import type { ProxyError } from "../errors.js";
import type { Activity } from "../monitor/activity.js";
import type { Service } from "../service.js";
import type { Turn } from "../monitor/history.js";
import { backends, learned } from "./backend.js";
import { SCRIPT } from "./browser.js";
import { findingsByRule } from "./findings.js";
import { alerts, headline } from "./headline.js";
import { html, type Markup } from "./html.js";
import { cachedShare, plot, samplesIn } from "./plot.js";
import { linkTo, type View } from "./query.js";
import { STYLE } from "./style.js";
import { turnList } from "./turn-list.js";
import { ago, count, percent } from "./words.js";

const hashSource = (source: string): string => `'sha256-${hash("sha256", source, "base64")}'`;

export const PAGE_HEADERS = {
  "content-type": "text/html; charset=utf-8",
  "content-security-policy": [
    "default-src 'none'",
    `script-src ${hashSource(SCRIPT)}`,
    `style-src ${hashSource(STYLE)}`,
    "connect-src 'self'",
    "img-src data:",
    "base-uri 'none'",
    "form-action 'self'",
    "frame-ancestors 'none'",
  ].join("; "),
  "cache-control": "no-store",
  "referrer-policy": "no-referrer",
  "x-content-type-options": "nosniff",
};

// The empty icon keeps browsers from asking for /favicon.ico, which would be logged as an error.
const documentOf = (body: Markup): string =>
  html`<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>callward status</title>
<link rel="icon" href="data:,">
<style>${{ markup: STYLE }}</style>
${body}
</html>`.markup;

/** @param root The URL at which the reader reached the proxy, with any prefix. */
export function statusPage(service: Service, root: string, view: View): string {
  const { config } = service;
  const { guard } = service.backends;
  const { activity } = service.monitor;
  const samples = samplesIn(activity.history.turns);
  const { now } = view;
  const [mood, state] = headline(service, now);
  return documentOf(html`<header>
  <h1>callward</h1>
  <div role="status">
    <p id="offline" hidden>The proxy does not answer</p>
    <p id="state" class="${mood}" data-live>${state}</p>
  </div>
</header>
<div class="row setup">
  <p id="setup" class="note" data-live>
    ${backends(service)} Started ${ago(now - activity.startedAt)}.
    ${config.dryRun && html`<b class="warn">Dry run: nothing is changed.</b>`}
  </p>
  <label><input id="pause" type="checkbox">Pause updates</label>
</div>
<main>
  <div id="alerts" data-live>${alerts(service, view)}</div>
  <dl id="totals" class="totals" data-live>${totals(activity, samples)}</dl>
  <section id="plot" data-live ${activity.totals.turns === 0 && "hidden"}>
    <h2>Input tokens served from the prompt cache</h2>${plot(samples)}
  </section>
  <section id="turns">${turnList(activity, view)}</section>
  <div id="changes" class="columns" data-live ${activity.totals.turns === 0 && "hidden"}>
    <section id="rules">${findingsByRule(activity, guard.rules())}</section>
    <section id="learned"><h2>Learned of the backend</h2>${learned(service, now)}</section>
  </div>
  ${!config.launcher && html`<section id="connect" data-live>${howToConnect(service, root)}</section>`}
</main>
<script>${{ markup: SCRIPT }}</script>`);
}

/** What a reader who is not let in sees. It tells nothing of the proxy's traffic or settings. */
export const closedPage = ({ status, message }: ProxyError): string =>
  documentOf(html`<header><h1>callward</h1></header>
<main id="closed"><section>${
    status === 401
      ? html`<h2 role="status">This page needs the token</h2>
        <p><a href="?">Load it again</a>, and give the token as the password. Any user name will do.</p>
        <p class="note">The token is the proxy's <code>CALLWARD_TOKEN</code>, or <code>token</code> in its settings.
          Under a launcher, open the address that it printed.</p>`
      : html`<h2 role="status">This page is closed</h2><p>${message}</p>`
  }</section></main>`);

function totals(
  { totals: { turns, failed }, incidentsByRule }: Activity,
  samples: readonly Turn[],
): Markup {
  const incidents = [...incidentsByRule.values()].reduce((sum, each) => sum + each, 0);
  const share = cachedShare(samples);
  const linked = (total: number, filter: string): Markup | string =>
    total > 0 ? html`<a href="${linkTo(filter)}">${count(total)}</a>` : "0";
  return html`
    <div><dt>Turns</dt><dd>${count(turns)}</dd></div>
    <div><dt>Failed</dt><dd class="${failed > 0 && "bad"}">${linked(failed, "failed")}</dd></div>
    <div><dt>Incidents</dt><dd>${linked(incidents, "incident")}</dd></div>
    <div><dt>Recently cached</dt><dd>${share === undefined ? "Unknown" : percent(share)}</dd></div>`;
}

function howToConnect({ config, monitor }: Service, root: string): Markup {
  // The host is the request's own word, and it is about to be pasted into a shell.
  const safeRoot = /^[\w.:/[\]-]+$/.test(root) ? root : "http://HOST:PORT";
  // A new id after the first turn makes the script forget that this was open.
  const id = monitor.activity.totals.turns === 0 ? "first-client" : "next-client";
  return html`<details id="${id}" ${id === "first-client" && "open"}>
    <summary id="connect-summary"><h2>Connect a client</h2></summary>
    ${connectNotes(config).map((note) => html`<p class="note">${note}</p>`)}
    ${connectCommands(safeRoot, config).map(([client, command]) => html`<p>${client}:</p><pre><code>${command}</code></pre>`)}
  </details>`;
}
