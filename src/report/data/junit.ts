import type { Report } from '../../check/check.ts';
import type { Finding } from '../../check/findings.ts';
import { groupBy } from '../../model/collections.ts';
import { safe } from '../../model/words.ts';
import { RULES } from '../../rules/index.ts';
import { describeUndecided, objectName } from '../text/wording.ts';

function xml(text: string): string {
  return safe(text)
    .replace(/[\uFFFE\uFFFF]|\p{Surrogate}/gu, '\uFFFD')
    .replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);
}

function testCase(classname: string, name: string, body = '', more = ''): string {
  return `    <testcase classname="${xml(classname)}" name="${xml(name)}"${more}>${body}</testcase>`;
}

/** A test for each finding, and one that passes for each rule with none. What is missing or undecided is a skipped test. */
export function toJunit(
  { findings, coverage, undecided }: Report,
  fails: (finding: Finding) => boolean = ({ severity }) => severity === 'error',
): string {
  const byRule = groupBy(findings, ({ rule }) => rule);
  const caseOf = (finding: Finding): string => {
    const { rule, severity, object, message, remedy, source } = finding;
    const text = xml(`${severity}: ${message} Fix: ${remedy}`);
    const body = fails(finding)
      ? `<failure type="${severity}" message="${xml(message)}">${text}</failure>`
      : `<system-out>${text}</system-out>`;
    return testCase(rule, objectName(object), body, ` file="${xml(source.file)}" line="${source.line}"`);
  };
  const open = [...coverage.gaps, ...undecided.map((each) => describeUndecided(each, 3))];
  const cases = [
    ...RULES.flatMap(({ name }) => byRule.get(name)?.map(caseOf) ?? testCase(name, 'no finding')),
    ...open.map((text, at) => testCase('not-judged', `question ${at + 1}`, `<skipped message="${xml(text)}"/>`)),
  ];
  const counts = `name="stowage" tests="${cases.length}" failures="${findings.filter(fails).length}" errors="0"`;
  const lines = [
    '<?xml version="1.0" encoding="UTF-8"?>',
    `<testsuites ${counts}>`,
    `  <testsuite ${counts} skipped="${open.length}">`,
    ...cases,
    '  </testsuite>',
    '</testsuites>',
  ];
  return `${lines.join('\n')}\n`;
}
