import fc from 'fast-check';
import { settled } from '../../src/commands/plan.ts';
import { seeded } from '../../src/model/random.ts';
import { held, job, onDisruption, webhookServedBy } from './endings.ts';
import { pdb, HOST, inputOf, node, pod, quota, running, withSpec, workload, ZONE } from './objects.ts';

import { addConfiguration } from './random-configuration.ts';

export interface Size {
  nodes: [number, number];
  workloads: number;
  replicas: number;
  /** Leaves out volumes, releases and profiles, for a test whose oracle does not know them. */
  noVolumes?: boolean;
  /** Adds, to some clusters, Jobs, a bare or held pod, a pause or a webhook that can deadlock. */
  endings?: boolean;
  /** Puts a third of the clusters under a ResourceQuota that is nearly full, full or overdrawn. */
  quotas?: boolean;
}

/** Set STOWAGE_RUNS to a factor to search further than CI does, and STOWAGE_SEED to a number to search elsewhere. */
export function forSeeds(runs: number, property: (seed: number) => void, onceFailed: number[] = []) {
  onceFailed.forEach((seed) => property(seed));
  const numRuns = runs * Number(process.env.STOWAGE_RUNS ?? 1);
  fc.assert(fc.property(fc.noBias(fc.integer({ min: 0, max: 2 ** 30 })), property), {
    numRuns,
    seed: Number(process.env.STOWAGE_SEED ?? 1),
    endOnFailure: true,
  });
}

function dice(seed: number) {
  const below = seeded(seed);
  const pick = <T>(...choices: T[]) => choices[below(choices.length)]!;
  const maybe = (oneIn: number, value: () => object) => (below(oneIn) === 0 ? value() : {});
  return { below, pick, maybe };
}

type Dice = ReturnType<typeof dice>;

function nodesAndWorkloads({ below, pick, maybe }: Dice, size: Size) {
  const zones = pick(1, 2, 3);
  const uniform = below(2) === 0;
  const spacious = below(3) === 0;
  const nodes = Array.from({ length: size.nodes[0] + below(size.nodes[1] - size.nodes[0] + 1) }, (_, at) =>
    node(`n${at}`, {
      cpu: spacious ? '64' : uniform ? '4' : pick('2', '4', '8'),
      memory: uniform ? '8Gi' : pick('4Gi', '16Gi'),
      zone: uniform || below(8) > 0 ? `z${at % zones}` : '',
      labels: { disk: uniform ? 'ssd' : pick('ssd', 'hdd') },
      ...maybe(8, () => ({ taints: [{ key: 'pool', effect: pick('NoSchedule', 'PreferNoSchedule') }] })),
    }),
  );
  const names = Array.from({ length: 1 + below(size.workloads) }, (_, at) => `app${at}`);
  const workloads = names.flatMap((name) => {
    const selector = () => ({ matchLabels: { app: below(4) === 0 ? pick(...names) : name } });
    const term = () => ({ labelSelector: selector(), topologyKey: pick(HOST, HOST, ZONE) });
    const terms = (required: number) => ({
      ...maybe(required, () => ({ requiredDuringSchedulingIgnoredDuringExecution: [term()] })),
      ...maybe(5, () => ({
        preferredDuringSchedulingIgnoredDuringExecution: [{ weight: pick(10, 100), podAffinityTerm: term() }],
      })),
    });
    const constraint = (topologyKey: string) => ({
      topologyKey,
      labelSelector: selector(),
      maxSkew: pick(1, 1, 2),
      ...pick(
        { whenUnsatisfiable: 'ScheduleAnyway' },
        { whenUnsatisfiable: 'DoNotSchedule' },
        { whenUnsatisfiable: 'DoNotSchedule', minDomains: pick(1, 3) },
      ),
      nodeTaintsPolicy: pick('Honor', 'Ignore'),
      ...maybe(4, () => ({ matchLabelKeys: ['pod-template-hash'] })),
    });
    const preference = { matchExpressions: [{ key: 'disk', operator: 'In', values: ['ssd'] }] };
    const spec = {
      containers: [
        {
          name: 'main',
          resources: {
            requests: {
              cpu: pick('100m', '500m', '1', '1500m'),
              ...maybe(2, () => ({ memory: pick('512Mi', '3Gi') })),
            },
          },
          ...maybe(8, () => ({ ports: [{ containerPort: 80, hostPort: 80 }] })),
        },
      ],
      affinity: {
        podAffinity: terms(12),
        podAntiAffinity: terms(4),
        ...maybe(6, () => ({
          nodeAffinity: { preferredDuringSchedulingIgnoredDuringExecution: [{ weight: 5, preference }] },
        })),
      },
      ...maybe(3, () => ({ topologySpreadConstraints: pick([HOST], [ZONE], [ZONE], [ZONE, HOST]).map(constraint) })),
      ...maybe(8, () => ({ nodeSelector: { disk: 'ssd' } })),
      ...maybe(6, () => ({
        tolerations: [pick({ key: 'pool', operator: 'Exists' }, { operator: 'Exists', effect: 'NoSchedule' })],
      })),
      ...maybe(10, () => ({ priority: 100 })),
    };
    const kind = pick('Deployment', 'Deployment', 'Deployment', 'StatefulSet');
    const more =
      kind === 'StatefulSet'
        ? { podManagementPolicy: pick('OrderedReady', 'Parallel') }
        : {
            strategy: pick(
              {},
              {},
              { type: 'Recreate' },
              { rollingUpdate: { maxSurge: pick(0, 1), maxUnavailable: 1 } },
            ),
          };
    const limits = pick({ maxUnavailable: 1 }, { minAvailable: 1 }, { minAvailable: '50%' }, { maxUnavailable: 0 });
    return [
      withSpec(workload(kind, name, 1 + below(size.replicas), spec), more),
      ...(below(2) === 0 ? [pdb(name, limits)] : []),
    ];
  });
  return { nodes, objects: workloads as any[] };
}

