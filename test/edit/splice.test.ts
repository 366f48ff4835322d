import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Document, parse, visit } from 'yaml';
import { spliceEdits } from '../../src/edit/splice.ts';
import { commentsIn, yamlStyleOf } from '../../src/edit/splice-text.ts';
import { applyEdits } from '../../src/model/patch.ts';
import type { Edit } from '../../src/model/patch.ts';

const splice = (text: string, ...edits: Edit[]) => spliceEdits(text, edits, yamlStyleOf(text));
const pathOf = (path: string) => path.split('.').map((step) => (/^\d+$/.test(step) ? Number(step) : step));
const set = (path: string, value: unknown): Edit => ({ op: 'set', path: pathOf(path), value });
const append = (path: string, value: unknown): Edit => ({ op: 'append', path: pathOf(path), value });
const remove = (path: string): Edit => ({ op: 'remove', path: pathOf(path) });

test.each<[string, string, Edit[], string]>([
  [
    'keeps comments and odd numbers',
    'mode: 0644 # octal\na:   1  # why\n',
    [set('a', 2)],
    'mode: 0644 # octal\na:   2  # why\n',
  ],
  ['keeps quotes', `a: 'x'\nb: "y"\n`, [set('a', 'p'), set('b', 'q')], `a: 'p'\nb: "q"\n`],
  ['unquotes a number', 'a: "25%"\n', [set('a', 1)], 'a: 1\n'],
  ['quotes what Kubernetes would not read as text', 'a: x\n', [set('a', 'no'), set('b', '010')], 'a: "no"\nb: "010"\n'],
  ['renames in place', 'min: 1 # why\nz: 0\n', [remove('min'), set('max', 2)], 'max: 2 # why\nz: 0\n'],
  ['keeps the comments of what it removes', 'a:\n  # one\n  - x # two\nb: 1\n', [remove('a')], '# one\n# two\nb: 1\n'],
  ['follows the indentation', 'a:\n    b: 1\n', [set('a.c.d', 1)], 'a:\n    b: 1\n    c:\n        d: 1\n'],
  ['follows the dashes', 'a:\n- x\n', [append('b', 'w')], 'a:\n- x\nb:\n- w\n'],
  ['fills an empty list', 'a: [] # none\nb:\n', [append('a', 1), set('b.c', 2)], 'a:\n  - 1 # none\nb:\n  c: 2\n'],
  [
    'adds above the containers',
    'a: 1\n# main\ncontainers: []\n',
    [set('b', 2)],
    'a: 1\nb: 2\n# main\ncontainers: []\n',
  ],
  ['removes the first field of an item', '- a: 1\n  b: 2\n', [remove('0.a')], '- b: 2\n'],
  ['stays in flow style', 'a: { b: 1 }', [set('a.c', [{ d: 'e' }])], 'a: { b: 1, c: [{d: e}] }'],
  ['stays JSON', '{\n  "a": 1\n}', [set('b', { c: 1 })], '{\n  "a": 1,\n  "b": {\n    "c": 1\n  }\n}'],
  ['writes out an alias', 'a: &x [1]\nb: *x\n', [append('b', 2)], 'a: &x [1]\nb:\n  - 1\n  - 2\n'],
  ['overrides a merged field', 'a: &x {r: 1}\nb:\n  <<: *x\n', [set('b.r', 2)], 'a: &x {r: 1}\nb:\n  <<: *x\n  r: 2\n'],
  [
    'writes below the last merge key',
    'a: &x {r: 1}\nb:\n  containers: []\n  <<: *x\n',
    [set('b.r', 2)],
    'a: &x {r: 1}\nb:\n  containers: []\n  <<: *x\n  r: 2\n',
  ],
  [
    'extends what the second merge key gives',
    'b:\n  <<: {r: [1]}\n  <<: {r: [2]}\n',
    [append('b.r', 3)],
    'b:\n  <<: {r: [1]}\n  <<: {r: [2]}\n  r:\n    - 2\n    - 3\n',
  ],
  ['edits under an anchor that nothing uses', 'a: &x\n  r: 1\n', [set('a.r', 2)], 'a: &x\n  r: 2\n'],
])('%s', (_, before, edits, after) => {
  expect(splice(before, ...edits)).toBe(after);
});

