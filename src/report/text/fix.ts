import { shownLine } from '../../edit/splice-text.ts';
import type { Unfixed } from '../../fix/fix.ts';
import { groupBy } from '../../model/collections.ts';
import { refKey } from '../../model/document.ts';
import { count, listOf, safe } from '../../model/words.ts';
import type { FixPlan, PlannedFile, PlannedFix } from '../data/fix-plan.ts';
import { type TextStyle, wrap } from './terminal.ts';
import { describeAssumption, describeUndecided, gistOfGap, objectName } from './wording.ts';

const MOST_UNFIXED = 20;
const MOST_UNDECIDED = 3;

/** All prose is written as comments, which both `git apply` and a shell ignore. */
function comment(text: string, style: TextStyle, indent = ''): string[] {
  return wrap(text, style, `# ${indent}`, `# ${indent}  `);
}

function countFixes(fixes: readonly PlannedFix[]): string {
  const proved = fixes.filter((each) => each.proved).length;
  const others = fixes.length - proved;
  return [
    ...(proved > 0 ? [count(proved, 'proved fix', 'proved fixes')] : []),
    ...(others > 0 ? [count(others, 'fix that is not proved', 'fixes that are not proved')] : []),
  ].join(' and ');
}

function headline({ summary: { mended, errors, warnings }, fixes, undecided, coverage }: FixPlan): string {
  const clean = errors + warnings === 0;
  const left = clean
    ? 'No errors or warnings are left'
    : `${count(errors, 'error')} and ${count(warnings, 'warning')} are left`;
  const offered = `${countFixes(fixes)} for ${count(mended, 'finding')}. ${left}.`;
  const verdict = fixes.length > 0 ? offered : clean ? 'Nothing to fix.' : `No edit is offered. ${left}.`;
  const open = undecided.length > 0 ? ` ${count(undecided.length, 'question is', 'questions are')} undecided.` : '';
  const gaps = coverage.complete ? '' : ` Partial check: ${coverage.gaps.map(gistOfGap).join(' ')}`;
  return verdict + open + gaps;
}

/** The objects that the fix edits, unless its title names them all, and what keeps it from being proved. */
function remarksOn({ mends, changes, assumptions = [], undecided = [] }: PlannedFix): string[] {
  const named = new Set(mends.map(({ object }) => refKey(object)));
  const edited = changes.map(({ object }) => refKey(object));
  return [
    ...(edited.every((name) => named.has(name)) ? [] : [`Edits: ${listOf(edited, Infinity)}.`]),
    ...assumptions.map((each) => `Not proved. Assumed: ${describeAssumption(each)}.`),
    ...undecided.slice(0, MOST_UNDECIDED).map((each) => `Not proved. Undecided: ${describeUndecided(each, 3)}`),
  ];
}

function fixLines(planned: PlannedFix, style: TextStyle): string[] {
  const { mends, steps, tradeOffs, changes, followUp } = planned;
  const byObject = [...groupBy(mends, ({ object }) => refKey(object))];
  const title = byObject.map(([name, own]) => `${name}: ${own.map(({ rule }) => rule).join(', ')}`);
  return [
    '#',
    ...title.flatMap((each) => comment(each, style).map(style.colors.bold)),
    ...steps.flatMap((step) => comment(`${step}.`, style, '  ')),
    ...remarksOn(planned).flatMap((remark) => comment(remark, style, '  ')),
    ...tradeOffs.flatMap((tradeOff) => comment(`Trade-off: ${tradeOff}`, style, '  ').map(style.colors.yellow)),
    ...(planned.postRenderPatch
      ? [
          ...comment(
            'No key of its values or kustomization gives this edit. A post-renderer can make it, with Kustomize:',
            style,
            '  ',
          ),
          ...planned.postRenderPatch
            .trimEnd()
            .split('\n')
            .map((line) => `#     ${safe(line)}`),
        ]
      : []),
    ...changes.flatMap(({ object, revertedBy, command }) => {
      const warning = `Warning: ${refKey(object)} is managed by ${revertedBy}, which would revert this patch. Change it at its source.`;
      return [
        ...(revertedBy ? comment(warning, style, '  ').map(style.colors.yellow) : []),
        ...(command ? [command] : []),
      ];
    }),
    ...(followUp ? [...comment(followUp.message, style, '  '), ...followUp.commands] : []),
  ];
}

function unfixedLines(
  { rule, severity, object, message, reason, remedy, tried, hardware }: Unfixed,
  style: TextStyle,
): string[] {
  const details = tried ? [message, reason, ...(hardware ? [] : [`By hand: ${remedy}`])] : [reason];
  return [
    '#',
    ...comment(`Not fixed: ${objectName(object)}: ${rule} (${severity})`, style).map(style.colors.bold),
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
