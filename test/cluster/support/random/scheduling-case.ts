import { ZONE } from '../../../support/objects.ts';
import type { KubeObject } from '../api.ts';
import { readyNode } from '../kubelet.ts';
import { Dice } from './dice.ts';
import { APPS, GPU, IMAGES, randomPod, ZONES } from './pods.ts';
import type { Surroundings } from './pods.ts';
import { randomStorage, randomVolumes, STORAGE_CLASSES } from './storage.ts';

export interface SchedulingCase {
  /** All but the pods, namespaces first. */
  objects: KubeObject[];
  /** Pods that have a node. */
  placed: KubeObject[];
  /** Pods that are each offered to the scheduler alone. */
  probes: KubeObject[];
}

function priorityClass(name: string, value: number, preemptionPolicy?: string) {
  return { apiVersion: 'scheduling.k8s.io/v1', kind: 'PriorityClass', metadata: { name }, value, preemptionPolicy };
}

function runtimeClass(name: string, more: object) {
  return { apiVersion: 'node.k8s.io/v1', kind: 'RuntimeClass', metadata: { name }, handler: name, ...more };
}

/** What all cases share. */
export const CLASSES: KubeObject[] = [
  ...STORAGE_CLASSES,
  priorityClass('low', -5),
  priorityClass('medium', 100),
  priorityClass('polite', 500, 'Never'),
  priorityClass('high', 1000),
  runtimeClass('spot', {
    scheduling: { nodeSelector: { disk: 'ssd' }, tolerations: [{ key: 'spot', operator: 'Exists' }] },
  }),
  runtimeClass('sandbox', { overhead: { podFixed: { cpu: '250m', memory: '120Mi' } } }),
];

function randomNode(dice: Dice, name: string): KubeObject {
  const labels = {
    [ZONE]: dice.maybe(90, () => dice.pick(ZONES)),
    rack: dice.maybe(80, () => dice.pick(['r1', 'r2', 'r3', 'r4'])),
    disk: dice.maybe(60, () => dice.pick(['ssd', 'ssd', 'hdd'])),
    generation: dice.maybe(85, () => dice.pick(['1', '4', '7', '10', 'new'])),
  };
  const effects = ['NoSchedule', 'PreferNoSchedule', 'PreferNoSchedule', 'NoExecute'];
  const taints = dice
    .subset(['dedicated', 'spot'], 18)
    .map((key) => ({ key, value: dice.pick(['x', 'y']), effect: dice.pick(effects) }));
  const allocatable = {
    cpu: dice.pick(['2', '3500m', '4', '8']),
    memory: dice.pick(['4Gi', '7500Mi', '8G', '16Gi']),
    pods: dice.pick(['3', '110', '110', '110']),
    'ephemeral-storage': dice.maybe(80, () => '10Gi'),
    [GPU]: dice.maybe(30, () => '2'),
  };
  const node = readyNode(name, { labels, taints, allocatable });
  node.spec.unschedulable = dice.maybe(8, () => true);
  node.status.images = dice.subset(IMAGES, 35).map((image) => ({
    names: [image.includes(':') ? image : `${image}:latest`],
    sizeBytes: 40e6 * 4 ** IMAGES.indexOf(image),
  }));
  return node;
}

function namespaced(apiVersion: string, kind: string, metadata: object, spec: object): KubeObject {
  return { apiVersion, kind, metadata, spec };
}

function limitRange(dice: Dice, namespace: string): KubeObject {
  const limit = dice.pick([
    { defaultRequest: { cpu: '200m', memory: '256Mi' } },
    { default: { cpu: '1', memory: '2Gi' } },
    { max: { cpu: '2' }, min: { memory: '64Mi' } },
  ]);
  return namespaced('v1', 'LimitRange', { name: 'limits', namespace }, { limits: [{ type: 'Container', ...limit }] });
}

/** A ReplicaSet or a Service gives its pods the scheduler's default spreading. */
function selectors(dice: Dice, namespace: string): KubeObject[] {
  const replicaSet = (app: string) =>
    namespaced(
      'apps/v1',
      'ReplicaSet',
      { name: app, namespace },
      {
        replicas: 0,
        selector: { matchLabels: { app } },
        template: { metadata: { labels: { app } }, spec: { containers: [{ name: 'main', image: IMAGES[0] }] } },
      },
    );
  const service = (selector: object, at: number) =>
    namespaced('v1', 'Service', { name: `service-${at}`, namespace }, { selector, clusterIP: 'None' });
  return [...APPS.map(replicaSet), ...dice.subset([{ app: 'web' }, { app: 'db' }, { rev: '1' }], 40).map(service)];
}

