import stringWidth from 'string-width';
import { safe } from '../../model/words.ts';
import type { TextStyle } from './terminal.ts';

/** Left-aligned columns under a bold header. */
export function table(
  header: readonly string[],
  rows: readonly (readonly string[])[],
  { colors }: TextStyle,
  indent = '',
): string[] {
  const cells = [header, ...rows].map((row) => row.map(safe));
  const widths = header.map((_, column) =>
    cells.reduce((widest, row) => Math.max(widest, stringWidth(row[column] ?? '')), 0),
  );
  return cells.map((row, at) => {
    const line = row
      .map((cell, column) => cell + ' '.repeat(widths[column]! - stringWidth(cell)))
      .join('  ')
      .trimEnd();
    return indent + (at === 0 ? colors.bold(line) : line);
  });
}
