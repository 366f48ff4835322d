import fc from 'fast-check';
import yaml from 'js-yaml';
import { expect, test } from 'vitest';
import { readJson } from '../../src/input/parse/json-stream.ts';
import { parse } from '../../src/input/parse/parse.ts';
import type { Piece } from '../../src/input/parse/pieces.ts';
import { share } from '../../src/input/parse/share.ts';
import { TextWindow } from '../../src/input/parse/window.ts';
import { parseFully, parseYaml } from '../../src/input/parse/yaml.ts';
import { readYaml } from '../../src/input/parse/yaml-stream.ts';
import { InputError } from '../../src/model/errors.ts';
import { parseMilli } from '../../src/model/quantity.ts';
import { deployment, node } from '../support/objects.ts';
import { list, toYaml } from './support.ts';

const RUNS = { seed: 7, numRuns: Number(process.env.STOWAGE_FUZZ_RUNS ?? 400) };

// Strings made of what a splitter could mistake for structure.
const TOKENS = [
  'a',
  'b c',
  ' ',
  '\n',
  '\n  ',
  '"',
  "'",
  '\\',
  '}',
  ']',
  '[',
  ',',
  '- ',
  ': ',
  ':',
  ' #',
  '---',
  'é',
  '\t',
];
const token = fc.constantFrom(...TOKENS, '"items": [', 'items:\n- ', ' &a ', '*a', '|', '? ', '1', 'long '.repeat(20));
const string = fc.array(token, { maxLength: 5 }).map((parts) => parts.join(''));
const key = fc.oneof(fc.constantFrom('a', 'b', 'items', 'f:x', '.', 'a/b.c'), string);
const { tree } = fc.letrec((tie) => ({
  tree: fc.oneof(
    { maxDepth: 3 },
    fc.oneof(string, fc.integer(), fc.constantFrom(true, null)),
    fc.array(tie('tree'), { maxLength: 3 }),
    fc.dictionary(key, tie('tree'), { maxKeys: 3, noNullPrototype: true }),
  ),
}));
const items = fc.array(tree, { maxLength: 4 }).map((all) => all.map((spec, at) => ({ kind: `Mark${at}`, spec })));
const style = fc.record({
  indent: fc.constantFrom(2, 4),
  noArrayIndent: fc.boolean(),
  flowLevel: fc.constantFrom(-1, -1, -1, 3, 2),
  quotingType: fc.constantFrom('"' as const, "'" as const),
  noRefs: fc.constant(true),
});
const newline = fc.constantFrom('\n', '\r\n');
const chunk = fc.integer({ min: 1, max: 200 });

/** Up to three random insertions and deletions. */
const damage = fc
  .array(fc.tuple(fc.nat(), fc.nat(3), token), { maxLength: 3 })
  .map(
    (edits) => (text: string) =>
      edits.reduce(
        (now, [place, cut, put]) => now.slice(0, place % now.length) + put + now.slice((place % now.length) + cut),
        text,
      ),
  );

function split(read: typeof readJson, text: string, size: number) {
  const pieces: Piece[] = [];
  const window = new TextWindow('f');
  const reader = read(window, (piece) => pieces.push(piece));
  for (let at = 0; at < text.length; at += size) {
    window.text += text.slice(at, at + size);
    reader.next();
  }
  window.ended = true;
  expect(reader.next().done).toBe(true);
  return pieces;
}

/** The items come out equal, each with the line that opens it. */
function expectItems(pieces: Piece[], wanted: unknown[], text: string, linesToKind: number) {
  expect(pieces.map(({ value }) => value)).toEqual([...wanted, list([])]);
  const lineOf = (at: number) => text.slice(0, text.indexOf(`Mark${at}`)).split('\n').length - linesToKind;
  expect(pieces.slice(0, -1).map(({ line }) => line)).toEqual(wanted.map((_, at) => lineOf(at)));
}

function outcome(work: () => unknown) {
  try {
    return work();
  } catch (error) {
    if (error instanceof InputError) return 'refused';
    throw error;
  }
}

test('a JSON List is split into its items, whatever its layout and however it arrives', () => {
  fc.assert(
    fc.property(items, fc.constantFrom(0, 1, 4, '\t'), newline, chunk, (all, indent, end, size) => {
      const text = JSON.stringify(list(all), null, indent).replaceAll('\n', end);
      expectItems(split(readJson, text, size), all, text, indent ? 1 : 0);
    }),
    RUNS,
  );
});

