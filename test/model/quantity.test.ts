import { expect, test } from 'vitest';
import { amountOf, formatAmount, parseMilli, scaled } from '../../src/model/quantity.ts';
import { podRequests } from '../../src/model/requests.ts';

test.each([
  ['cpu', '0.0001', 1],
  ['cpu', '.5', 500],
  ['cpu', 1.1, 1100],
  ['memory', '100m', 1],
  ['memory', '0.1Gi', 107374183],
  ['memory', '1E3', 1000],
  ['memory', '1e-400', 1],
  ['memory', 'Mi', 0],
])('%s %s is %d', (resource, quantity, amount) => {
  expect(amountOf(resource, quantity)).toBe(amount);
});

test.each(['1K', '1KB', '1gi', '1 Gi', '1e3Ki', '1e1.5', ''])('%j is not a quantity', (quantity) => {
  expect(parseMilli(quantity)).toBeUndefined();
});

test("a pod's total is rounded once", () => {
  const container = { resources: { requests: { memory: '0.1Gi' } } };
  expect(podRequests({ containers: [container, container] }).get('memory')).toBe(214748365);
});

test('percentages multiply before they divide', () => {
  expect([scaled('7%', 100, 'up'), scaled('25%', 3, 'up'), scaled('25%', 3, 'down')]).toEqual([7, 1, 0]);
});

test('amounts read as people write them', () => {
  expect([formatAmount('cpu', 250), formatAmount('cpu', 2000), formatAmount('memory', 1.5 * 2 ** 30)]).toEqual([
    '250m',
    '2',
    '1.5Gi',
  ]);
});
