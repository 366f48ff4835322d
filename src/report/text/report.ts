import type { Report } from '../../check/check.ts';
import type { Matrix, MatrixCell } from '../../check/matrix.ts';
import { refKey } from '../../model/document.ts';
import { checkText } from './check.ts';
import { table } from './table.ts';
import { textStyle } from './terminal.ts';
import type { TextStyle } from './terminal.ts';

function cellText({ verdict, rules: [rule, ...more] }: MatrixCell): string {
  if (!rule) return verdict;
  return `${verdict === 'error' ? 'ERROR' : 'warn'} ${rule}${more.length > 0 ? ` +${more.length}` : ''}`;
}

/** One table of workloads against shapes, if the report is of several. */
function matrixLines({ matrix }: Report & { matrix?: Matrix }, style: TextStyle): string[] {
  if (!matrix?.rows.length) return [];
  const rows = matrix.rows.map(({ object, cells }) => [refKey(object), ...cells.map(cellText)]);
  return ['', ...table(['WORKLOAD', ...matrix.topologies.map(({ name }) => name)], rows, style)];
}

export function reportText(report: Report, style: TextStyle = textStyle()): string {
  return checkText(report, style, matrixLines(report, style));
}
