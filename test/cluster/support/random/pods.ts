import { HOST, ZONE } from '../../../support/objects.ts';
import type { KubeObject } from '../api.ts';
import type { Dice } from './dice.ts';

export const APPS = ['web', 'db', 'cache'];
export const ZONES = ['a', 'b', 'c'];
export const IMAGES = ['example.com/small:1', 'example.com/large:2', 'example.com/huge', 'example.com/rare:3'];
export const GPU = 'example.com/gpu';
const KEYS = [HOST, ZONE, 'rack'];

/** What a pod may refer to. */
export interface Surroundings {
  nodes: string[];
  namespaces: string[];
}

function resources(dice: Dice) {
  const amounts = (scale: number) => ({
    cpu: dice.maybe(75, () => `${dice.pick([0, 50, 130, 250, 500, 900]) * scale}m`),
    memory: dice.maybe(70, () => `${dice.pick([0, 64, 300, 512, 1500]) * scale}Mi`),
    'ephemeral-storage': dice.maybe(8, () => dice.pick(['1Gi', '6G'])),
  });
  if (dice.chance(12)) return {};
  if (dice.chance(15)) return { limits: { ...amounts(1), [GPU]: dice.maybe(30, () => 1) } };
  return { requests: amounts(dice.pick([1, 1, 1, 3])) };
}

function container(dice: Dice, name: string, port: number) {
  const hostPort = () => ({
    containerPort: port,
    hostPort: dice.maybe(80, () => port),
    protocol: dice.maybe(30, () => 'UDP'),
    hostIP: dice.maybe(30, () => dice.pick(['0.0.0.0', '10.0.0.1', '10.0.0.2'])),
  });
  return { name, image: dice.pick(IMAGES), resources: resources(dice), ports: dice.maybe(20, () => [hostPort()]) };
}

function toleration(dice: Dice) {
  const effect = dice.maybe(50, () => dice.pick(['NoSchedule', 'PreferNoSchedule', 'NoExecute']));
  if (dice.chance(20)) return { operator: 'Exists', effect };
  const key = dice.pick(['dedicated', 'dedicated', 'spot', 'node.kubernetes.io/unschedulable']);
  return dice.chance(60) ? { key, operator: 'Exists', effect } : { key, value: dice.pick(['x', 'y']), effect };
}

function nodeTerm(dice: Dice, { nodes }: Surroundings) {
  const expression = () =>
    dice.pick([
      { key: ZONE, operator: dice.pick(['In', 'NotIn']), values: dice.several(1, 2, () => dice.pick(ZONES)) },
      { key: dice.pick(['disk', 'rack']), operator: dice.pick(['Exists', 'DoesNotExist']) },
      { key: 'generation', operator: dice.pick(['Gt', 'Lt']), values: [String(dice.between(2, 9))] },
    ]);
  const field = () => ({
    key: 'metadata.name',
    operator: dice.pick(['In', 'In', 'NotIn']),
    values: [dice.pick(nodes)],
  });
  if (dice.chance(75)) return { matchExpressions: dice.several(1, 2, expression) };
  return { matchFields: dice.several(1, 2, field), matchExpressions: dice.maybe(30, () => [expression()]) };
}

function podSelector(dice: Dice, app: string) {
  if (dice.chance(8)) return dice.pick([undefined, {}]);
  if (dice.chance(70)) return { matchLabels: { app: dice.chance(60) ? app : dice.pick(APPS) } };
  const values = dice.several(1, 2, () => dice.pick(APPS));
  return { matchExpressions: [{ key: 'app', operator: dice.pick(['In', 'NotIn']), values }] };
}

function podTerm(dice: Dice, app: string, { namespaces }: Surroundings) {
  const labelSelector = podSelector(dice, app);
  const team = { key: 'team', operator: dice.pick(['In', 'NotIn']), values: [dice.pick(['red', 'blue'])] };
  return {
    topologyKey: dice.pick(KEYS),
    labelSelector,
    namespaces: dice.maybe(20, () => [dice.pick(namespaces)]),
    namespaceSelector: dice.maybe(25, () => dice.pick([{}, { matchExpressions: [team] }])),
    ...(labelSelector && dice.maybe(25, () => ({ [dice.pick(['matchLabelKeys', 'mismatchLabelKeys'])]: ['rev'] }))),
  };
}

