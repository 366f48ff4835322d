import { HOST, ZONE } from '../../../support/objects.ts';
import type { KubeObject } from '../api.ts';
import type { Dice } from './dice.ts';
import { ZONES } from './pods.ts';
import type { Surroundings } from './pods.ts';

const DRIVER = 'disk.example.com';
const POOL = 'pool.example.com';
const STORAGE = 'storage.k8s.io/v1';

function storageClass(name: string, provisioner: string, more = {}) {
  const volumeBindingMode = 'WaitForFirstConsumer';
  return { apiVersion: STORAGE, kind: 'StorageClass', metadata: { name }, provisioner, volumeBindingMode, ...more };
}

export const STORAGE_CLASSES = [
  storageClass('local', 'kubernetes.io/no-provisioner'),
  storageClass('anywhere', DRIVER),
  storageClass('zonal', DRIVER, {
    allowedTopologies: [{ matchLabelExpressions: [{ key: ZONE, values: ['a', 'b'] }] }],
  }),
  storageClass('pooled', POOL),
  storageClass('immediate', DRIVER, { volumeBindingMode: 'Immediate' }),
  { apiVersion: STORAGE, kind: 'CSIDriver', metadata: { name: POOL }, spec: { storageCapacity: true } },
];

const reaching = (key: string, value: string) => ({
  required: { nodeSelectorTerms: [{ matchExpressions: [{ key, operator: 'In', values: [value] }] }] },
});

function volume(name: string, spec: object, labels?: object) {
  return {
    apiVersion: 'v1',
    kind: 'PersistentVolume',
    metadata: { name, labels },
    spec: { capacity: { storage: '5Gi' }, accessModes: ['ReadWriteOnce'], ...spec },
    status: { phase: 'claimRef' in spec ? 'Bound' : 'Available' },
  };
}

function claim(metadata: object, spec: object) {
  const defaults = { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '5Gi' } } };
  return { apiVersion: 'v1', kind: 'PersistentVolumeClaim', metadata, spec: { ...defaults, ...spec } };
}

function boundClaim(dice: Dice, name: string, namespace: string): KubeObject[] {
  const accessModes = [dice.pick(['ReadWriteOnce', 'ReadWriteMany', 'ReadWriteOncePod'])];
  const zoneKey = dice.pick([ZONE, 'failure-domain.beta.kubernetes.io/zone']);
  const labels = dice.maybe(30, () => ({ [zoneKey]: dice.pick([...ZONES, 'a__b']) }));
  const spec = {
    accessModes,
    claimRef: { namespace, name },
    csi: { driver: DRIVER, volumeHandle: name },
    nodeAffinity: dice.maybe(40, () => reaching(ZONE, dice.pick(ZONES))),
  };
  const annotations = { 'pv.kubernetes.io/bind-completed': 'yes' };
  return [claim({ name, namespace, annotations }, { accessModes, volumeName: name }), volume(name, spec, labels)];
}

function waitingClaim(dice: Dice, name: string, namespace: string, nodes: string[]): KubeObject {
  const storageClassName = dice.pick(['local', 'local', 'local', 'anywhere', 'zonal', 'pooled', 'pooled', 'immediate']);
  const annotations = dice.maybe(10, () => ({ 'volume.kubernetes.io/selected-node': dice.pick(nodes) }));
  const spec = {
    storageClassName,
    resources: { requests: { storage: dice.pick(['1Gi', '5Gi', '8Gi']) } },
    selector: dice.maybe(15, () => ({ matchLabels: { speed: 'fast' } })),
    volumeMode: dice.maybe(10, () => 'Block'),
  };
  return claim({ name, namespace, annotations }, spec);
}

/** Claims of the first namespace, the volumes behind them, and each node's limits. */
export function randomStorage(dice: Dice, { nodes, namespaces }: Surroundings): KubeObject[] {
  const namespace = namespaces[0]!;
  const localVolume = (at: number) => {
    const spec = {
      storageClassName: 'local',
      capacity: { storage: dice.pick(['2Gi', '5Gi', '10Gi']) },
      volumeMode: dice.maybe(15, () => 'Block'),
      local: { path: '/mnt/disk' },
      nodeAffinity: reaching(HOST, dice.pick(nodes)),
    };
    return volume(`local-${at}`, spec, { speed: dice.pick(['fast', 'slow']) });
  };
  const csiNode = (name: string) => ({
    apiVersion: STORAGE,
    kind: 'CSINode',
    metadata: { name },
    spec: {
      drivers: [{ name: DRIVER, nodeID: name, allocatable: dice.maybe(80, () => ({ count: dice.between(0, 2) })) }],
    },
  });
  const capacity = (zone: string) => ({
    apiVersion: STORAGE,
    kind: 'CSIStorageCapacity',
    metadata: { name: zone, namespace },
    storageClassName: 'pooled',
    nodeTopology: { matchLabels: { [ZONE]: zone } },
    capacity: dice.pick(['4Gi', '20Gi']),
    maximumVolumeSize: dice.maybe(30, () => '6Gi'),
  });
  const attachment = (nodeName: string) => ({
    apiVersion: STORAGE,
    kind: 'VolumeAttachment',
    metadata: { name: nodeName },
    spec: { attacher: DRIVER, nodeName, source: { persistentVolumeName: `bound-${dice.between(0, 3)}` } },
  });
  return [
    ...dice.several(4, 6, (at) => boundClaim(dice, `bound-${at}`, namespace)).flat(),
    ...dice.several(4, 6, (at) => waitingClaim(dice, `waiting-${at}`, namespace, nodes)),
    ...dice.several(3, 9, localVolume),
    ...dice.subset(nodes, 60).map(csiNode),
    ...dice.subset(nodes, 20).map(attachment),
    ...dice.subset(ZONES, 80).map(capacity),
  ];
}

/** A pod's volumes: some of `claims`, now and then one that does not exist, or a disk that is named in place. */
export function randomVolumes(dice: Dice, claims: string[]): object[] {
  if (dice.chance(20)) {
    const iscsi = { targetPortal: 'disks.example.com', iqn: 'iqn.2020-01.com.example:disk', lun: 0 };
    return [{ name: 'inline', iscsi: { ...iscsi, readOnly: dice.chance(50) } }];
  }
  const names = new Set(dice.several(1, 2, () => (dice.chance(3) ? 'missing' : dice.pick(claims))));
  return [...names].map((claimName) => ({ name: claimName, persistentVolumeClaim: { claimName } }));
}