/** A StorageClass of local or zonal volumes, and claims on it for some of the workloads. */
function addVolumes({ below, pick }: Dice, nodes: any[], owners: any[]) {
  const local = below(2) === 0;
  const storageClass = {
    apiVersion: 'storage.k8s.io/v1',
    kind: 'StorageClass',
    metadata: { name: 'disks' },
    provisioner: local ? 'kubernetes.io/no-provisioner' : 'disk.example.com',
    volumeBindingMode: 'WaitForFirstConsumer',
  };
  const common = { storageClassName: 'disks', accessModes: ['ReadWriteOnce'] };
  const volumes = Array.from({ length: local ? 1 + below(nodes.length + 1) : 0 }, (_, at) => {
    const { labels } = pick(...nodes).metadata;
    const key = labels[ZONE] ? pick(HOST, HOST, ZONE) : HOST;
    const nodeSelectorTerms = [{ matchExpressions: [{ key, operator: 'In', values: [labels[key]] }] }];
    return {
      apiVersion: 'v1',
      kind: 'PersistentVolume',
      metadata: { name: `pv${at}` },
      spec: { ...common, capacity: { storage: pick('1Gi', '2Gi') }, nodeAffinity: { required: { nodeSelectorTerms } } },
    };
  });
  const spec = { ...common, resources: { requests: { storage: '1Gi' } } };
  const claims = owners.flatMap((owner) => {
    const { name, namespace } = owner.metadata;
    if (below(2) === 0) return [];
    if (owner.kind === 'StatefulSet') {
      owner.spec.volumeClaimTemplates = [{ metadata: { name: 'data' }, spec }];
      return [];
    }
    // The third workload names the claim of the first, so that a volume can pass from one workload to another.
    const isShared = name === 'app2' && owners[0].spec.template.spec.volumes;
    const claimName = isShared ? 'app0' : name;
    owner.spec.template.spec.volumes = [{ name: 'data', persistentVolumeClaim: { claimName } }];
    return isShared ? [] : [{ apiVersion: 'v1', kind: 'PersistentVolumeClaim', metadata: { name, namespace }, spec }];
  });
  return [storageClass, ...volumes, ...claims];
}

const millicores = (cpu: string) => parseFloat(cpu) * (cpu.endsWith('m') ? 1 : 1000);