test('a YAML List is split into its items, whatever its layout and however it arrives', () => {
  fc.assert(
    fc.property(items, style, newline, chunk, (all, options, end, size) => {
      const text = yaml.dump(list(all), options).replaceAll('\n', end);
      const whole = outcome(() => parseFully({ file: 'f', line: 1, text })) as any;
      // js-yaml's printer gets a few odd strings wrong.
      fc.pre(whole.items?.length === all.length);
      expectItems(split(readYaml, text, size), whole.items, text, 0);
    }),
    RUNS,
  );
});

test('the quick YAML reader agrees with the full parser, on sound and on damaged text', () => {
  fc.assert(
    fc.property(items, style, newline, damage, (all, options, end, damaged) => {
      const excerpt = { file: 'f', line: 1, text: damaged(yaml.dump(list(all), options)).replaceAll('\n', end) };
      expect(outcome(() => parseYaml(excerpt))).toEqual(outcome(() => parseFully(excerpt)));
    }),
    RUNS,
  );
});

test('the quick YAML reader agrees with the full parser on literal blocks and single quotes', () => {
  const line = fc.tuple(fc.nat(7), fc.constantFrom('', 'run &', '# no', '- a', 'b: c ', "'", '*x', '\t'));
  const head = fc.constantFrom('|', '|-', '|+', '|2', '>', '| # c', "'a: b'", "'it''s'", "''", "'open");
  const lead = fc.constantFrom('  k:', '  -', '  - k:', '  yes:', '  a:b:');
  fc.assert(
    fc.property(lead, head, fc.array(line, { maxLength: 4 }), fc.boolean(), (start, header, lines, last) => {
      const body = lines.map(([indent, words]) => `${' '.repeat(indent && indent + 2)}${words}\n`).join('');
      const excerpt = { file: 'f', line: 1, text: `spec:\n${start} ${header}\n${body}${last ? '' : 'kind: Pod\n'}` };
      expect(outcome(() => parseYaml(excerpt))).toEqual(outcome(() => parseFully(excerpt)));
    }),
    { ...RUNS, numRuns: 10 * RUNS.numRuns },
  );
});

test('the JSON splitter refuses all that JSON.parse refuses', () => {
  fc.assert(
    fc.property(items, damage, chunk, (all, damaged, size) => {
      const text = `{"items": [${damaged(JSON.stringify(all, null, 2).slice(1, -1) || ' ')}], "kind": "List"}`;
      const refused = outcome(
        () => split(readJson, text, size).find(({ value }: any) => value?.kind === 'List') ?? 'refused',
      );
      if (refused === 'refused') expect(() => JSON.parse(text)).toThrow(SyntaxError);
      else expect(JSON.parse(text).kind).toBe('List');
    }),
    RUNS,
  );
});

test('damaged manifests are read or refused, and never crash', () => {
  const objects = list([node('w1', { zone: 'a' }), deployment('web', 2, { tolerations: [{ operator: 'Exists' }] })]);
  fc.assert(
    fc.property(fc.constantFrom(toYaml(objects), JSON.stringify(objects, null, 2)), damage, (text, damaged) => {
      expect(outcome(() => parse(damaged(text)).documents.length <= 2)).toBeOneOf([true, 'refused']);
    }),
    RUNS,
  );
});

test('sharing never changes a value', () => {
  fc.assert(
    fc.property(tree, tree, tree, (a, b, common) => {
      const [next, previous] = [a, b].map((own) => structuredClone({ own, common }));
      const shared = share(next, previous);
      expect([shared, previous]).toEqual([a, b].map((own) => ({ own, common })));
      expect(shared.common).toBe(previous.common);
    }),
    RUNS,
  );
});

test('a quantity is its exact value in thousandths, rounded up', () => {
  const units = {
    n: [1n, 10n ** 9n],
    m: [1n, 1000n],
    '': [1n, 1n],
    k: [1000n, 1n],
    e2: [100n, 1n],
    Mi: [2n ** 20n, 1n],
  };
  fc.assert(
    fc.property(
      fc.nat(),
      fc.nat(9999),
      fc.constantFrom(...Object.entries(units)),
      (whole, part, [unit, [times, over]]) => {
        const exact = (BigInt(whole) * 10_000n + BigInt(part)) * times * 1000n;
        const scale = over * 10_000n;
        expect(parseMilli(`${whole}.${String(part).padStart(4, '0')}${unit}`)).toBe((exact + scale - 1n) / scale);
      },
    ),
    RUNS,
  );
});

test('any text is a quantity in range, or none', () => {
  fc.assert(
    fc.property(fc.string({ unit: fc.constantFrom(...'0199.+-eEmKi '.split('')), maxLength: 12 }), (text) => {
      expect(Math.abs(Number(parseMilli(text) ?? 0))).toBeLessThanOrEqual(2 ** 63 * 1000);
    }),
    RUNS,
  );
});
