import type { Report } from '../../check/check.ts';
import { refKey } from '../../model/document.ts';
import { count, safe } from '../../model/words.ts';
import { caveatLines, findingsLines } from './findings.ts';
import { joinLines, wrap } from './terminal.ts';
import type { TextStyle } from './terminal.ts';
import { gistOfGap } from './wording.ts';

/** The report's first line. A partial input never gets a plain all-clear. */
export function verdict({ summary, coverage, baselined, presetOnly }: Report): string {
  const { errors, warnings, nodes, workloads, pods } = summary;
  const age = baselined === undefined ? '' : 'new ';
  const found =
    errors + warnings === 0
      ? `No ${age}errors or warnings`
      : `${count(errors, `${age}error`)} and ${count(warnings, `${age}warning`)}`;
  const result = `${found} in ${count(nodes, 'node')}, ${count(workloads, 'workload')} and ${count(pods, 'pod')}.${presetOnly ? ' Only the preset was checked.' : ''}`;
  const [gap] = coverage.gaps;
  if (gap === undefined) return result;
  const others = coverage.gaps.length > 1 ? ` (and ${count(coverage.gaps.length - 1, 'more gap')})` : '';
  return `${result} Partial check${others}: ${gistOfGap(gap)}`;
}

/** `table` is printed between the verdict and the findings. */
export function checkText(report: Report, style: TextStyle, table: readonly string[] = []): string {
  const { bold, red, yellow, green } = style.colors;
  const { summary, coverage, waived } = report;
  const paint = summary.errors > 0 ? red : summary.warnings > 0 || !coverage.complete ? yellow : green;
  const waivers = style.verbose
    ? waived.flatMap(({ rule, object, reason }) => wrap(`${rule} on ${refKey(object)}: ${reason}`, style, '  ', '    '))
    : [];
  return joinLines([
    bold(paint(safe(verdict(report)))),
    ...table,
    ...findingsLines(report.findings, style),
    ...(waived.length > 0 ? ['', `${count(waived.length, 'finding')} waived.`, ...waivers] : []),
    ...caveatLines(coverage, report.notModelled, style),
  ]);
}
