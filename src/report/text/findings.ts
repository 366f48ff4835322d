import type { Finding } from '../../check/findings.ts';
import type { RequirementVerdict } from '../../check/requirements.ts';
import type { Waived } from '../../check/waivers.ts';
import { groupBy } from '../../model/collections.ts';
import type { NotModelled } from '../../model/document.ts';
import { count, listOf, safe } from '../../model/words.ts';
import { describeRelease, type KubernetesRelease } from '../../platforms/kubernetes-release.ts';
import type { Coverage } from '../../prepare/prepare.ts';
import { RULES } from '../../rules/index.ts';
import { moreLine, type TextStyle, wrap } from './terminal.ts';
import { certaintyLabel, describeAssumption, objectName } from './wording.ts';

const MOST_PER_RULE = 20;
const MOST_STEPS = 12;
const MOST_ASSUMPTIONS = 3;

/** The assumptions that a finding or a simulation rests on. */
export function assumptionLines(assumptions: readonly NotModelled[], style: TextStyle, indent = ''): string[] {
  const shown = style.verbose ? assumptions : assumptions.slice(0, MOST_ASSUMPTIONS);
  return [
    ...shown.flatMap((each) => wrap(describeAssumption(each), style, `${indent}Assumed: `)),
    ...moreLine(shown, assumptions).map((line) => indent + line),
  ];
}

/** What a whole group of findings has in common, and is given once. */
interface Shared {
  remedy: boolean;
  assumptions: boolean;
}

function findingLines(finding: Finding, shared: Shared, style: TextStyle): string[] {
  const { bold, dim } = style.colors;
  const { object, source, nodes, message, remedy, steps = [], assumptions = [] } = finding;
  const label = certaintyLabel(finding);

  const place = source.line > 0 ? `${source.file}:${source.line}` : source.file;
  const lines = [`  ${bold(safe(objectName(object)))}${label ? ` (${label})` : ''}`, ...wrap(message, style, '    ')];
  if (nodes.length > 1) lines.push(...wrap(listOf(nodes, style.verbose ? Infinity : 5), style, '    Nodes: '));
  if (!shared.assumptions) lines.push(...assumptionLines(assumptions, style, '    '));
  const own = steps.filter(({ pod }) => style.verbose || !pod || pod.startsWith(`${object.namespace}/${object.name}`));
  const shown = style.verbose
    ? own
    : own.filter(({ action }) => action !== 'gone' && action !== 'note').slice(-MOST_STEPS);
  lines.push(
    ...shown.flatMap((step, at) => wrap(step.message, style, at === 0 ? '    Run:   ' : '           ').map(dim)),
  );
  if (!shared.remedy) lines.push(...wrap(remedy, style, '    Fix:   '));
  return [...lines, dim(`    ${safe(place)}`)];
}

/** Lists the findings by rule, worst first. */
export function findingsLines(findings: readonly Finding[], style: TextStyle): string[] {
  const { bold, red, yellow, cyan } = style.colors;
  const isShown = ({ severity, important }: Finding): boolean =>
    style.verbose || severity !== 'note' || important === true;
  const shown = findings.filter(isShown);
  const lines = [...groupBy(shown, ({ severity, rule }) => `${severity} ${rule}`).values()].flatMap((group) => {
    const { severity, rule, remedy, assumptions = [] } = group[0]!;
    const paint = { error: red, warning: yellow, note: cyan }[severity];
    const share = (part: (finding: Finding) => unknown): boolean =>
      group.length > 1 && group.every((finding) => part(finding) === part(group[0]!));
    const shared = {
      remedy: share((each) => each.remedy),
      assumptions: share((each) => each.assumptions?.map(describeAssumption).join()),
    };
    const listed = style.verbose ? group : group.slice(0, MOST_PER_RULE);
    return [
      '',
      `${bold(paint(severity.toUpperCase()))} ${bold(rule)}: ${RULES.find(({ name }) => name === rule)?.summary ?? ''}`,
      ...listed.flatMap((finding) => findingLines(finding, shared, style)),
      ...moreLine(listed, group),
      ...(shared.assumptions ? assumptionLines(assumptions, style, '  ') : []),
      ...(shared.remedy ? wrap(remedy, style, '  Fix: ') : []),
    ];
  });
  const folded = findings.filter((finding) => !isShown(finding));
  if (folded.length === 0) return lines;
  const byRule = [...groupBy(folded, ({ rule }) => rule)].map(([rule, notes]) => `${notes.length} ${rule}`);
  return [
    ...lines,
    '',
    ...wrap(`${count(folded.length, 'note')} (${byRule.join(', ')}); --verbose lists them.`, style),
  ];
}

export function requirementLines(requirements: readonly RequirementVerdict[], style: TextStyle): string[] {
  const parts = (['violated', 'undecided', 'holds'] as const).flatMap((verdict) => {
    const names = requirements.filter((each) => each.verdict === verdict).map(({ name }) => name);
    const verb =
      verdict === 'holds' ? (names.length === 1 ? 'holds' : 'hold') : `${names.length === 1 ? 'is' : 'are'} ${verdict}`;
    return names.length > 0 ? `${listOf(names, style.verbose ? Infinity : 3)} ${verb}` : [];
  });
  return parts.length > 0 ? wrap(`${parts.join('; ')}.`, style, 'Requirements: ') : [];
}

export function waivedLines(waived: readonly Waived[], style: TextStyle): string[] {
  const listed = style.verbose ? waived : [];
  const lines = listed.flatMap(({ rule, object, reason }) =>
    wrap(`${rule} on ${objectName(object)}: ${reason}`, style, '  ', '    '),
  );
  return waived.length > 0 ? ['', `${count(waived.length, 'finding')} waived.`, ...lines] : [];
}

/** What the input lacks, and what was assumed. */
export function caveatLines({ gaps }: Coverage, notModelled: readonly NotModelled[], style: TextStyle): string[] {
  const lines =
    gaps.length > 0
      ? ['', style.colors.bold('Missing from the input'), ...gaps.flatMap((gap) => wrap(gap, style, '  '))]
      : [];
  if (notModelled.length === 0) return lines;
  const groups = [...groupBy(notModelled, ({ reason }) => reason)];
  const shown = style.verbose ? groups : groups.slice(0, 5);
  return [
    ...lines,
    '',
    style.colors.bold('Assumed or not modelled'),
    ...shown.flatMap(([reason, all]) =>
      wrap(
        `${listOf(
          all.map(({ object }) => objectName(object)),
          style.verbose ? Infinity : 1,
        )}: ${reason}`,
        style,
        '  ',
        '    ',
      ),
    ),
    ...moreLine(shown, groups),
  ];
}

export function releaseLines(release: KubernetesRelease | undefined, style: TextStyle): string[] {
  return release ? ['', ...wrap(describeRelease(release), style)] : [];
}
