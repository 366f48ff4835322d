const BASE = `
:root { color-scheme: light dark;
  --page: light-dark(#f5f6f8, #0f141b); --card: light-dark(#fff, #18202b); --well: light-dark(#e9edf2, #131a23);
  --line: light-dark(#d3d9e2, #303c4c); --ink: light-dark(#17212e, #e6ebf2); --soft: light-dark(#556274, #9eacbe);
  --accent: light-dark(#1f5fbf, #7db1ff); --level: light-dark(#a9c4ea, #33598c); --chip: light-dark(#e6eefa, #233550);
  --bad: light-dark(#b3261e, #ff9088); --warn: light-dark(#8a5a00, #f2c05c); --good: light-dark(#17703f, #6fd39a); }
:root[data-theme=light] { color-scheme: light } :root[data-theme=dark] { color-scheme: dark }
* { box-sizing: border-box; margin: 0 }
body { max-width: 1560px; margin: auto; padding: 24px 32px 48px; background: var(--page); color: var(--ink);
  font: 14px/1.45 system-ui, "Segoe UI", Roboto, "Helvetica Neue", Arial, sans-serif; overflow-wrap: anywhere }
button { font: inherit; color: inherit; background: none; border: 0; padding: 0; text-align: left; cursor: pointer }
:focus-visible { outline: 3px solid var(--accent); outline-offset: 2px }
a { color: inherit } ul { list-style: none; padding: 0 } summary { cursor: pointer }
small, .key { color: var(--soft); font-size: 12px; font-weight: 400 }
h1 { font-size: 26px; line-height: 1.2; letter-spacing: -.01em } h2 { font-size: 18px; margin: 32px 0 10px }
.bad { --tone: var(--bad) } .warn { --tone: var(--warn) } .good { --tone: var(--good) } .info { --tone: var(--accent) }
.sign { color: var(--tone); font-weight: 700; margin-right: .4em }
header { display: flex; flex-wrap: wrap; gap: 12px 24px; align-items: center; margin-bottom: 18px }
header > div { flex: 1 1 420px } header p { color: var(--soft); margin-top: 2px }
.brand { font-size: 11px; font-weight: 700; letter-spacing: .14em; text-transform: uppercase; color: var(--accent) }
nav { display: flex; flex-wrap: wrap; gap: 8px }
nav > *, .tabs button { padding: 5px 12px; border: 1px solid var(--line); border-radius: 99px; background: var(--card);
  text-decoration: none; white-space: nowrap }
.stage { display: grid; grid-template-columns: minmax(0, 1fr) 350px; gap: 18px; align-items: start }
@media (max-width: 900px) { body { padding: 16px } .stage { grid-template-columns: minmax(0, 1fr) } }
@media print { #theme, .tabs, .all { display: none } body { print-color-adjust: exact } .zone { break-inside: avoid } }
`;

