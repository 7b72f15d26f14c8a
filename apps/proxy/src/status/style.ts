export const STYLE = `
:root {
  color-scheme: light dark;
  --page: light-dark(#f6f7f9, #0f1217);
  --card: light-dark(#fff, #171b22);
  --line: light-dark(#dde1e7, #2b323d);
  --text: light-dark(#1a2029, #e6eaf0);
  --soft: light-dark(#596373, #9aa5b4);
  --plot: light-dark(#2462d1, #74a9ff);
  --good: light-dark(#12703c, #5fd08d);
  --warn: light-dark(#8f5200, #f0b354);
  --bad: light-dark(#bd2730, #ff8b8b);
}
* { box-sizing: border-box; margin: 0; padding: 0; min-width: 0; }
body {
  max-width: 66rem; margin: auto; padding: 1.5rem 1rem;
  background: var(--page); color: var(--text);
  font: 0.9375rem/1.5 system-ui, sans-serif; overflow-wrap: anywhere;
}
:focus-visible { outline: 2px solid var(--plot); outline-offset: 3px; border-radius: 2px; }
h1 { font-size: 1.375rem; letter-spacing: -0.02em; }
h2 { font-size: 1rem; margin-bottom: 0.75rem; }
code { font: 0.875em ui-monospace, "DejaVu Sans Mono", monospace; }
pre { margin-top: 0.375rem; padding: 0.75rem; border-radius: 6px; background: var(--page); white-space: pre-wrap; user-select: all; }
a { color: var(--plot); }
li { list-style: none; }
header { display: flex; flex-wrap: wrap; align-items: baseline; gap: 0.25rem 1rem; }
label { color: var(--soft); font-size: 0.875rem; cursor: pointer; }
#pause { margin-right: 0.375rem; vertical-align: -2px; }
main, .columns { display: grid; gap: 1rem; align-items: start; }
main { margin-top: 1rem; }
section, .totals div { padding: 1rem; border: 1px solid var(--line); border-radius: 10px; background: var(--card); }
.note, dt, time, .axis { color: var(--soft); font-size: 0.875rem; }
.row, .axis { display: flex; justify-content: space-between; align-items: baseline; gap: 1rem; }
.row > :last-child { flex: none; }

#state::before, .key::before {
  content: ""; display: inline-block; width: 0.6rem; height: 0.6rem; margin-right: 0.4rem;
  border-radius: 50%; background: currentColor;
}
#state, #offline { font-size: 1.125rem; font-weight: 600; }
.busy { color: var(--plot); }
.idle { color: var(--soft); }
.good, .fixed { color: var(--good); }
.warn, .reported { color: var(--warn); }
#offline, .bad, .skipped { color: var(--bad); }
#offline:not([hidden]) + #state { display: none; }

.totals { display: grid; grid-template-columns: 1fr 1fr; gap: 1rem; }
.totals div { padding-block: 0.75rem; }
.totals a { color: inherit; text-decoration: underline 1px var(--line); text-underline-offset: 0.2em; }
.totals dd { font-size: 1.625rem; font-weight: 600; line-height: 1.25; }

svg { display: block; overflow: visible; fill: var(--plot); }
.plot { width: calc(100% - 3.5rem); height: 6rem; margin: 1.25rem 0.5rem 0.625rem 3rem; }
.plot text { fill: var(--soft); font-size: 0.75rem; text-anchor: end; }
.plot .grid { stroke: var(--line); }
.plot polygon { opacity: 0.1; }
.plot polyline { fill: none; stroke: var(--plot); stroke-width: 2; stroke-linejoin: round; vector-effect: non-scaling-stroke; }
.break { fill: var(--card); stroke: var(--bad); stroke-width: 2; }
.break line { stroke-width: 1; stroke-dasharray: 3 3; }
.break rect { fill: transparent; stroke: none; translate: -10px; }
.break:hover circle { fill: var(--bad); }
.axis { margin: 0 0.5rem 0 3rem; text-align: center; }
.axis > :first-child, .axis > :last-child { flex: none; }
.key { display: inline-block; margin-left: 0.5rem; color: var(--bad); }
.key::before { box-sizing: border-box; border: 2px solid; background: none; }

summary { cursor: pointer; }
summary h2 { display: inline; }
#connect p, #routine, #routine ul { margin-top: 0.75rem; }
.list li + li { margin-top: 0.625rem; }
.tag { padding: 0.1rem 0.5rem; border-radius: 1rem; background: color-mix(in srgb, currentColor 11%, transparent); font-size: 0.75rem; font-weight: 600; }

#alerts { display: grid; gap: 0.5rem; }
#alerts:empty, .turns span:empty, [hidden] { display: none; }
.alert { display: grid; gap: 0.5rem; padding: 0.875rem 1rem; border: 1px solid; border-radius: 10px; background: color-mix(in srgb, currentColor 7%, var(--card)); }
.alert > :not(.note) { color: var(--text); }
blockquote { padding-left: 0.75rem; border-left: 3px solid var(--soft); overflow: hidden; }

.bar { display: flex; flex-wrap: wrap; align-items: baseline; gap: 0.5rem 1rem; }
.bar > :first-child { margin: 0 auto 0 0; }
.bar + .turns { margin-top: 0.75rem; }
.turns + .bar { padding-top: 0.625rem; border-top: 1px solid var(--line); }
#extent a { font-size: 0.875rem; }
form { display: flex; flex: 0 1 22rem; gap: 0.5rem; }
form > * { padding: 0.25rem 0.625rem; border: 1px solid var(--line); border-radius: 6px; color: inherit; font: inherit; font-size: 0.875rem; }
form input { flex: 1; background: none; }
form button { flex: none; background: var(--page); cursor: pointer; }
.turns > li { border-top: 1px solid var(--line); }
.turns summary {
  display: grid; grid-template: "mark time tag id" ". what what what" ". figures figures figures" / 0.5rem auto 1fr auto;
  align-items: baseline; gap: 0.125rem 0.5rem; padding: 0.4rem 0;
}
.turns summary:hover { background: var(--page); }
.turns summary::before { content: "›"; grid-area: mark; color: var(--soft); text-align: center; }
.turns [open] summary::before { rotate: 90deg; }
.turns summary > .tag { grid-area: tag; justify-self: start; }
.what { grid-area: what; display: flex; flex-wrap: wrap; align-items: baseline; gap: 0.125rem 0.5rem; overflow: hidden; }
.what .bad, .what .busy { font-size: 0.875rem; }
.what code { font-size: 0.8125rem; }
.tag bdi { font-weight: 400; }
.id { grid-area: id; color: var(--soft); font-size: 0.75rem; }
.figures { grid-area: figures; display: flex; gap: 0.75rem; }
.figures, time { white-space: nowrap; font-variant-numeric: tabular-nums; }
time { grid-area: time; }
.inside { display: grid; gap: 0.625rem; margin-bottom: 0.625rem; padding: 0.75rem; border-radius: 6px; background: var(--page); overflow: hidden; }
.inside dl { display: grid; grid-template-columns: max-content 1fr; gap: 0.125rem 1rem; font-size: 0.875rem; }
.routine { font-size: 0.875rem; }
.routine li > :first-child { margin-right: 0.25rem; }
.inside > * + dl { padding-top: 0.625rem; border-top: 1px solid var(--line); }

@media (max-width: 47.99rem) {
  .setup { flex-direction: column; gap: 0.25rem; }
  .totals { gap: 0.5rem; }
  .totals div { padding-block: 0.5rem; }
  .totals dd { font-size: 1.25rem; }
  .inside dl { column-gap: 0.625rem; }
  .routine li + li { margin-top: 0.375rem; }
}
@media (min-width: 48rem) {
  .totals { grid-template-columns: repeat(4, 1fr); }
  .columns { grid-template-columns: 1fr 1fr; align-items: stretch; }
  .turns summary { grid-template: "mark time tag what figures id" / 0.5rem auto 6.25rem 1fr auto auto; column-gap: 0.75rem; }
  .inside dl { grid-template-columns: max-content 1fr max-content 1fr; }
  .figures :last-child { min-width: 3.75rem; text-align: right; }
}
`;
