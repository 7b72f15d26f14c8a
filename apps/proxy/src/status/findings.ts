import type { RuleStatus } from "@callward/core";
import type { Activity } from "../monitor/activity.js";
import { html, type Markup } from "./html.js";
import { linkTo } from "./query.js";
import { sentence } from "./text.js";
import { count } from "./words.js";

export function findingsByRule(activity: Activity, rules: readonly RuleStatus[]): Markup {
  const list = (totals: ReadonlyMap<string, number>): Markup =>
    html`<ul class="list">${[...totals]
      .sort(([, a], [, b]) => b - a)
      .map(
        ([rule, total]) => html`<li>
          <p class="row"><a href="${linkTo(rule)}"><code>${rule}</code></a><b>${count(total)}</b></p>
          <p class="note">${sentence(rules.find(({ id }) => id === rule)?.summary ?? "")}</p>
        </li>`,
      )}</ul>`;
  const { incidentsByRule, routineByRule } = activity;
  return html`<h2>Incidents by rule</h2>
    ${incidentsByRule.size > 0 ? list(incidentsByRule) : html`<p class="note">None so far.</p>`}
    ${routineByRule.size > 0 && html`<details id="routine"><summary id="routine-summary" class="note">Routine rewrites (${routineByRule.size})</summary>${list(routineByRule)}</details>`}`;
}