/** Running pods for some workloads, wherever the cpu allows: other constraints are ignored during execution. */
function runningPods({ below, pick }: Dice, nodes: any[], owners: any[]) {
  const free = new Map(nodes.map(({ metadata, status }) => [metadata.name, millicores(status.allocatable.cpu)]));
  return owners.flatMap((owner) => {
    const { replicas, template, volumeClaimTemplates } = owner.spec;
    if (below(4) === 0 || volumeClaimTemplates || template.spec.volumes) return [];
    const cpu = millicores(template.spec.containers[0].resources.requests.cpu);
    const hosts = Array.from({ length: replicas }).flatMap(() => {
      const fitting = [...free].filter(([, left]) => left >= cpu);
      if (fitting.length === 0) return [];
      const [name, left] = pick(...fitting);
      free.set(name, left - cpu);
      return [name];
    });
    const pods = running(owner, hosts, { ready: below(12) > 0 }).slice(1);
    for (const { status } of pods) status.startTime = pick('2026-01-01T00:00:00Z', '2026-01-02T00:00:00Z');
    return pods;
  });
}

function daemonSet({ pick, maybe }: Dice) {
  const spec = {
    cpu: pick('100m', '500m', '1'),
    ...maybe(4, () => ({ ports: [{ containerPort: 80, hostPort: 80 }] })),
    ...maybe(4, () => ({ nodeSelector: { disk: 'ssd' } })),
    ...maybe(2, () => ({ priority: 1000 })),
  };
  const rollingUpdate = pick({ maxUnavailable: 1 }, { maxUnavailable: 2 }, { maxSurge: 1, maxUnavailable: 0 });
  return withSpec(workload('DaemonSet', 'agent', undefined, spec), { updateStrategy: { rollingUpdate } });
}

function withEndings({ below, pick, maybe }: Dice, objects: any[]): any[] {
  const owner = objects.find(({ spec }) => spec?.template);
  const pods = objects.filter(({ kind }) => kind === 'Pod');
  const policy = pick<object>({}, {}, { podReplacementPolicy: 'Failed' }, onDisruption(pick('Ignore', 'FailJob')));
  const ports = maybe(4, () => ({ ports: [{ containerPort: 80, hostPort: 80 }] }));
  const batch = job(
    'batch',
    1 + below(3),
    { backoffLimit: below(2), ...policy },
    { cpu: pick('100m', '1500m'), ...ports },
  );
  switch (below(10)) {
    case 0:
    case 1:
      return [...objects, batch, ...(below(3) === 0 ? [pdb('batch', { minAvailable: 1 })] : [])];
    case 2:
      return [...objects, pod('lone', {}, { app: pick('lone', 'app0') })];
    case 3:
      return objects.map((each) => (each === pods[0] ? held(each, pick('Running', 'Failed')) : each));
    case 4:
      return [...objects, ...webhookServedBy(owner.metadata.name)];
    case 5:
      return objects.map((each) =>
        each === owner && each.kind === 'Deployment' ? withSpec(each, { paused: true }) : each,
      );
    default:
      return objects;
  }
}

function tightQuota({ pick }: Dice, owners: any[]) {
  const total = (each: (pod: any) => number) =>
    owners.reduce((sum, { spec }) => sum + spec.replicas * each(spec.template.spec), 0);
  const cpu = total(({ containers }) => millicores(containers[0].resources.requests.cpu));
  const pods = Math.max(1, total(() => 1) + pick(-2, -1, 0, 0, 1, 2));
  return quota(
    pick<object>(
      { pods },
      { 'count/pods': pods },
      { 'requests.cpu': `${Math.max(100, cpu + pick(-1000, -100, 0, 500, 1500))}m` },
    ),
  );
}

/** Nodes and workloads, and in some clusters volumes, running pods or a DaemonSet. */
export function randomObjects(seed: number, size: Size): any[] {
  const objects = plainObjects(seed, size);
  return size.endings ? withEndings(dice(seed + 1), objects) : objects;
}

function plainObjects(seed: number, size: Size): any[] {
  const random = dice(seed);
  const { nodes, objects } = nodesAndWorkloads(random, size);
  const owners = objects.filter(({ spec }) => spec.template);
  const storage = random.below(4) === 0 && !size.noVolumes ? addVolumes(random, nodes, owners) : [];
  const configuration = size.noVolumes ? [] : addConfiguration(seed, owners);
  const pods = random.below(3) === 0 ? runningPods(random, nodes, owners) : [];
  const agents = random.below(4) === 0 ? [daemonSet(random)] : [];
  return [
    ...nodes,
    ...objects,
    ...storage,
    ...configuration,
    ...pods,
    ...agents,
    ...(size.quotas && random.below(3) === 0 ? [tightQuota(random, owners)] : []),
  ];
}

/** A random cluster at rest. */
export const randomWorld = (seed: number, size: Size) => settled(inputOf(randomObjects(seed, size)), { seed }).world;
