import type { Report } from '../../check/check.ts';
import { type Finding, findingKey } from '../../check/findings.ts';
import type { Fix } from '../../fix/fix.ts';
import { groupBy } from '../../model/collections.ts';
import { refKey } from '../../model/document.ts';
import { count, listOf } from '../../model/words.ts';
import { RULES } from '../../rules/index.ts';
import type { Severity } from '../../rules/shared/rule.ts';
import { certaintyLabel, describeAssumption, describeUndecided, objectName } from '../text/wording.ts';
import { type Content, markup, type Markup } from './markup.ts';
import { sign, type Tone } from './words.ts';

/** The edits that a second check has proved, by `findingKey`. */
export type ProvedFixes = ReadonlyMap<string, Fix>;

export const SEVERITY_TONES: Record<Severity, Tone> = { error: 'bad', warning: 'warn', note: 'info' };

const MOST = { perRule: 200, open: 20 };

function findingItem(finding: Finding, fix: Fix | undefined): Markup {
  const { object, message, remedy, nodes, source, assumptions = [] } = finding;
  const label = certaintyLabel(finding);
  const assumed = assumptions.map((each) => markup`<p><b>Assumed</b> ${describeAssumption(each)}.</p>`);
  const sentences = (parts: readonly string[]): string => parts.map((part) => `${part.replace(/\.$/, '')}.`).join(' ');
  const tradeOffs = fix && fix.tradeOffs.length > 0 && markup`<br><b>Trade-off</b> ${sentences(fix.tradeOffs)}`;
  const advice = fix
    ? markup`<p class="fix"><b>${fix.proved ? 'Proved fix' : 'Fix, not proved'}</b> ${sentences(fix.steps)} <code>stowage fix</code> gives the edit.${tradeOffs}</p>`
    : markup`<p class="fix"><b>Fix</b> ${remedy}</p>`;
  return markup`<li><h4>${objectName(object)}
    ${label && markup` <small>${label}</small>`}</h4><p>${message}</p>${assumed}${advice}
    <p class="key">${nodes.length > 1 && `Nodes: ${listOf(nodes, 5)} · `}${source.file}${source.line > 0 && `:${source.line}`}</p></li>`;
}

export function findingsSection({ findings, waived }: Report, fixes: ProvedFixes): Markup {
  const groups = [...groupBy(findings, ({ severity, rule }) => `${severity} ${rule}`).values()].map((group) => {
    const { severity, rule } = group[0]!;
    const items = group.slice(0, MOST.perRule).map((finding) => findingItem(finding, fixes.get(findingKey(finding))));
    const more =
      group.length > items.length && markup`<li>and ${group.length - items.length} more; -o json lists them</li>`;
    return markup`<details class="rule"${severity !== 'note' && group.length <= MOST.open && markup` open`}>
      <summary>${sign(SEVERITY_TONES[severity])}<b>${RULES.find(({ name }) => name === rule)?.summary}</b>
      <small><code>${rule}</code> · ${count(group.length, severity)}</small></summary><ul>${items}${more}</ul></details>`;
  });
  return markup`<section id="findings"><h2>Findings</h2>${groups.length > 0 ? groups : markup`<p>None.</p>`}
    ${caveats(
      'Waived',
      waived.map(({ rule, object, reason }) => `${rule} on ${refKey(object)}: ${reason}`),
    )}</section>`;
}

function caveats(title: string, lines: readonly string[], open = false): Content {
  if (lines.length === 0) return undefined;
  return markup`<details class="rule"${open && markup` open`}><summary><b>${title}</b><small>${lines.length}</small></summary>
    <ul>${lines.map((line) => markup`<li>${line}</li>`)}</ul></details>`;
}

export function limitsSection({ coverage, undecided, notModelled }: Report): Content {
  if (coverage.gaps.length + undecided.length + notModelled.length === 0) return undefined;
  const assumed = [...groupBy(notModelled, ({ reason }) => reason)].map(
    ([reason, all]) => `${listOf(all.map(({ object }) => refKey(object)))}: ${reason}`,
  );
  const open = undecided.map((each) => describeUndecided(each, 20));
  return markup`<section id="limits"><h2>What this report cannot see</h2>
    ${caveats('Missing from the input', coverage.gaps, true)}${caveats('Undecided, so a finding may be missing', open, true)}${caveats('Assumed or not modelled', assumed)}</section>`;
}
