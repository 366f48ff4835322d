import { expect, test } from 'vitest';
import { load, parse } from '../../src/index.ts';
import type { Document } from '../../src/model/document.ts';
import { fromDifferences, toDifferences } from '../../src/report/html/differences.ts';
import { inputOf } from '../support/objects.ts';
import { forSeeds, randomObjects } from '../support/random-cluster.ts';

function expectRestored(documents: readonly Document[]) {
  const embedded = JSON.parse(JSON.stringify(toDifferences(documents)));
  expect(JSON.stringify(fromDifferences(embedded))).toBe(JSON.stringify(documents));
}

test('the documents that a page embeds come back as they were', async () => {
  expectRestored((await load(['examples/shop', 'examples/shop-change.yaml'])).documents);
  forSeeds(100, (seed) => {
    expectRestored(inputOf(randomObjects(seed, { nodes: [2, 5], workloads: 5, replicas: 4, endings: true })).documents);
  });
});

test('a label that is named like a property of every object stays a label', () => {
  const nodes = ['a', 'b'].map(
    (name) => `{"apiVersion":"v1","kind":"Node","metadata":{"name":"${name}","labels":{"constructor":"${name}"}}}`,
  );
  expectRestored(parse(nodes.join('\n')).documents);
});
