import { apart, pdb, HOST, node, pod, spread, withSpec, workload, ZONE } from '../../../support/objects.ts';
import type { KubeObject } from '../api.ts';
import { CRASHES } from '../isolate.ts';
import type { Experiment } from '../lab.ts';
import { Dice } from './dice.ts';

const APPS = ['alpha', 'beta', 'gamma', 'delta'];
const URGENT = { apiVersion: 'scheduling.k8s.io/v1', kind: 'PriorityClass', metadata: { name: 'urgent' }, value: 100 };

function placement(dice: Dice, app: string) {
  const key = dice.pick([HOST, HOST, ZONE]);
  const beside = { labelSelector: { matchLabels: { app: dice.pick(APPS.slice(0, 2)) } }, topologyKey: key };
  return dice.pick([
    {},
    {},
    {},
    apart(app, key),
    apart(app, key),
    apart(dice.pick(APPS)),
    { affinity: { podAffinity: { requiredDuringSchedulingIgnoredDuringExecution: [beside] } } },
    spread(app, key),
    spread(app, key, {
      maxSkew: dice.pick([1, 2]),
      nodeTaintsPolicy: dice.maybe(60, () => 'Honor'),
      matchLabelKeys: dice.maybe(40, () => ['pod-template-hash']),
    }),
    spread(app, key, { whenUnsatisfiable: 'ScheduleAnyway' }),
    { ports: [{ containerPort: 443, hostPort: 443 }] },
    { nodeSelector: { disk: 'ssd' } },
  ]);
}

function tolerations(dice: Dice) {
  return dice.maybe(25, () => [
    dice.pick([
      { key: 'dedicated', operator: 'Exists' },
      { key: 'dedicated', operator: 'Exists' },
      { operator: 'Exists' },
      { operator: 'Exists', effect: 'NoExecute' },
      { key: 'node.kubernetes.io/unschedulable', operator: 'Exists' },
    ]),
  ]);
}

function rolling(dice: Dice, kind: string) {
  if (kind === 'StatefulSet') {
    const updateStrategy = dice.maybe(20, () => ({ type: 'RollingUpdate', rollingUpdate: { partition: 1 } }));
    return { podManagementPolicy: dice.pick(['OrderedReady', 'Parallel']), updateStrategy };
  }
  const [maxSurge, maxUnavailable] = dice.pick<(number | string)[]>([
    [0, 1],
    [1, 0],
    [0, '50%'],
    ['100%', 0],
  ]);
  const rollingUpdate = { maxSurge, maxUnavailable };
  if (kind === 'DaemonSet') return { updateStrategy: dice.maybe(60, () => ({ rollingUpdate })) };
  const both = { rollingUpdate: { maxSurge: 1, maxUnavailable: 1 } };
  return {
    strategy: dice.pick([undefined, undefined, { rollingUpdate }, { rollingUpdate }, both, { type: 'Recreate' }]),
  };
}

/** A claim for each ordinal, bound to a disk in one of `zones`. */
function withDisks(dice: Dice, set: KubeObject, zones: string[]): KubeObject[] {
  const accessModes = ['ReadWriteOnce'];
  const spec = { accessModes, resources: { requests: { storage: '1Gi' } } };
  set.spec.volumeClaimTemplates = [{ metadata: { name: 'data' }, spec }];
  return Array.from({ length: set.spec.replicas }, (_, ordinal) => {
    const name = `data-${set.metadata.name}-${ordinal}`;
    const volumeName = `disk-of-${name}`;
    const nodeSelectorTerms = [{ matchExpressions: [{ key: ZONE, operator: 'In', values: [dice.pick(zones)] }] }];
    const csi = { driver: 'disk.example.com', volumeHandle: name };
    const volume = {
      accessModes,
      csi,
      capacity: { storage: '1Gi' },
      nodeAffinity: { required: { nodeSelectorTerms } },
    };
    const metadata = { name, annotations: { 'pv.kubernetes.io/bind-completed': 'yes' } };
    return [
      { apiVersion: 'v1', kind: 'PersistentVolumeClaim', metadata, spec: { ...spec, volumeName } },
      { apiVersion: 'v1', kind: 'PersistentVolume', metadata: { name: volumeName }, spec: volume },
    ];
  }).flat();
}

