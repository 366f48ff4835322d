import type { Cluster } from '../../model/cluster.ts';
import { memo } from '../../model/collections.ts';
import type { Node } from '../../model/node.ts';
import { claimKey } from '../../model/pod.ts';
import type { Pod } from '../../model/pod.ts';
import type { ClaimObject, Storage } from '../../model/storage.ts';
import { IN_TREE_PLUGINS, inTreePluginOf } from '../../model/volume-drivers.ts';
import { ANY_VOLUME, STATIC, volumeKeys } from '../declaration.ts';
import type { Context, FilterPlugin, Plugin } from '../framework.ts';

/** The scheduler leaves out the volumes of some in-tree plugins, though a CSI driver serves them. */
function isCounted(storage: Storage, claim: ClaimObject): boolean {
  const volume = storage.volumes.get(claim.spec?.volumeName ?? '');
  const provisioner = storage.classOf(claim)?.provisioner;
  const plugin = volume
    ? inTreePluginOf(volume.spec)
    : IN_TREE_PLUGINS.find((each) => each.provisioner === provisioner);
  return plugin?.counted ?? true;
}

function addInlineDisks({ template }: Pod, volumes: Map<string, Set<string>>): void {
  for (const volume of template.spec.volumes ?? []) {
    const id = volume.awsElasticBlockStore?.volumeID ?? volume.gcePersistentDisk?.pdName;
    if (id) memo(volumes, inTreePluginOf(volume)!.driver, () => new Set()).add(id);
  }
}

/** The distinct volumes of some pods, by CSI driver. */
function volumesOf(storage: Storage, pods: readonly Pod[]): Map<string, Set<string>> {
  const volumes = new Map<string, Set<string>>();
  for (const pod of pods) {
    for (const use of pod.template.claims) {
      const claim = storage.claimOf(pod, use);
      const driver = claim && isCounted(storage, claim) && storage.driverOf(claim);
      if (driver) memo(volumes, driver, () => new Set()).add(claim.spec?.volumeName ?? claimKey(pod, use));
    }
    if (pod.template.disks.length > 0) addInlineDisks(pod, volumes);
  }
  return volumes;
}

function attachedTo(storage: Storage, node: Node, driver: string): string[] {
  return (storage.attachmentsOfNode.get(node.name) ?? []).flatMap(({ attacher, source }) =>
    attacher === driver ? (source?.persistentVolumeName ?? []) : [],
  );
}

/** Describes the first driver whose limit the wanted volumes would exceed. */
function excessOn(
  { storage, features }: Cluster,
  node: Node,
  wanted: ReadonlyMap<string, Set<string>>,
): string | undefined {
  for (const { name, allocatable } of storage.driversOfNode.get(node.name) ?? []) {
    const limit = allocatable?.count;
    const own = wanted.get(name);
    if (limit === undefined || !own) continue;
    const mounted = volumesOf(storage, node.pods).get(name) ?? new Set();
    const added = [...own].filter((volume) => !mounted.has(volume)).length;
    const { size } = new Set([...mounted, ...(features.attachmentsInLimits ? attachedTo(storage, node, name) : [])]);
    if (added > 0 && size + added > limit) return `${name} has ${size} of ${limit} volumes attached`;
  }
  return undefined;
}

function filter({ cluster }: Context): FilterPlugin {
  const { storage, claimsInUse } = cluster;
  // Up to this many claims, whatever their drivers, a node cannot be over any limit.
  const surelyHolds = Float64Array.from(cluster.nodes, ({ name }) => {
    const limits = (storage.driversOfNode.get(name) ?? []).map(({ allocatable }) => allocatable?.count ?? Infinity);
    return Math.min(...limits) - (storage.attachmentsOfNode.get(name)?.length ?? 0);
  });
  return (pod) => {
    const own = pod.template.claims.length + pod.template.disks.length;
    if (own === 0 || storage.driversOfNode.size === 0) return undefined;
    const wanted = volumesOf(storage, [pod]);
    if (wanted.size === 0) return undefined;
    const excess = (node: Node): string | undefined => excessOn(cluster, node, wanted);
    const required = cluster.features.volumeLimitScaling
      ? [...wanted.keys()].filter((name) => storage.requiredDrivers.has(name))
      : [];
    // A new node is assumed to get every driver.
    const missing = ({ name, launch }: Node): string | undefined =>
      required.find((driver) => !launch && !storage.driversOfNode.get(name)?.some((each) => each.name === driver));
    return {
      passes: (node) =>
        (required.length === 0 || missing(cluster.nodes[node]!) === undefined) &&
        (claimsInUse[node]! + own <= surelyHolds[node]! || excess(cluster.nodes[node]!) === undefined),
      reject: (node) => {
        const absent = missing(node) && `${missing(node)} CSI driver is not installed on the node`;
        return {
          reasons: [absent ?? 'node(s) exceed max volume count'],
          resolvable: true,
          details: () => [absent ?? excess(node) ?? ''],
        };
      },
    };
  };
}

export const nodeVolumeLimits: Plugin = {
  name: 'NodeVolumeLimits',
  filter,
  declares: {
    ...STATIC,
    scope: 'node',
    holds: volumeKeys,
    watches: volumeKeys,
    constraints: (_, passes) => (passes ? [{ kind: 'steady', passes, key: ANY_VOLUME }] : []),
    reads:
      ({ storage }) =>
      (node) => {
        const drivers = storage.driversOfNode.get(node.name);
        return drivers?.map(({ name, allocatable }) => [name, allocatable, attachedTo(storage, node, name)]);
      },
  },
};
