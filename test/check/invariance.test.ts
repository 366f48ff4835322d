import { expect, test } from 'vitest';
import { check } from '../../src/index.ts';
import { seeded } from '../../src/model/random.ts';
import { deployment, inputOf, node, running, ZONE } from '../support/objects.ts';
import { forSeeds, randomObjects } from '../support/random-cluster.ts';

const SMALL = { nodes: [2, 4] as [number, number], workloads: 3, replicas: 3 };

function shuffled(items: any[], seed: number) {
  const below = seeded(seed);
  return items
    .map((item) => ({ item, rank: below(2 ** 30) }))
    .sort((a, b) => a.rank - b.rank)
    .map(({ item }) => item);
}

const renamed = (objects: any[]) =>
  JSON.parse(JSON.stringify(objects).replace(/"n(\d)"/g, (_, at) => `"host-${9 - at}"`));

/** Thousands of pods on nodes that the other pods neither use nor count. Half run already. */
function unrelated(objects: any[]) {
  const taints = [{ key: 'other', effect: 'NoExecute' }];
  const zones = [
    ...new Set(objects.flatMap(({ kind, metadata }) => (kind === 'Node' ? (metadata.labels[ZONE] ?? []) : []))),
  ];
  const nodes = Array.from({ length: 24 }, (_, at) =>
    node(`other${at}`, { cpu: '64', zone: zones[at % zones.length] ?? '', taints, labels: { pool: 'other' } }),
  );
  for (const { status } of nodes) status.allocatable.pods = '1000';
  const spec = { cpu: '10m', nodeSelector: { pool: 'other' }, tolerations: [{ key: 'other', operator: 'Exists' }] };
  const old = deployment('filler-old', 1000, spec);
  const hosts = Array.from({ length: 1000 }, (_, at) => `other${at % 24}`);
  return [...nodes, ...running(old, hosts), deployment('filler-new', 1000, spec)];
}

/** Keeps a workload's hard spread from counting the unrelated nodes, which would make them related. */
const countsOnlyOwnNodes = (objects: any[]) =>
  JSON.parse(JSON.stringify(objects).replaceAll('"nodeTaintsPolicy":"Ignore"', '"nodeTaintsPolicy":"Honor"'));

function answers(objects: any[], seed: number) {
  const { findings, undecided } = check(inputOf(objects), { seed });
  const own = findings.filter(({ object }) => !object.name.startsWith('filler'));
  return {
    certainties: new Map(own.map(({ rule, object, certainty }) => [`${rule} ${object.name}`, certainty])),
    undecided: new Set(undecided.flatMap(({ objects: about }) => about.map(({ name }) => name))),
  };
}

function differences(one: ReturnType<typeof answers>, other: ReturnType<typeof answers>) {
  return [...one.certainties].flatMap(([finding, certainty]) => {
    const there = other.certainties.get(finding);
    const excused = other.undecided.has(finding.split(' ')[1]!);
    if (certainty === 'always' ? there === 'always' || (there === 'unknown' && excused) : there || excused) return [];
    return [`${finding} is ${certainty}, and then ${there ?? 'gone'}`];
  });
}

function expectAlike(one: ReturnType<typeof answers>, other: ReturnType<typeof answers>) {
  expect([...differences(one, other), ...differences(other, one)]).toEqual([]);
}

test('the order of documents, the names of nodes and the seed change no answer', () => {
  forSeeds(
    60,
    (seed) => {
      const objects = randomObjects(seed, SMALL);
      expectAlike(answers(objects, 0), answers(shuffled(renamed(objects), seed), seed));
    },
    [
      1010218093, // A spread counts another workload's pods, which race with its own after the loss of a zone.
      256597539, // A DaemonSet's first preemption uses up a PodDisruptionBudget, which changes the victims of its next.
      13001911, // In some placements no pod of a workload runs, so that its PodDisruptionBudget blocks nothing.
      13002715, // Of two volumes on one node, only one ties its pod to that node.
    ],
  );
});

test('a DaemonSet that preempts has a choice of victims', () => {
  const objects = randomObjects(890309244, SMALL);
  expectAlike(answers(objects, 0), answers(shuffled(renamed(objects), 890309244), 890309244));
});

test('a pod that fits once its node returns in one run, and not in another, is a warning in either order', () => {
  const objects = randomObjects(392081, SMALL);
  for (const [input, seed] of [
    [objects, 0],
    [shuffled(renamed(objects), 392081), 392081],
  ] as const)
    expect(answers(input, seed).certainties.get('drain-strands app0')).toBe('sometimes');
});

test('a finding that rests on an assumption in only some placements is not certain in any order', () => {
  const objects = randomObjects(500087, SMALL);
  for (const [input, seed] of [
    [objects, 0],
    [shuffled(renamed(objects), 500087), 500087],
  ] as const)
    expect(answers(input, seed).certainties.get('unschedulable app2')).toBe('unknown');
});

test.each([600020, 600025])('unrelated pods and nodes leave a spread that blocks failover certain: %i', (seed) => {
  const objects = countsOnlyOwnNodes(randomObjects(seed, SMALL));
  expectAlike(answers(objects, 0), answers([...objects, ...unrelated(objects)], seed));
});

test('thousands of unrelated pods change no answer', () => {
  forSeeds(
    12,
    (seed) => {
      const objects = countsOnlyOwnNodes(randomObjects(seed, SMALL));
      expectAlike(answers(objects, 0), answers(shuffled([...objects, ...unrelated(objects)], seed), seed));
    },
    [
      899784910, // A StatefulSet's second pod preempts pods that were scheduled while its first was starting.
      7000411,
      918398762, // A DaemonSet's choice of victims decides whether a third workload has room.
      372777931, // The drain of one node has a DaemonSet's pod preempted on another.
    ],
  );
});
