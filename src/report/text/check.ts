import { isComplete, type Report } from '../../check/check.ts';
import { count, safe } from '../../model/words.ts';
import { LIMITS } from '../../verify/limits.ts';
import { TOO_MANY_PLACEMENTS, TOO_MANY_RUNS } from '../../verify/undecided.ts';
import { caveatLines, findingsLines, releaseLines, requirementLines, waivedLines } from './findings.ts';
import { joinLines, moreLine, type TextStyle, wrap } from './terminal.ts';
import { describeUndecided, gistOfGap } from './wording.ts';

const MOST_UNDECIDED = 5;
const MORE_EFFORT = `With --effort N, up to ${LIMITS.effort}, the search goes N times further and may settle some of these.`;

/** The report's first line. A partial or undecided result never gets a plain all-clear. */
export function verdict({ summary, coverage, undecided, baselined, presetOnly }: Report): string {
  const { errors, warnings, nodes, workloads, pods } = summary;
  const age = baselined === undefined ? '' : 'new ';
  const found =
    errors + warnings === 0
      ? `No ${age}errors or warnings`
      : `${count(errors, `${age}error`)} and ${count(warnings, `${age}warning`)}`;
  const open = undecided.length > 0 ? ` ${count(undecided.length, 'question')} undecided.` : '';
  const result = `${found} in ${count(nodes, 'node')}, ${count(workloads, 'workload')} and ${count(pods, 'pod')}.${open}${presetOnly ? ' Only the preset was checked.' : ''}`;
  const [gap] = coverage.gaps;
  if (gap === undefined) return result;
  const others = coverage.gaps.length > 1 ? ` The input has ${count(coverage.gaps.length - 1, 'more gap')}.` : '';
  return `${result} Partial check: ${gistOfGap(gap)}${others}`;
}

function undecidedLines({ undecided }: Report, style: TextStyle): string[] {
  if (undecided.length === 0) return [];
  const shown = style.verbose ? undecided : undecided.slice(0, MOST_UNDECIDED);
  return [
    '',
    style.colors.bold('Undecided, so a finding may be missing'),
    ...shown.flatMap((each) => wrap(describeUndecided(each, style.verbose ? Infinity : 2), style, '  ', '    ')),
    ...moreLine(shown, undecided),
    ...(undecided.some(({ reason }) => reason === TOO_MANY_RUNS || reason === TOO_MANY_PLACEMENTS)
      ? [`  ${MORE_EFFORT}`]
      : []),
  ];
}

/** `table` is printed between the verdict and the findings. */
export function checkText(report: Report, style: TextStyle, table: readonly string[] = []): string {
  const { bold, red, yellow, green } = style.colors;
  const { summary, coverage, waived } = report;
  const paint = summary.errors > 0 ? red : summary.warnings > 0 || !isComplete(report) ? yellow : green;

  return joinLines([
    bold(paint(safe(verdict(report)))),
    ...requirementLines(report.requirements, style),
    ...table,
    ...findingsLines(report.findings, style),
    ...waivedLines(waived, style),
    ...undecidedLines(report, style),
    ...caveatLines(coverage, report.notModelled, style),
    ...releaseLines(report.kubernetes, style),
  ]);
}
