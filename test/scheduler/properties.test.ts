import { expect, test } from 'vitest';
import type { World } from '../../src/control-plane/world.ts';
import { NodeState } from '../../src/model/node.ts';
import type { Node } from '../../src/model/node.ts';
import type { Pod } from '../../src/model/pod.ts';
import { seeded } from '../../src/model/random.ts';
import type { Random } from '../../src/model/random.ts';
import { Drain } from '../../src/scenario/drain.ts';
import { Loss } from '../../src/scenario/loss.ts';
import { Rollout } from '../../src/scenario/rollout/rollout.ts';
import { play } from '../../src/scenario/run.ts';
import { forSeeds, randomWorld } from '../support/random-cluster.ts';
import { referenceAnswer } from './reference-scheduler.ts';

const SIZE = { nodes: [2, 9] as [number, number], workloads: 6, replicas: 5 };

function disturb(world: World, random: Random) {
  const { nodes, workloads } = world.cluster;
  const node = nodes[random(nodes.length)]!;
  const phases = [
    new Drain(world, node),
    new Loss(world, [node]),
    new Rollout(world, workloads[random(workloads.length)]!),
  ];
  play(world, [phases[random(3)]!], { random, shuffle: true, breadth: 'feasible' });
}

function expectReferenceAnswers({ cluster, scheduler, controllers }: World) {
  const nodes = cluster.nodes.map((node) => ({
    ...node,
    taints: cluster.taintsOf(node),
    allocatable: node.document.object.status!.allocatable!,
  }));
  const plain = ({ template, node, terminating }: Pod) => ({
    ...template,
    terminating,
    node: node && nodes[node.index],
  });
  const placed = [...cluster.pods()].filter(({ node }) => node).map(plain);
  for (const workload of cluster.workloads) {
    const pod = controllers.specimen(workload) as Pod;
    const feasible = scheduler.feasible(pod).slice();
    const names = (indexes: Iterable<number>) => Array.from(indexes, (index) => nodes[index]!.name);
    expect({ feasible: names(feasible), best: names(scheduler.best(pod, feasible)) }).toEqual(
      referenceAnswer(plain(pod), nodes, placed),
    );
  }
}

test('the scheduler agrees with a plain one, through any changes and their undo', () => {
  forSeeds(150, (seed) => {
    const world = randomWorld(seed, { ...SIZE, noVolumes: true });
    const random = seeded(seed);
    world.trial(() => {
      for (let round = 0; round < 3; round++) {
        disturb(world, random);
        expectReferenceAnswers(world);
      }
    });
    expectReferenceAnswers(world);
  });
});

function snapshot({ cluster, revisions }: World, templates = cluster.templates.all) {
  const counts = (map: Map<{ name: string }, number>) =>
    [...map].map(([node, count]) => `${node.name} ${count}`).sort();
  const ids = (pods: Iterable<Pod>) => [...pods].map(({ id }) => id).sort((a, b) => a - b);
  return {
    totals: [cluster.podCount, cluster.nextPodId, ids(cluster.pending), ids(cluster.holdersOf('TCP/80'))],
    state: [
      [...cluster.state],
      [...cluster.altered].filter((node) => cluster.is(node, NodeState.Cordoned | NodeState.Unreachable)).length,
    ],
    amounts: [...cluster.resources.map(({ requested }) => requested), ...cluster.scored].map((amounts) => [...amounts]),
    nodes: cluster.nodes.map(({ pods }) =>
      pods.map(({ id, ready, terminating, exists, node }) => [id, ready, terminating, exists, node?.name]),
    ),
    workloads: cluster.workloads.map((workload) => [
      workload.replicas,
      ids(workload.pods),
      revisions.of(workload).hash,
    ]),
    pdbs: cluster.pdbs.map((pdb) => pdb.status()),
    templates: templates.map(({ placed, terms, spread }) => [
      ids(placed),
      terms.map(({ holders, group }) => [counts(holders), counts(group.placed)]),
      spread.map(({ group }) => group && counts(group.active)),
    ]),
  };
}

test('undo restores the state exactly', () => {
  forSeeds(150, (seed) => {
    const world = randomWorld(seed, SIZE);
    const random = seeded(seed);
    const templates = [...world.cluster.templates.all];
    const before = snapshot(world, templates);
    world.trial(() => {
      disturb(world, random);
      const between = snapshot(world, templates);
      world.trial(() => disturb(world, random));
      expect(snapshot(world, templates)).toEqual(between);
    });
    expect(snapshot(world, templates)).toEqual(before);
  });
});

test('preemption takes only pods whose removal is needed, and enough of them', () => {
  let preempted = 0;
  forSeeds(300, (seed) => {
    const world = randomWorld(seed, { nodes: [2, 3], workloads: 8, replicas: 5 });
    const { cluster, scheduler, controllers } = world;
    for (const workload of cluster.workloads) {
      const pod = controllers.specimen(workload) as Pod;
      if (scheduler.feasible(pod).length > 0 || !pod.template.profile.preempts) continue;
      const fitsWithout = (node: Node, pods: Pod[]) =>
        world.trial(() => (pods.forEach((each) => cluster.remove(each)), scheduler.test(pod, node) === undefined));
      const choices = scheduler.preemptions(pod);
      const lower = ({ pods }: Node) => pods.filter(({ template }) => template.priority < pod.template.priority);
      expect(choices.length > 0).toBe(cluster.nodes.some((node) => fitsWithout(node, lower(node))));
      for (const { node, victims } of choices) {
        expect(fitsWithout(node, victims)).toBe(true);
        expect(fitsWithout(node, victims.slice(0, -1))).toBe(false);
        preempted++;
      }
    }
  });
  expect(preempted).toBeGreaterThan(20);
});
