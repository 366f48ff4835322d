import { expect, test } from 'vitest';
import { scoredRequest } from '../../src/model/requests.ts';

const MI = 2 ** 20;
const spec = { resources: { requests: { cpu: '250m' } }, containers: [{ name: 'app' }] };

test("beside pod-level requests, a placed pod's overhead stands in for the assumed memory", () => {
  expect(scoredRequest(spec, 'memory', true)).toBe(200 * MI);
  expect(scoredRequest({ ...spec, overhead: { memory: '120Mi' } }, 'memory', true)).toBe(120 * MI);
  expect(scoredRequest({ ...spec, overhead: { memory: '120Mi' } }, 'memory', false)).toBe(320 * MI);
});
