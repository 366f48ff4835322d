import { expect, test } from 'vitest';
import { applyEdits, sameValue } from '../../src/model/patch.ts';

test('edits make what is missing on the way, and leave the original alone', () => {
  const original = { spec: { replicas: 1, list: ['a', 'b'] } };
  const edited = applyEdits(original, [
    { op: 'set', path: ['spec', 'strategy', 'type'], value: 'Recreate' },
    { op: 'append', path: ['spec', 'tolerations'], value: { key: 'k' } },
    { op: 'remove', path: ['spec', 'list', 0] },
    { op: 'remove', path: ['status', 'absent'] },
  ]);
  expect(edited).toEqual({
    spec: { replicas: 1, list: ['b'], strategy: { type: 'Recreate' }, tolerations: [{ key: 'k' }] },
  });
  expect(original).toEqual({ spec: { replicas: 1, list: ['a', 'b'] } });
});

test('key order and empty lists do not make a difference', () => {
  expect(sameValue({ a: 1, b: [] }, { b: undefined, a: 1 })).toBe(true);
  expect(sameValue({ a: [1, 2] }, { a: [2, 1] })).toBe(false);
});
