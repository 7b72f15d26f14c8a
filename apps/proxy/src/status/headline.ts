import { endOf } from "../monitor/activity.js";
import { failureOf } from "../monitor/failure.js";
import type { Service } from "../service.js";
import { html, type Markup } from "./html.js";
import type { View } from "./query.js";
import { explanation } from "./turn.js";
import { ago, clock, count } from "./words.js";

/** How long an event counts as the present state. */
const RECENT_MS = 60_000;
const RECENT_TURNS = 12;
/** Longer, since a client that is not let in gives up, and its user then comes to look. */
const TURNED_AWAY_MS = 600_000;

type Headline = [mood: "good" | "busy" | "warn" | "bad" | "idle", words: string];

export function headline({ isDraining, monitor }: Service, now: number): Headline {
  const { outage, latest, history, running } = monitor.activity;
  const busy = running.turns.filter(({ isPrewarm }) => !isPrewarm).length;
  if (isDraining) return ["warn", "Shutting down"];
  if (busy > 0) {
    const words = busy > 1 ? `${count(busy)} turns are running` : "A turn is running";
    return outage ? ["warn", `${words}, after a failure`] : ["busy", words];
  }
  if (outage) {
    return [
      "bad",
      `The last ${outage.length > 1 ? `${count(outage.length)} turns` : "turn"} failed`,
    ];
  }
  if (!latest) {
    const hasClient = history.turns.length > 0 || monitor.openStreams > 0;
    return ["idle", hasClient ? "Idle" : "Waiting for a client"];
  }
  const elapsed = now - endOf(latest);
  if (elapsed >= RECENT_MS) return ["idle", `Idle. Last turn ${ago(elapsed)}`];
  // A backend that hangs looks like this, once its clients have given up.
  if (latest.outcome === "cancelled") return ["idle", "The client cancelled the last turn"];
  const turns = history.turns.slice(-RECENT_TURNS);
  const failed = turns.filter(failureOf).length;
  return failed > 0
    ? ["warn", `Working now, but ${failed} of the last ${turns.length} turns failed`]
    : ["good", "Traffic is flowing"];
}

/** What is wrong at present, worst first. */
export function alerts({ monitor, store }: Service, view: View): Markup {
  const isStoreUp = store.isUp();
  const { outage, storeFailedAt = -Infinity, turnedAway } = monitor.activity;
  const { now } = view;
  const hasStoreFailed = !isStoreUp || now - storeFailedAt < RECENT_MS;
  return html`${
    outage &&
    html`<div class="alert bad">${explanation(outage.latest, view)}
      <p class="note">Failing since ${clock(outage.since)} (${ago(now - outage.since)}).</p></div>`
  }${
    hasStoreFailed &&
    html`<div class="alert warn"><p><b>The store ${isStoreUp ? "failed in the last minute" : "is down"}.</b>
      Turns go on without it, so a call that is replayed after a retry or a restart, or a cache break, may be missed.</p></div>`
  }${
    turnedAway &&
    now - turnedAway.at < TURNED_AWAY_MS &&
    html`<div class="alert warn"><p><b>A client was turned away ${ago(now - turnedAway.at)}.</b> ${turnedAway.message}</p></div>`
  }`;
}