const MAP = `
.zones { display: flex; flex-wrap: wrap; gap: 12px } .map > .key, .unplaced { margin-top: 10px }
.zone { flex: 1 1 230px; min-width: 0; padding: 10px; border: 1px solid var(--line); border-radius: 14px; background: var(--well) }
.head { display: flex; flex-wrap: wrap; gap: 0 10px; align-items: baseline; width: 100%; padding: 0 4px 8px; border-radius: 6px }
.head b::first-letter { text-transform: uppercase } .head > span { font-size: 12px; color: var(--soft) } .head > span:nth-of-type(2) { margin-left: auto }
button.head:hover b { text-decoration: underline }
.nodes { display: grid; grid-template-columns: repeat(auto-fit, minmax(min(190px, 100%), 1fr)); gap: 10px }
.node { position: relative; display: flex; flex-direction: column; align-items: stretch; gap: 5px; padding: 10px 12px;
  border: 1px solid var(--line); border-radius: 10px; background: var(--card) }
.node:hover { border-color: var(--accent) } .name { font-weight: 700; font-size: 15px }
.tags { display: flex; flex-wrap: wrap; gap: 4px; font-size: 11px; margin-bottom: 3px }
.tags > * { padding: 0 7px; border-radius: 99px; border: 1px solid var(--line) }
.role { background: var(--ink); color: var(--card); border-color: var(--ink); font-weight: 600 }
.state { color: var(--accent); border-color: currentColor; font-weight: 600 } .taint { color: var(--soft); border-style: dashed }
.gauge { display: grid; grid-template-columns: 48px 1fr 34px; gap: 6px; align-items: center; font-size: 11px; color: var(--soft) }
.gauge svg { width: 100%; height: 7px; border-radius: 4px; background: var(--well); fill: var(--accent) }
.gauge b { text-align: right; color: var(--ink); white-space: nowrap }
.pods, .fixed { display: flex; flex-wrap: wrap; gap: 3px; align-items: center; margin-top: 4px }
.arrivals, .arrivals > span { display: contents }
.map i { font-style: normal; font-size: 11px; padding: 0 5px; border: 1px solid transparent; border-radius: 4px; background: var(--chip) }
.map .dot { width: 14px; height: 14px; padding: 0; font-size: 9px; line-height: 12px; text-align: center; background: var(--level) }
.fixed i { color: var(--soft); background: var(--well) } .fixed .dot { width: 7px; height: 7px; border-radius: 2px; background: var(--line) }
.fixed span { flex-basis: 100%; font-size: 11px; color: var(--soft) }
.map .arrivals i { border: 1px dashed var(--good); color: var(--good); background: none; font-weight: 600 }
.map i[data-mark] { background: var(--card); border-color: currentColor; color: var(--bad) }
.map i[data-mark=moved] { color: var(--soft); border-color: var(--line) } .map i[data-mark=waits] { color: var(--warn) }
.arrivals i::before { content: "+" } i[data-mark=moved]::before { content: "→" } i[data-mark=waits]::before { content: "▲" }
i[data-mark=down]::before { content: "✕" } i[data-mark=blocked]::before { content: "■" } i:not(.dot)::before { margin-right: 3px }
.outlook { display: flex; gap: 14px; margin-top: auto; padding-top: 5px; font-size: 12px; color: var(--soft) }
.badge { position: absolute; top: -9px; right: 10px; padding: 0 8px; border-radius: 99px; background: var(--good); color: var(--card);
  font-size: 11px; font-weight: 700; letter-spacing: .04em; text-transform: uppercase; white-space: nowrap }
.badge:empty { display: none }
.node[data-mark=lost], .zone[data-mark=lost] { --tone: var(--bad) } .node[data-mark=draining] { --tone: var(--accent) }
.node[data-mark=lost], .node[data-mark=draining], .zone[data-mark=lost] { border-color: var(--tone); box-shadow: 0 0 0 1px var(--tone);
  background-image: repeating-linear-gradient(135deg, color-mix(in srgb, var(--tone) 12%, transparent) 0 2px, transparent 2px 9px) }
[data-mark=lost] > .badge, [data-mark=draining] > .badge { background: var(--tone) }
.zone[data-mark=lost] .head b::after { content: " is lost"; color: var(--bad) }
.zone[data-mark=lost] .head > span:nth-of-type(2) { display: none }
.pool + .pool { margin-top: 10px } .pool .tags { margin-bottom: 6px }
.tiles .nodes { grid-template-columns: repeat(auto-fill, 24px); gap: 3px }
.tiles .node { display: grid; place-items: center; height: 24px; padding: 0; border-radius: 4px; overflow: hidden }
.tiles .node svg { position: absolute; inset: 0; width: 100%; height: 100%; fill: var(--level); opacity: .7 }
.tiles .node .sign { position: relative; margin: 0; font-size: 12px; line-height: 1 }
.tiles .badge { inset: 0; padding: 0; border-radius: 0; font-size: 10px; line-height: 22px; text-align: center; letter-spacing: 0 }
.tiles [data-mark^="+"] > .badge { color: var(--good); background: color-mix(in srgb, var(--good) 14%, var(--card)); font-size: 9px }
.tiles [data-mark=lost] > .badge, .tiles [data-mark=draining] > .badge { font-size: 0 }
.tiles [data-mark=lost] > .badge::after { content: "✕"; font-size: 13px; vertical-align: top }
.tiles [data-mark=draining] > .badge::after { content: "↓"; font-size: 13px; vertical-align: top }
.tiles .zone[data-mark=lost] .node { opacity: .45 }
`;