/** Drops each pod that could not have got its place, as an earlier one holds its host port or its single-pod claim. */
function admissible(pods: KubeObject[], storage: KubeObject[]): KubeObject[] {
  const single = storage.filter(({ spec }) => spec?.accessModes?.[0] === 'ReadWriteOncePod');
  const held = new Set<string>();
  return pods.filter(({ spec: { nodeName, containers, initContainers = [], volumes = [] } }) => {
    const ports = [...containers, ...initContainers].flatMap((container) => container.ports ?? []);
    const wanted = [
      ...ports.map(({ containerPort, protocol }) => `${nodeName} ${containerPort} ${protocol}`),
      ...volumes
        .map((volume: KubeObject) => volume.persistentVolumeClaim?.claimName)
        .filter((claim: string) => single.some(({ metadata }) => metadata.name === claim)),
    ];
    if (wanted.some((each) => held.has(each))) return false;
    for (const each of wanted) held.add(each);
    return true;
  });
}

/** Makes a pod so large and so important that it is likely to preempt. */
function overbearing(dice: Dice, pod: KubeObject): KubeObject {
  const requests = { cpu: dice.pick(['1', '1800m', '2500m', '3']) };
  const containers = [{ ...pod.spec.containers[0], resources: { requests } }];
  const priorityClassName = dice.pick(['medium', 'high', 'high']);
  return { ...pod, spec: { ...pod.spec, containers, priorityClassName, resources: undefined } };
}

/** Every fourth cluster is crowded, to try preemption. */
export function randomSchedulingCase(seed: number, index: number, probes: number): SchedulingCase {
  const dice = new Dice(seed, index);
  const crowded = index % 4 === 3;
  const around: Surroundings = {
    nodes: dice.several(crowded ? 4 : 2, crowded ? 7 : 12, (at) => `n${at}`),
    // The API server caches a namespace's LimitRanges, so no case uses the namespaces of another.
    namespaces: ['main', 'other', 'limited'].map((name) => `${name}-${index}`),
  };
  const main = around.namespaces[0]!;
  const storage = randomStorage(dice, around);
  const claims = storage.filter(({ kind }) => kind === 'PersistentVolumeClaim').map(({ metadata }) => metadata.name);
  const pod = (name: string, nodeName?: string): KubeObject => {
    const made = randomPod(dice, name, around, nodeName);
    if (made.metadata.namespace !== main) return made;
    const owner = { apiVersion: 'apps/v1', kind: 'ReplicaSet', name: made.metadata.labels.app, uid: 'u' };
    made.metadata.ownerReferences = dice.maybe(35, () => [{ ...owner, controller: true }]);
    const usable = nodeName ? claims.filter((claim) => claim.startsWith('bound')) : claims;
    made.spec.volumes = dice.maybe(35, () => randomVolumes(dice, usable));
    return made;
  };
  const least = around.nodes.length * (crowded ? 6 : 1);
  const placed = dice.several(least, least + around.nodes.length * 3, (at) => {
    const made = pod(`placed-${at}`, dice.pick(around.nodes));
    // No two start together, as the scheduler would then order victims by chance.
    const startTime = new Date(Date.UTC(2025, 0, 1, dice.between(0, 23), 0, at)).toISOString();
    const finished = dice.chance(4);
    const conditions = [{ type: 'Ready', status: finished ? 'False' : 'True' }];
    made.status = { phase: finished ? 'Succeeded' : 'Running', startTime, conditions };
    made.metadata.deletionGracePeriodSeconds = dice.maybe(6, () => 3600);
    return made;
  });
  const randomPdb = (app: string) =>
    namespaced(
      'policy/v1',
      'PodDisruptionBudget',
      { name: app, namespace: main },
      {
        minAvailable: dice.between(0, crowded ? 10 : 4),
        selector: { matchLabels: { app } },
      },
    );
  const objects = [
    ...around.namespaces.map((name) => ({
      apiVersion: 'v1',
      kind: 'Namespace',
      metadata: { name, labels: { team: dice.maybe(80, () => dice.pick(['red', 'blue'])) } },
    })),
    limitRange(dice, around.namespaces[2]!),
    ...around.nodes.map((name) => randomNode(dice, name)),
    ...storage,
    ...selectors(dice, main),
    ...dice.subset(APPS, 60).map(randomPdb),
  ];
  return {
    objects,
    placed: admissible(placed, storage),
    probes: Array.from({ length: probes }, (_, at) =>
      crowded ? overbearing(dice, pod(`probe-${at}`)) : pod(`probe-${at}`),
    ),
  };
}