function randomPdb(dice: Dice, app: string, name: string) {
  const limit = dice.pick([
    { maxUnavailable: 1 },
    { maxUnavailable: 1 },
    { maxUnavailable: dice.pick([0, 2, '34%']) },
    { minAvailable: dice.pick([1, 1, 2, '50%']) },
  ]);
  return pdb(app, { ...limit, unhealthyPodEvictionPolicy: dice.maybe(25, () => 'AlwaysAllow') }, name);
}

function application(dice: Dice, app: string, kind: string, zones: string[]): KubeObject[] {
  const common = { tolerations: tolerations(dice), priorityClassName: dice.maybe(12, () => 'urgent') };
  if (kind === 'DaemonSet') {
    const ports = dice.maybe(30, () => [{ containerPort: 9100, hostPort: 9100 }]);
    return [
      withSpec(
        workload(kind, app, undefined, { ...common, ports, cpu: dice.pick(['100m', '500m']) }),
        rolling(dice, kind),
      ),
    ];
  }
  // A pod that is still to be placed is taken to turn Ready, so those that crash are ones that always find a node.
  const crashes = dice.chance(6);
  const spec = crashes ? { cpu: '0', priorityClassName: 'urgent' } : { ...common, ...placement(dice, app) };
  const cpu = dice.pick(['100m', '300m', '500m', '800m']);
  const owner = withSpec(workload(kind, app, dice.between(1, 4), { cpu, ...spec }), rolling(dice, kind));
  if (crashes) owner.spec.template.metadata.annotations = { [CRASHES]: 'true' };
  const disks = kind === 'StatefulSet' && !crashes && dice.chance(40) ? withDisks(dice, owner, zones) : [];
  const pdbs = [dice.chance(55) && app, dice.chance(4) && `${app}-too`].filter((name) => name !== false);
  return [owner, ...disks, ...pdbs.map((name) => randomPdb(dice, app, name))];
}

/** In turn a drain, a rollout and a loss, on a cluster of up to five nodes. Some drains and losses come in pairs. */
export function randomExperiment(seed: number, index: number): Experiment {
  const dice = new Dice(seed, index);
  const zoneCount = dice.between(2, 3);
  const nodes = dice.several(3, 5, (at) =>
    node(`w${at + 1}`, {
      zone: 'abc'[at % zoneCount],
      cpu: dice.pick(['2', '2', '3', '4']),
      labels: dice.chance(60) ? { disk: 'ssd' } : {},
      taints: at === 0 ? [] : dice.maybe(10, () => [{ key: 'dedicated', effect: 'NoSchedule' }]),
    }),
  );
  const zones = ['a', 'b', 'c'].slice(0, zoneCount);
  const apps = APPS.slice(0, dice.between(2, 4));
  const kinds = ['Deployment', 'Deployment', 'Deployment', 'StatefulSet', 'StatefulSet', 'DaemonSet'];
  const objects = [
    URGENT,
    ...nodes,
    ...apps.flatMap((app) => application(dice, app, dice.pick(kinds), zones)),
    ...(dice.chance(15) ? [pod('lone', { cpu: '300m' })] : []),
  ];
  const id = `x${index}`;
  if (index % 3 === 1) return { id, objects, rollout: dice.pick(apps) };
  const names = nodes.map(({ metadata }) => metadata.name);
  const first = dice.pick(names);
  const second = dice.maybe(20, () => ({ drain: dice.pick(names.filter((name) => name !== first)) }));
  if (index % 3 === 0) return { id, objects, disruptions: [{ drain: first }, ...(second ? [second] : [])] };
  if (second) return { id, objects, disruptions: [{ lose: first }, second] };
  return { id, objects, disruptions: [{ lose: dice.chance(30) ? `${ZONE}=b` : first }] };
}

/** A drain or a rollout on what an experiment has left: dead and cordoned nodes, Pending pods, half a rollout. */
export function sequelTo({ id, objects }: Experiment, seed: number, index: number): Experiment {
  const dice = new Dice(seed, 100_000 + index);
  const named = (kinds: RegExp) => objects.filter(({ kind }) => kinds.test(kind)).map(({ metadata }) => metadata.name);
  if (dice.chance(50)) return { id, objects, rollout: dice.pick(named(/^(Deployment|StatefulSet|DaemonSet)$/)) };
  return { id, objects, disruptions: [{ drain: dice.pick(named(/^Node$/)) }] };
}
