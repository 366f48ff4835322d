import { shownLine } from '../../edit/splice-text.ts';
import type { Unfixed } from '../../fix/fix.ts';
import { groupBy } from '../../model/collections.ts';
import { refKey } from '../../model/document.ts';
import { count, listOf, safe } from '../../model/words.ts';
import type { FixPlan, PlannedFile, PlannedFix } from '../data/fix-plan.ts';
import { wrap } from './terminal.ts';
import type { TextStyle } from './terminal.ts';
import { gistOfGap } from './wording.ts';

const MOST_UNFIXED = 20;

/** All prose is written as comments, which both `git apply` and a shell ignore. */
function comment(text: string, style: TextStyle, indent = ''): string[] {
  return wrap(text, style, `# ${indent}`, `# ${indent}  `);
}

function headline({ summary: { mended, errors, warnings }, fixes, coverage }: FixPlan): string {
  const clean = errors + warnings === 0;
  const left = clean
    ? 'No errors or warnings are left'
    : `${count(errors, 'error')} and ${count(warnings, 'warning')} are left`;
  const proved = `${count(fixes.length, 'proved fix', 'proved fixes')} for ${count(mended, 'finding')}. ${left}.`;
  const verdict = fixes.length > 0 ? proved : clean ? 'Nothing to fix.' : `No edit is offered. ${left}.`;
  return coverage.complete ? verdict : `${verdict} Partial check: ${coverage.gaps.map(gistOfGap).join(' ')}`;
}

function fixLines({ mends, steps, tradeOffs, changes }: PlannedFix, style: TextStyle): string[] {
  const byObject = [...groupBy(mends, ({ object }) => refKey(object))];
  const title = byObject.map(([name, own]) => `${name}: ${own.map(({ rule }) => rule).join(', ')}`);
  return [
    '#',
    ...title.flatMap((each) => comment(each, style).map(style.colors.bold)),
    ...steps.flatMap((step) => comment(`${step}.`, style, '  ')),
    ...tradeOffs.flatMap((tradeOff) => comment(`Trade-off: ${tradeOff}`, style, '  ').map(style.colors.yellow)),
    ...changes.flatMap(({ object, revertedBy, command }) => {
      const warning = `Warning: ${refKey(object)} is managed by ${revertedBy}, which would revert this patch. Change it at its source.`;
      return [
        ...(revertedBy ? comment(warning, style, '  ').map(style.colors.yellow) : []),
        ...(command ? [command] : []),
      ];
    }),
  ];
}

function unfixedLines(
  { rule, severity, object, message, reason, remedy, tried, hardware }: Unfixed,
  style: TextStyle,
): string[] {
  const details = tried ? [message, reason, ...(hardware ? [] : [`By hand: ${remedy}`])] : [reason];
  return [
    '#',
    ...comment(`Not fixed: ${refKey(object)}: ${rule} (${severity})`, style).map(style.colors.bold),
    ...details.flatMap((each) => comment(each, style, '  ')),
  ];
}

function diffLines(diff: string, { colors }: TextStyle, toTerminal: boolean): string[] {
  const lines = diff.slice(0, -1).split('\n');
  if (!toTerminal) return lines;
  const paints: Record<string, (text: string) => string> = { '+': colors.green, '-': colors.red, '@': colors.cyan };
  return lines.map((line) => (paints[line.charAt(0)] ?? String)(shownLine(line)));
}

function fileLines({ path, diff, written, withheld }: PlannedFile, style: TextStyle, toTerminal: boolean): string[] {
  if (written) return [`# Wrote ${safe(path)}`];
  if (withheld) return [...comment(withheld, style), ...(diff ? diffLines(diff, style, toTerminal) : [])];
  if (diff === null) return comment(`${path} is UTF-16, which a diff cannot patch; --write edits it.`, style);
  return diffLines(diff, style, toTerminal);
}

/** A pipe gets the diff byte for byte, so that it applies. A terminal gets it with control characters shown. */
export function fixText(plan: FixPlan, style: TextStyle, toTerminal: boolean): string {
  const { fixes, unfixed, files } = plan;
  const shown = style.verbose ? unfixed : unfixed.slice(0, MOST_UNFIXED);
  const hidden = unfixed.slice(shown.length);
  const rules = listOf([...groupBy(hidden, ({ rule }) => rule)].map(([rule, own]) => `${own.length} ${rule}`));
  const lines = [
    ...comment(headline(plan), style).map(style.colors.bold),
    ...fixes.flatMap((each) => fixLines(each, style)),
    ...shown.flatMap((each) => unfixedLines(each, style)),
    ...(hidden.length > 0
      ? ['#', ...comment(`${hidden.length} more not fixed (${rules}); --verbose lists them.`, style)]
      : []),
    ...(files.length > 0 ? ['#'] : []),
    ...files.flatMap((file) => fileLines(file, style, toTerminal)),
  ];
  return `${lines.join('\n')}\n`;
}