const PANEL = `
aside { position: sticky; top: 12px; max-height: max(420px, 100vh - 140px); overflow: auto; padding: 16px; border: 1px solid var(--line);
  border-radius: 14px; background: var(--card) }
aside h3 { font-size: 17px; margin-bottom: 8px } aside h4 { margin: 14px 0 4px } aside > .key { margin-top: 14px }
.tabs { display: flex; gap: 6px; margin-bottom: 12px } .tabs :last-child { margin-left: auto; color: var(--soft) }
.tabs [aria-pressed=true] { background: var(--ink); border-color: var(--ink); color: var(--card); font-weight: 600 }
.verdict { padding: 8px 12px; border-radius: 8px; font-size: 15px; font-weight: 700; color: var(--tone);
  background: color-mix(in srgb, var(--tone) 11%, transparent) }
.quorum { margin-top: 10px; font-size: 13px }
.figures { display: flex; gap: 22px; margin: 10px 0; color: var(--soft); font-size: 12px }
.figures b { display: block; font-size: 24px; line-height: 1.2; color: var(--ink) }
.score { display: flex; padding: 7px 0; border-top: 1px solid var(--line) } .score b { margin-left: auto }
.harm { display: flex; width: 100%; padding: 5px 6px; border-radius: 6px; font-size: 13px } .harm b { display: block }
.harm:hover { background: var(--well) }
aside details { border-top: 1px solid var(--line) } aside summary { padding: 7px 0; font-weight: 600 }
aside li { padding: 0 0 7px 16px; font-size: 13px } aside li p { color: var(--soft); font-size: 12px }
`;

const LISTS = `
.legend { display: flex; flex-wrap: wrap; gap: 2px 18px; margin-bottom: 10px; font-size: 12px; color: var(--soft) }
.scroll { overflow-x: auto; border: 1px solid var(--line); border-radius: 14px; background: var(--card) }
table { width: 100%; border-collapse: collapse; overflow-wrap: normal }
th { font-weight: 600; font-size: 12px; padding: 6px } thead th { color: var(--soft) }
tbody th, th[rowspan] { text-align: left; padding: 5px 14px; font-size: 13px; vertical-align: bottom }
th[rowspan] { width: 34% } th.label { font-weight: 400; font-size: 11px } .edge { border-left: 1px solid var(--line) }
tbody tr { border-top: 1px solid var(--line) } tbody tr:hover { background: var(--well) } td { text-align: center; padding: 2px }
td button { width: 26px; height: 24px; border-radius: 6px; text-align: center; font-weight: 700; color: var(--tone) }
td button:not(.good) { background: color-mix(in srgb, var(--tone) 14%, transparent) }
#workloads:not(:has(:checked)) .more { display: none } .all { display: inline-block; margin-top: 8px; cursor: pointer }
.rule { margin-bottom: 8px; border: 1px solid var(--line); border-radius: 12px; background: var(--card) }
.rule summary { padding: 10px 16px } .rule summary small { margin-left: 10px }
.rule li { padding: 10px 16px; border-top: 1px solid var(--line) } .rule li p { max-width: 120ch }
.fix { margin: 5px 0; padding-left: 10px; border-left: 3px solid var(--good) } .fix b { margin-right: 4px }
`;

export const STYLE = BASE + MAP + PANEL + LISTS;
