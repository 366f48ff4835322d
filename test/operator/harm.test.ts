import { expect, test } from 'vitest';
import { decide } from '../../src/operator/decide/decide.ts';
import { statusOf } from '../../src/operator/write/status.ts';
import { deployment, inputOf, node, running } from '../support/objects.ts';
import { placement } from './support.ts';

const policy = placement('pool', {
  workloads: { namespaces: ['default'] },
  nodes: { matchLabels: { pool: 'a' } },
  mode: 'Require',
});

/** Moves one Deployment of each size to a pool of nodes with 4 cpus. */
function moved(sizes: string[], poolSize: number) {
  const pool = Array.from({ length: poolSize }, (_, at) => node(`a${at}`, { cpu: '4', labels: { pool: 'a' } }));
  const workloads = sizes.map((cpu, at) => running(deployment(`d${at}`, 1, { cpu }), ['old']));
  const { documents } = inputOf([pool, node('old', { cpu: '200' }), workloads, policy]);
  return decide(documents, { established: new Set(), unreadable: new Set() });
}

// The large pod fits only if it is scheduled before both small ones have each taken a node.
test.each([[['3', '2', '2']], [['2', '3', '2']], [['2', '2', '3']]])('harm in some runs is harm: %j', (sizes) => {
  const { changes, verdicts } = moved(sizes, 2);
  expect(changes).toEqual([]);
  const name = `d${sizes.indexOf('3')}`;
  expect(verdicts[0]!.harms).toEqual([expect.stringMatching(`^In some orders .* default/${name} could not roll out`)]);
});

test.each([
  [['2', '2', '2', '2'], 2],
  [Array(40).fill('100m'), 20],
])('a change that every run survives is applied without a warning (%#)', (sizes, poolSize) => {
  const { changes, verdicts } = moved(sizes, poolSize);
  expect([changes.length, verdicts[0]!.harms, verdicts[0]!.warnings]).toEqual([sizes.length, [], []]);
});

test('an undecided change is applied, and the status says so until the spec changes', () => {
  const sizes = Array.from({ length: 30 }, (_, at) => `${800 + 20 * at}m`);
  const { changes, verdicts } = moved(sizes, 12);
  const verdict = verdicts[0]!;
  expect([changes.length, verdict.warnings]).toEqual([30, [expect.stringContaining('not proved harmless')]]);
  const stored = (generation: number, status?: object) => ({
    ...policy,
    metadata: { name: 'pool', generation },
    status,
  });
  const first = statusOf(stored(1), verdict, [], new Date());
  const later = (generation: number) =>
    statusOf(stored(generation, first), { ...verdict, warnings: [] }, [], new Date()).warnings;
  expect([later(1), later(2)]).toEqual([verdict.warnings, []]);
});
