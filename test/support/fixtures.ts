import { readFileSync } from 'node:fs';
import { fix } from '../../src/fix/fix.ts';
import { check, parse } from '../../src/index.ts';
import type { Input, Report } from '../../src/index.ts';
import { applyPatches } from '../../src/model/patch.ts';

/** Each argument is one path: a file under test/fixtures, or a list of objects. */
export function fixture(...paths: (string | any[])[]): Input {
  return parse(
    paths.map((path, at) =>
      typeof path === 'string'
        ? { file: path, text: readFileSync(`test/fixtures/${path}`, 'utf8') }
        : { file: `path-${at}.json`, text: JSON.stringify({ apiVersion: 'v1', kind: 'List', items: path.flat(3) }) },
    ),
  );
}

export const serious = ({ findings }: Pick<Report, 'findings'>) =>
  findings.filter(({ severity }) => severity !== 'note');

/** The errors and warnings, each as `severity rule name`. */
export const alarms = (input: Input, options = {}) =>
  serious(check(input, options)).map(({ severity, rule, object }) => `${severity} ${rule} ${object.name}`);

/** The input with every fix made. */
export function fixed(input: Input): Input {
  const changes = fix(input).fixes.flatMap((each) => each.changes);
  return { ...input, documents: applyPatches(input.documents, changes) };
}