function affinity(dice: Dice, app: string, around: Surroundings, strictness: number) {
  const weight = () => dice.between(1, 100);
  const betweenPods = (required: number) => ({
    requiredDuringSchedulingIgnoredDuringExecution: dice.maybe(required * strictness, () =>
      dice.several(1, 2, () => podTerm(dice, app, around)),
    ),
    preferredDuringSchedulingIgnoredDuringExecution: dice.maybe(15, () =>
      dice.several(1, 2, () => ({ weight: weight(), podAffinityTerm: podTerm(dice, app, around) })),
    ),
  });
  return {
    nodeAffinity: {
      requiredDuringSchedulingIgnoredDuringExecution: dice.maybe(20, () => ({
        nodeSelectorTerms: dice.several(1, 2, () => nodeTerm(dice, around)),
      })),
      preferredDuringSchedulingIgnoredDuringExecution: dice.maybe(25, () =>
        dice.several(1, 3, () => ({ weight: weight(), preference: nodeTerm(dice, around) })),
      ),
    },
    podAffinity: betweenPods(10),
    podAntiAffinity: betweenPods(14),
  };
}

function spread(dice: Dice, app: string) {
  const policy = () => dice.maybe(50, () => dice.pick(['Honor', 'Ignore']));
  return dice.subset(KEYS, 45).map((topologyKey) => {
    const hard = dice.chance(50);
    const labelSelector = podSelector(dice, app);
    return {
      topologyKey,
      labelSelector,
      maxSkew: dice.pick([1, 1, 2, 3]),
      whenUnsatisfiable: hard ? 'DoNotSchedule' : 'ScheduleAnyway',
      minDomains: hard ? dice.maybe(25, () => dice.between(2, 5)) : undefined,
      nodeAffinityPolicy: policy(),
      nodeTaintsPolicy: policy(),
      matchLabelKeys: labelSelector && dice.maybe(25, () => ['rev']),
    };
  });
}

/** A pod as a person would write it. One that is already on a node has fewer hard rules, or it would exclude all others. */
export function randomPod(dice: Dice, name: string, around: Surroundings, nodeName?: string): KubeObject {
  const app = dice.pick(APPS);
  const namespace = dice.chance(65) ? around.namespaces[0] : dice.pick(around.namespaces);
  const sidecar = () => dice.maybe(50, () => 'Always');
  const podLevel = { cpu: dice.maybe(70, () => '1500m'), memory: dice.maybe(70, () => '3Gi') };
  return {
    apiVersion: 'v1',
    kind: 'Pod',
    metadata: { name, namespace, labels: { app, rev: dice.maybe(70, () => dice.pick(['1', '2'])) } },
    spec: {
      nodeName,
      containers: dice.several(1, 2, (at) => container(dice, `main-${at}`, 80 + at)),
      initContainers: dice.maybe(20, () =>
        dice.several(1, 3, (at) => ({ ...container(dice, `init-${at}`, 90 + at), restartPolicy: sidecar() })),
      ),
      resources: dice.maybe(8, () => ({ [dice.pick(['requests', 'limits'])]: podLevel })),
      hostNetwork: dice.maybe(10, () => true),
      runtimeClassName: dice.maybe(10, () => dice.pick(['sandbox', 'sandbox', 'spot'])),
      priorityClassName: dice.maybe(60, () =>
        dice.pick(nodeName ? ['low', 'low', 'medium', 'high'] : ['low', 'medium', 'high', 'high', 'polite']),
      ),
      nodeSelector: dice.maybe(12, () => dice.pick([{ disk: 'ssd' }, { [ZONE]: dice.pick(ZONES) }])),
      tolerations: dice.maybe(50, () => dice.several(1, 3, () => toleration(dice))),
      affinity: affinity(dice, app, around, nodeName ? 0.4 : 1),
      topologySpreadConstraints: dice.maybe(40, () => spread(dice, app)),
    },
  };
}
