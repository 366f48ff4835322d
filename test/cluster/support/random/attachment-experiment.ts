import { apart, HOST, node, pdb, withSpec, workload } from '../../../support/objects.ts';
import type { KubeObject } from '../api.ts';
import { DISK_DRIVER, MANAGED, SHARE_DRIVER } from '../attacher.ts';
import type { Experiment } from '../lab.ts';
import { Dice } from './dice.ts';

/** A volume, mostly one that attaches to a single node, and its claim. */
function claimed(dice: Dice, name: string): KubeObject[] {
  const volumeName = `disk-of-${name}`;
  const csi = (driver: string) => ({ csi: { driver, volumeHandle: volumeName } });
  const others = [csi(SHARE_DRIVER), { nfs: { server: 'files.example.com', path: '/' } }];
  const source = dice.chance(80) ? csi(DISK_DRIVER) : dice.pick(others);
  const accessModes = ['ReadWriteOnce'];
  // The volume's modes count, not the claim's.
  const modes = dice.chance(10) ? [...accessModes, 'ReadWriteMany'] : accessModes;
  const size = { storage: '1Gi' };
  return [
    {
      apiVersion: 'v1',
      kind: 'PersistentVolume',
      metadata: { name: volumeName },
      spec: { accessModes: modes, capacity: size, ...source },
    },
    {
      apiVersion: 'v1',
      kind: 'PersistentVolumeClaim',
      metadata: { name },
      spec: { accessModes, resources: { requests: size }, volumeName },
    },
  ];
}

function application(dice: Dice, app: string, claimName: string): KubeObject[] {
  const term = { labelSelector: { matchLabels: { app } }, topologyKey: HOST };
  const together = { affinity: { podAffinity: { requiredDuringSchedulingIgnoredDuringExecution: [term] } } };
  const spec = {
    cpu: dice.pick(['100m', '300m', '500m']),
    volumes: [{ name: 'data', persistentVolumeClaim: { claimName } }],
    ...dice.pick([{}, {}, {}, apart(app), together]),
  };
  const kind = dice.pick(['Deployment', 'Deployment', 'Deployment', 'StatefulSet']);
  const rolling = (maxSurge: number, maxUnavailable: number) => ({ rollingUpdate: { maxSurge, maxUnavailable } });
  const more =
    kind === 'StatefulSet'
      ? { podManagementPolicy: dice.pick(['OrderedReady', 'Parallel']) }
      : { strategy: dice.pick([undefined, undefined, rolling(0, 1), rolling(1, 1), { type: 'Recreate' }]) };
  const owner = withSpec(workload(kind, app, dice.pick([1, 1, 1, 2, 2]), spec), more);
  return [owner, ...(dice.chance(40) ? [pdb(app, dice.pick([{ maxUnavailable: 1 }, { minAvailable: 1 }]))] : [])];
}

/** In turn a drain and a rollout of workloads that name claims. Now and then two workloads name the same one. */
export function attachmentExperiment(seed: number, index: number): Experiment {
  const dice = new Dice(seed, 200_000 + index);
  const nodes = dice.several(2, 3, (at) => node(`w${at + 1}`, { cpu: dice.pick(['2', '3', '4']) }));
  const apps = ['alpha', 'beta'].slice(0, dice.between(1, 2));
  const objects = [
    ...nodes.map((each) => ({ ...each, metadata: { ...each.metadata, annotations: MANAGED } })),
    ...apps.flatMap((app) => claimed(dice, app)),
    ...apps.flatMap((app) => application(dice, app, dice.chance(25) ? apps[0]! : app)),
  ];
  const id = `v${index}`;
  if (index % 2 === 1) return { id, objects, rollout: dice.pick(apps) };
  return { id, objects, disruptions: [{ drain: dice.pick(nodes).metadata.name }] };
}
