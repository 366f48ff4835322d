import { expect, test } from 'vitest';
import { load } from '../src/index.ts';
import { replayFile } from './cluster/agreement/comparisons.ts';
import { saveCase } from './cluster/agreement/saved-cases.ts';
import { folder } from './support/cli.ts';
import { deployment, node, pod, running } from './support/objects.ts';

const saved = (comparison: string, items: any[], recorded: object) =>
  saveCase(comparison, 1, { id: 'case', items, recorded, differences: [] }, folder());

test('a saved pod disagrees unless Stowage gives the recorded answer', () => {
  const replay = (answer?: object) => replayFile(saved('scheduling', [node('w1'), pod('web')], { pod: 'web', answer }));
  expect(replay({ node: 'w1', scores: {}, victims: [] })).toEqual([]);
  expect(replay({ node: 'w2', scores: {}, victims: [] })).toContain('feasible of web: Stowage ["w1"], real ["w2"]');
  expect(replay()).toEqual(['the API server refuses web, and Stowage admits it']);
});

test('a saved scenario shows a wrong always, and opens as a cluster', async () => {
  const items = [node('w1'), node('w2'), ...running(deployment('web', 1), ['w1'])];
  const file = (pendingAfter: number) =>
    saved('disruptions', items, { options: { rollout: 'default/web' }, real: { completes: true, pendingAfter } });
  expect(replayFile(file(0))).toEqual([]);
  expect(replayFile(file(1))).toEqual([expect.stringMatching(/always completes with 0 Pending.*with 1 Pending/)]);
  expect((await load([file(0)])).documents).toHaveLength(items.length);
});