test.each([set('a.r', 2), remove('a'), remove('b.r')])('refuses $op $path where an anchor shares it', (edit) => {
  expect(() => splice('a: &x\n  r: 1\nb:\n  <<: *x\n  s: 1\n', edit)).toThrow(/anchor/);
});

test('refuses to edit a field that a merge key below it overwrites', () => {
  expect(() => splice('a: &x {r: 1}\nb:\n  r: 0\n  <<: *x\n', set('b.r', 2))).toThrow(/anchor/);
});

const key = fc.constantFrom('a', 'b', 'c', 'containers', 'on', 'x/y.z', 'k: #');
const scalar = fc.oneof(
  fc.nat(9),
  fc.boolean(),
  fc.constantFrom('', 'text', 'yes', '1', '- x', 'a, b]', "it's", '# no', '*x', '\u001b[0m', 'two\nlines'),
);
const { map, value } = fc.letrec<{ map: object; value: unknown }>((tie) => ({
  map: fc.dictionary(key, tie('value'), { maxKeys: 4, noNullPrototype: true }),
  value: fc.oneof({ maxDepth: 3 }, scalar, tie('map'), fc.array(tie('value'), { maxLength: 3 })),
}));

function pathsIn(node: unknown, path: (string | number)[] = []): [(string | number)[], unknown][] {
  const entries = Array.isArray(node) ? [...node.entries()] : typeof node === 'object' ? Object.entries(node!) : [];
  return [[path, node], ...entries.flatMap(([step, child]) => pathsIn(child, [...path, step]))];
}

const STYLES = ['block', 'wide', 'flow', 'json', 'compact'] as const;

function write(root: object, style: (typeof STYLES)[number]): string {
  if (style === 'json' || style === 'compact') return `${JSON.stringify(root, undefined, style === 'json' ? 2 : 0)}\n`;
  const document = new Document(root, { version: '1.1', aliasDuplicateObjects: false });
  let comments = 0;
  visit(document, {
    Scalar: (place, node) => {
      if (style !== 'flow' && place !== 'key') node[++comments % 2 ? 'comment' : 'commentBefore'] = ` note ${comments}`;
    },
  });
  return document.toString(
    { flow: { collectionStyle: 'flow' as const, lineWidth: 40 }, wide: { indent: 4, indentSeq: false }, block: {} }[
      style
    ],
  );
}

/** The chosen operation, in the form that suits the chosen place in `root`. */
function editOf(root: object, { op, at, key, value }: { op: string; at: number; key: string; value: unknown }): Edit {
  const paths = pathsIn(root).slice(2);
  const [path, node] = paths[at % paths.length] ?? [[], {}];
  if (op === 'add' && Array.isArray(node)) return { op: 'append', path, value };
  if (typeof node === 'object' && (op === 'add' || path.length === 0))
    return { op: 'set', path: [...path, key], value };
  return op === 'remove' ? { op, path } : { op: 'set', path, value };
}

test('a splice means what the edits mean, and keeps comments and line ends', () => {
  const choice = fc.record({ op: fc.constantFrom('set', 'add', 'remove'), at: fc.nat(), key, value });
  fc.assert(
    fc.property(
      map,
      fc.constantFrom(...STYLES),
      fc.boolean(),
      fc.array(choice, { minLength: 1, maxLength: 3 }),
      (spec, style, crlf, choices) => {
        const root = { kind: 'Thing', spec };
        const edits: Edit[] = [];
        for (const each of choices) edits.push(editOf(applyEdits(root, edits), each));
        const before = write(root, style).replaceAll('\n', crlf ? '\r\n' : '\n');
        const after = splice(before, ...edits);
        const isJson = style === 'json' || style === 'compact';
        expect(isJson ? JSON.parse(after) : parse(after, { version: '1.1' })).toEqual(applyEdits(root, edits));
        expect(commentsIn(after).sort()).toEqual(commentsIn(before).sort());
        expect(after).not.toMatch(crlf ? /(?<!\r)\n/ : /\r/);
      },
    ),
    { seed: 9, numRuns: Number(process.env['STOWAGE_RUNS'] ?? 400) },
  );
});
