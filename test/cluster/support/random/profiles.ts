import { HOST, ZONE } from '../../../support/objects.ts';
import type { KubeObject } from '../api.ts';
import { Dice } from './dice.ts';
import { GPU, ZONES } from './pods.ts';

const SCORES = [
  'TaintToleration',
  'NodeAffinity',
  'NodeResourcesFit',
  'PodTopologySpread',
  'InterPodAffinity',
  'NodeResourcesBalancedAllocation',
  'ImageLocality',
];
const FILTERS = ['NodeUnschedulable', 'NodePorts', 'VolumeZone', ...SCORES.slice(0, 5)];

function plugins(dice: Dice) {
  const named = (names: string[], percent: number) => dice.subset(names, percent).map((name) => ({ name }));
  const weighted = (percent: number) =>
    dice.subset(SCORES, percent).map((name) => ({ name, weight: dice.maybe(80, () => dice.between(1, 9)) }));
  const disabled = named([...FILTERS, 'ImageLocality', 'DefaultPreemption'], 5);
  const isOn = ({ name }: { name: string }) => disabled.every((each) => each.name !== name);
  return {
    multiPoint: { disabled, enabled: weighted(15).filter(isOn) },
    filter: { disabled: named(FILTERS, 4) },
    score: { disabled: dice.chance(12) ? [{ name: '*' }] : named(SCORES, 15), enabled: weighted(25).filter(isOn) },
  };
}

function resources(dice: Dice, most: number) {
  const names = [...dice.subset(['cpu', 'memory'], 85), ...dice.subset([GPU, 'ephemeral-storage'], 40)];
  return names.map((name) => ({ name, weight: dice.maybe(80, () => dice.between(1, most)) }));
}

function fit(dice: Dice) {
  const type = dice.pick(['LeastAllocated', 'MostAllocated', 'RequestedToCapacityRatio']);
  const shape = dice.several(1, 3, (at) => ({
    utilization: 34 * at + dice.between(0, 32),
    score: dice.between(0, 10),
  }));
  return {
    scoringStrategy: {
      type,
      resources: dice.maybe(70, () => resources(dice, 7)),
      requestedToCapacityRatio: type === 'RequestedToCapacityRatio' ? { shape } : undefined,
    },
    ...dice.maybe(20, () => dice.pick([{ ignoredResources: [GPU] }, { ignoredResourceGroups: ['example.com'] }])),
  };
}

function addedAffinity(dice: Dice) {
  const term = () => ({
    matchExpressions: [
      dice.pick([
        { key: ZONE, operator: dice.pick(['In', 'NotIn']), values: [dice.pick(ZONES)] },
        { key: dice.pick(['disk', 'rack']), operator: 'Exists' },
      ]),
    ],
  });
  return {
    requiredDuringSchedulingIgnoredDuringExecution: dice.maybe(60, () => ({
      nodeSelectorTerms: dice.several(1, 2, term),
    })),
    preferredDuringSchedulingIgnoredDuringExecution: dice.maybe(60, () =>
      dice.several(1, 2, () => ({ weight: dice.between(1, 100), preference: term() })),
    ),
  };
}

function defaultSpread(dice: Dice) {
  const defaultConstraints = dice.subset([HOST, ZONE, 'rack'], 55).map((topologyKey) => ({
    topologyKey,
    maxSkew: dice.between(1, 3),
    whenUnsatisfiable: dice.pick(['DoNotSchedule', 'ScheduleAnyway']),
    nodeTaintsPolicy: dice.maybe(30, () => 'Honor'),
  }));
  return { defaultingType: 'List', defaultConstraints };
}

function pluginConfig(dice: Dice) {
  const args = {
    NodeResourcesFit: dice.maybe(80, () => fit(dice)),
    NodeResourcesBalancedAllocation: dice.maybe(40, () => ({ resources: resources(dice, 1) })),
    NodeAffinity: dice.maybe(40, () => ({ addedAffinity: addedAffinity(dice) })),
    InterPodAffinity: dice.maybe(50, () => ({
      hardPodAffinityWeight: dice.maybe(70, () => dice.pick([0, 5, 100])),
      ignorePreferredTermsOfExistingPods: dice.chance(50),
    })),
    PodTopologySpread: dice.maybe(50, () => defaultSpread(dice)),
  };
  return Object.entries(args).flatMap(([name, own]) => (own ? { name, args: own } : []));
}

export function randomConfiguration(seed: number, index: number): KubeObject {
  const dice = new Dice(seed, 1000 + index);
  return {
    apiVersion: 'kubescheduler.config.k8s.io/v1',
    kind: 'KubeSchedulerConfiguration',
    metadata: { name: 'random' },
    profiles: ['default-scheduler', 'second', 'third', 'fourth', 'fifth'].map((schedulerName) => ({
      schedulerName,
      plugins: plugins(dice),
      pluginConfig: pluginConfig(dice),
    })),
  };
}
