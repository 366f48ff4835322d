import { pod, ZONE } from '../../../support/objects.ts';
import type { KubeObject } from '../api.ts';
import { readyNode } from '../kubelet.ts';
import { Dice } from './dice.ts';
import type { SchedulingCase } from './scheduling-case.ts';

const STORAGE = 'storage.k8s.io/v1';
const BETA_ZONE = 'failure-domain.beta.kubernetes.io/zone';
const ZONES = ['r-a', 'r-b', 'r-c'];
const PLUGINS = [
  {
    name: 'kubernetes.io/aws-ebs',
    driver: 'ebs.csi.aws.com',
    key: 'topology.ebs.csi.aws.com/zone',
    source: (id: number) => ({ awsElasticBlockStore: { volumeID: `vol-${id}` } }),
  },
  {
    name: 'kubernetes.io/gce-pd',
    driver: 'pd.csi.storage.gke.io',
    key: 'topology.gke.io/zone',
    source: (id: number) => ({ gcePersistentDisk: { pdName: `disk-${id}` } }),
  },
];
type Plugin = (typeof PLUGINS)[number];

const SPEC = { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } };

/** A node and, if the CSI driver runs on it, its CSINode. */
function nodeWithDriver(dice: Dice, name: string, plugin: Plugin): KubeObject[] {
  const zone = dice.pick(ZONES);
  const labels = { [ZONE]: zone, [BETA_ZONE]: dice.maybe(30, () => zone) };
  if (dice.chance(15)) return [readyNode(name, { labels })];
  const annotations = { 'storage.alpha.kubernetes.io/migrated-plugins': plugin.name };
  const drivers = [{ name: plugin.driver, nodeID: name, allocatable: { count: dice.between(1, 3) } }];
  return [
    readyNode(name, { labels: { ...labels, [plugin.key]: zone } }),
    { apiVersion: STORAGE, kind: 'CSINode', metadata: { name, annotations }, spec: { drivers } },
  ];
}

function inTreeClaim(dice: Dice, id: number, namespace: string, plugin: Plugin): KubeObject[] {
  const name = `${namespace}-${id}`;
  const [key, zone] = [dice.pick([ZONE, BETA_ZONE]), dice.pick(ZONES)];
  const nodeSelectorTerms = [{ matchExpressions: [{ key, operator: 'In', values: [zone] }] }];
  const spec = {
    accessModes: SPEC.accessModes,
    capacity: SPEC.resources.requests,
    claimRef: { namespace, name },
    nodeAffinity: dice.maybe(70, () => ({ required: { nodeSelectorTerms } })),
    ...plugin.source(id),
  };
  const labels = dice.maybe(60, () => ({ [key]: zone }));
  const metadata = { name, namespace, annotations: { 'pv.kubernetes.io/bind-completed': 'yes' } };
  return [
    { apiVersion: 'v1', kind: 'PersistentVolume', metadata: { name, labels }, spec, status: { phase: 'Bound' } },
    { apiVersion: 'v1', kind: 'PersistentVolumeClaim', metadata, spec: { ...SPEC, volumeName: name } },
  ];
}

/** Pods with in-tree volumes, bound or inline, and with generic ephemeral volumes, on nodes with low attach limits. */
export function volumeKindsCase(seed: number, index: number, probes: number): SchedulingCase {
  const dice = new Dice(seed, 300_000 + index);
  const plugin = PLUGINS[index % PLUGINS.length]!;
  const namespace = `volumes-${index}`;
  const nodes = dice.several(2, 5, (at) => `n${at}`);
  const storageClass = (name: string, provisioner: string, more = {}) => ({
    apiVersion: STORAGE,
    kind: 'StorageClass',
    metadata: { name },
    provisioner,
    volumeBindingMode: 'WaitForFirstConsumer',
    ...more,
  });
  const classes = [
    storageClass('in-tree', plugin.name),
    storageClass('csi', plugin.driver),
    storageClass('zonal', plugin.driver, {
      allowedTopologies: [{ matchLabelExpressions: [{ key: ZONE, values: [dice.pick(ZONES)] }] }],
    }),
    storageClass('static', 'kubernetes.io/no-provisioner'),
  ];
  const ephemeral = () => ({
    ephemeral: { volumeClaimTemplate: { spec: { ...SPEC, storageClassName: dice.pick(classes).metadata.name } } },
  });
  const bound = () => ({ persistentVolumeClaim: { claimName: `${namespace}-${dice.between(0, 4)}` } });
  const inline = () => plugin.source(dice.between(10, 13));
  const podWith = (name: string, kinds: (() => object)[], nodeName?: string): KubeObject => {
    const volumes = dice.subset(kinds, 45).map((make, at) => ({ name: `v${at}`, ...make() }));
    return { ...pod(name, { nodeName, volumes }), metadata: { name, namespace } };
  };
  const placed = nodes.map((name, at) => ({
    ...podWith(`placed-${at}`, [ephemeral, bound, inline], name),
    status: { phase: 'Running' },
  }));
  return {
    objects: [
      { apiVersion: 'v1', kind: 'Namespace', metadata: { name: namespace } },
      ...classes,
      ...nodes.flatMap((name) => nodeWithDriver(dice, name, plugin)),
      ...dice.several(5, 5, (id) => inTreeClaim(dice, id, namespace, plugin)).flat(),
    ],
    placed,
    probes: dice.several(probes, probes, (at) => podWith(`probe-${at}`, [ephemeral, ephemeral, bound, inline])),
  };
}
