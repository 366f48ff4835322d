import { expect, test } from 'vitest';
import { World } from '../../src/control-plane/world.ts';
import { Documents } from '../../src/model/document.ts';
import { Drain } from '../../src/scenario/drain.ts';
import { OPAQUE } from '../../src/scheduler/declaration.ts';
import { PLUGINS } from '../../src/scheduler/plugins/registry.ts';
import { surelyRollsOut } from '../../src/verify/bounds/rollout.ts';
import { verify } from '../../src/verify/verify.ts';
import { deployment, inputOf, running, workers } from '../support/objects.ts';

/** A filter that the proofs know nothing about: a node takes one pod. */
const onePodPerNode = {
  name: 'OnePodPerNode',
  declares: OPAQUE,
  filter:
    ({ cluster }) =>
    () => ({
      passes: (node) => cluster.nodes[node].pods.length === 0,
      reject: () => ({ reasons: ['taken'], resolvable: true, details: () => ['the node has a pod'] }),
    }),
};

function worldWith(plugins) {
  const apps = ['a', 'b'].map((name) => running(deployment(name, 1), ['w1']));
  return new World(new Documents(inputOf([workers(2), apps]).documents), { plugins });
}

function drainProblems(world) {
  const drain = (only) => new Drain(world, world.cluster.node('w1'), only);
  return verify(world, drain, 'placed', { seed: 0, strict: false, steps: 10_000 }).verified.map(
    ({ problems: [{ kind, workload }], certainty }) => `${workload.ref.name} ${kind} ${certainty}`,
  );
}

test('a filter that declares nothing is searched, and never proved away', () => {
  const plain = worldWith(PLUGINS);
  expect(drainProblems(plain)).toEqual([]);
  expect(surelyRollsOut(plain, plain.cluster.workloads[0])).toBe(true);

  const extended = worldWith([...PLUGINS, onePodPerNode]);
  expect(drainProblems(extended).sort()).toEqual(['a pending sometimes', 'b pending sometimes']);
  expect(surelyRollsOut(extended, extended.cluster.workloads[0])).toBe(false);
});
