// A report as a comment on a pull request.
import type { KnownFinding } from '../../check/baseline.ts';
import type { Report } from '../../check/check.ts';
import type { Finding } from '../../check/findings.ts';
import { count, safe } from '../../model/words.ts';
import { verdict } from '../text/check.ts';
import { certaintyLabel, gistOfGap, objectName } from '../text/wording.ts';

const MOST_LISTED = 20;
/** With this, twenty findings stay well within the 65,536 characters of a GitHub comment. */
const LONGEST = 600;

/** Nothing in the input can become markup, a link or a mention. */
function literal(text: string): string {
  const short = text.length > LONGEST ? `${text.slice(0, LONGEST)}…` : text;
  return safe(short)
    .replace(/[\\`*_[\]<>&|~#!$]/g, '\\$&')
    .replace(/@|:(?=\/\/)|(?<=www)\./g, '$&&#8203;');
}

function listed<T>(title: string, items: readonly T[], line: (item: T) => string): string[] {
  const more = items.length > MOST_LISTED ? [`- and ${items.length - MOST_LISTED} more`] : [];
  return items.length > 0 ? ['', `#### ${title}`, '', ...items.slice(0, MOST_LISTED).map(line), ...more] : [];
}

function findingItem(finding: Finding): string {
  const { severity, rule, object, message, remedy, source } = finding;
  const label = certaintyLabel(finding);
  const place = source.line > 0 && !source.file.startsWith('<') ? ` (${literal(`${source.file}:${source.line}`)})` : '';
  return `- **${severity}** \`${rule}\` on **${literal(objectName(object))}**${place}${label ? `, ${label}` : ''}: ${literal(message)}\n  - Fix: ${literal(remedy)}`;
}

/** `resolved` are the findings of the baseline that are gone. */
export function toMarkdown(report: Report, resolved: readonly KnownFinding[] = []): string {
  const { findings, coverage, summary, baselined } = report;
  const isSerious = ({ severity }: KnownFinding): boolean => severity !== 'note';
  const rest = [
    ...(summary.notes > 0 ? [count(summary.notes, 'note')] : []),
    ...(baselined ? [count(baselined, 'known finding')] : []),
  ];
  const lines = [
    `### Stowage: ${literal(verdict(report))}`,
    ...listed(baselined === undefined ? 'Findings' : 'New', findings.filter(isSerious), findingItem),
    ...listed(
      'Resolved',
      resolved.filter(isSerious),
      ({ rule, object }) => `- ${literal(rule)} on ${literal(objectName(object))}`,
    ),
    ...listed('Missing from the input', coverage.gaps, (gap) => `- ${literal(gistOfGap(gap))}`),
    ...(rest.length > 0 ? ['', `Not listed: ${rest.join(' and ')}.`] : []),
  ];
  return `${lines.join('\n')}\n`;
}
