import { runInNewContext } from 'node:vm';
import { Ajv } from 'ajv';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { FieldError } from '../../src/model/decode.ts';
import { OWN_KINDS } from '../../src/platforms/kinds.ts';

/** Evaluates the few CEL forms that the kinds use. Any other form throws. */
function celHolds(rule: string, self: unknown) {
  const script = rule
    .replace(/has\(([\w.]+)\)/g, '($1 !== undefined)')
    .replace(/size\(([\w.]+)\)/g, '$1.length')
    .replace(/([\w.]+) in (\[.*?\])/g, '$2.includes($1)');
  return runInNewContext(script, { self });
}

const ajv = new Ajv({ strict: false, validateFormats: false }).addKeyword({
  keyword: 'x-kubernetes-validations',
  type: 'object',
  validate: (rules: { rule: string }[], self: unknown) => rules.every(({ rule }) => celHolds(rule, self)),
});

const STRINGS = [
  'a',
  'b',
  'c',
  'a-1',
  '',
  'A*',
  '8Gi',
  '500m',
  '-1',
  '2',
  'PerNode',
  'Topology',
  'x'.repeat(64),
  'spec.a',
  '50%',
  '10m',
];
const NUMBERS = [-1, 0, 1, 2, 1.5, 20_000, 20_001, 2 ** 31 - 1, 2 ** 31];
const ANYTHING = fc.constantFrom<unknown>(...STRINGS, ...NUMBERS, true, false, [], ['a'], [1], {}, { a: 1 });

function mostly(usual: fc.Arbitrary<unknown>, rare: fc.Arbitrary<unknown>) {
  return fc.oneof({ weight: 30, arbitrary: usual }, { weight: 1, arbitrary: rare });
}

function objects({ properties, required = [], additionalProperties }: any): fc.Arbitrary<unknown> {
  if (!properties) return fc.dictionary(fc.constantFrom('a', 'b'), values(additionalProperties));
  const model = Object.fromEntries(Object.entries(properties).map(([name, each]) => [name, values(each)]));
  const whole = fc.record(model, { requiredKeys: required });
  const withUnknownField = whole.map((value) => ({ ...value, surplus: 1 }));
  return mostly(whole, fc.oneof(fc.record(model, { requiredKeys: [] }), withUnknownField));
}

function wellTyped(schema: any): fc.Arbitrary<unknown> {
  if (schema.enum) return fc.constantFrom(...schema.enum);
  if (schema.type === 'object') return objects(schema);
  if (schema.type === 'array') return fc.array(values(schema.items), { maxLength: 2 });
  const validate = ajv.compile(schema);
  const valid = [...STRINGS, ...NUMBERS, true, false].filter((value) => validate(value));
  return mostly(fc.constantFrom(...valid), ANYTHING);
}

/** Values that mostly fit the schema, with a mistake here and there. */
function values(schema: any): fc.Arbitrary<unknown> {
  return mostly(wellTyped(schema), ANYTHING);
}

/** What only the decoder checks: names across pools, and how the fields of a toleration or a WorkloadKind go together. */
const DECODER_ONLY =
  /is named twice|with ignore|with components|say where the pods|forEach|identity: Stable|needs operator Exists|when the operator is Exists|only with effect NoExecute/;

describe.each(OWN_KINDS)('$kind', ({ kind, schema, decode }) => {
  function refusal(object: unknown) {
    try {
      decode(object);
      return undefined;
    } catch (error) {
      if (error instanceof FieldError) return error.message;
      throw error;
    }
  }

  it('has a decoder and a schema that accept the same objects', () => {
    const validate = ajv.compile(schema);
    const name = mostly(fc.constant('a'), fc.constantFrom<unknown>('x'.repeat(63), 'x'.repeat(64), 1));
    const inputs = fc.record({ metadata: fc.record({ name }), spec: values((schema as any).properties.spec) });
    const seen = { accepted: 0, refused: 0 };
    for (const input of fc.sample(inputs, { seed: 1, numRuns: 2000 })) {
      const text = JSON.stringify({ apiVersion: 'stowage.dev/v1', kind, ...input });
      const message = refusal(JSON.parse(text));
      if (DECODER_ONLY.test(message ?? '')) continue;
      expect(validate(JSON.parse(text)), `${text}: ${message}`).toBe(message === undefined);
      seen[message === undefined ? 'accepted' : 'refused']++;
    }
    expect(Math.min(seen.accepted, seen.refused)).toBeGreaterThan(kind === 'WorkloadKind' ? 0 : 100);
  });
});
