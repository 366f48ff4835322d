import { readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { explain, load } from '../../src/index.ts';
import { SHARED, shared } from '../support/shared.ts';

describe.skipIf(!SHARED)('recorded kube-scheduler answers', () => {
  test.each(Array.from({ length: 40 }, (_, at) => String(at).padStart(2, '0')))('cluster %s', async (id) => {
    const answers = JSON.parse(readFileSync(shared(`cases/scheduler/${id}.answers.json`), 'utf8'));
    const { pods } = explain(await load([shared(`cases/scheduler/${id}.cluster.json`)]));
    const ours = pods.map(({ namespace, name, feasible, best, message, nodes }) => {
      const scored = nodes.filter(({ total }) => total !== null).map((node) => [node.name, node.scores]);
      const sentence = message?.replace(/ no new claims.*/, '');
      return [
        `${namespace}/${name}`,
        { feasible, best, message: sentence, scores: scored.length > 0 ? Object.fromEntries(scored) : undefined },
      ];
    });
    expect(Object.fromEntries(ours)).toEqual(answers);
  });
});
