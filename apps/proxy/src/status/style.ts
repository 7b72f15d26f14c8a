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
pre { margin: 0.375rem 0 1rem; padding: 0.75rem; border-radius: 6px; background: var(--page); white-space: pre-wrap; user-select: all; }
li { list-style: none; }
header { display: flex; flex-wrap: wrap; align-items: baseline; gap: 0.25rem 1rem; }
label { color: var(--soft); font-size: 0.875rem; cursor: pointer; }
input { margin-right: 0.375rem; vertical-align: -2px; }
main, .columns { display: grid; gap: 1rem; align-items: start; }
main { margin-top: 1rem; }
section, .totals div { padding: 1rem; border: 1px solid var(--line); border-radius: 10px; background: var(--card); }
.note, dt, time, summary, .axis { color: var(--soft); font-size: 0.875rem; }
.row, .axis { display: flex; justify-content: space-between; align-items: baseline; gap: 1rem; }
.row > :last-child { flex: none; }

#state::before, .key::before {
  content: ""; display: inline-block; width: 0.6rem; height: 0.6rem; margin-right: 0.4rem;
  border-radius: 50%; background: currentColor;
}
#state, #offline { font-weight: 600; color: var(--soft); }
#state.flowing, .fixed { color: var(--good); }
#state.draining, .reported { color: var(--warn); }
#offline, .skipped, .errors { color: var(--bad); }
#offline:not([hidden]) + #state { display: none; }

.totals { display: grid; grid-template-columns: 1fr 1fr; gap: 1rem; }
.totals div { padding-block: 0.75rem; }
dd { font-size: 1.625rem; font-weight: 600; line-height: 1.25; }

svg { display: block; overflow: visible; fill: var(--plot); }
.plot { width: calc(100% - 3.5rem); height: 9rem; margin: 1.25rem 0.5rem 0.625rem 3rem; }
.plot text { fill: var(--soft); font-size: 0.75rem; text-anchor: end; }
.plot .grid { stroke: var(--line); }
.plot polygon { opacity: 0.1; }
.plot polyline { fill: none; stroke: var(--plot); stroke-width: 2; stroke-linejoin: round; vector-effect: non-scaling-stroke; }
.break { fill: var(--card); stroke: var(--bad); stroke-width: 2; }
.break line { stroke-width: 1; stroke-dasharray: 3 3; }
.axis { margin: 0 0.5rem 0.375rem 3rem; }
.key { display: inline-block; margin-left: 1rem; color: var(--bad); }
.key::before { box-sizing: border-box; border: 2px solid; background: none; }
summary { width: fit-content; margin-top: 0.25rem; cursor: pointer; }
table { width: 100%; margin-top: 0.5rem; border-collapse: collapse; font-size: 0.875rem; font-variant-numeric: tabular-nums; }
th, td { padding: 0.25rem 0; border-bottom: 1px solid var(--line); text-align: right; }
th:first-child { text-align: left; }
tbody th { font-weight: 400; }

.rules li + li { margin-top: 0.875rem; }
.rules svg { width: 100%; height: 5px; margin: 0.125rem 0 0.25rem; }
.findings li { overflow: hidden; }
.findings li + li { margin-top: 0.625rem; padding-top: 0.625rem; border-top: 1px solid var(--line); }
.tag { margin-right: 0.25rem; padding: 0.1rem 0.5rem; border-radius: 1rem; background: color-mix(in srgb, currentColor 11%, transparent); font-size: 0.75rem; font-weight: 600; }

@media (min-width: 48rem) {
  .totals { grid-template-columns: repeat(4, 1fr); }
  .columns { grid-template-columns: 1fr 2fr; }
}
`;
