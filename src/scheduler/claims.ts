import type { Cluster } from '../model/cluster.ts';
import { groupBy } from '../model/collections.ts';
import { isExported, qualifiedName } from '../model/document.ts';
import type { Node } from '../model/node.ts';
import { BETA_REGION, BETA_ZONE, HOSTNAME, REGION, ZONE } from '../model/objects.ts';
import type { NodeSelectorTerm, SelectorRequirement } from '../model/objects.ts';
import type { Pod } from '../model/pod.ts';
import { milli } from '../model/quantity.ts';
import { labelOf, selects, termMatches } from '../model/selector.ts';
import type { ClaimObject, Storage, StorageClassObject, VolumeObject } from '../model/storage.ts';
import { inTreePluginOf } from '../model/volume-drivers.ts';
import type { Refusal } from './framework.ts';

const NO_PROVISIONER = 'kubernetes.io/no-provisioner';
const NO_VOLUME = "node(s) didn't find available persistent volumes to bind";
const NODE_LOCAL_PROVISIONER = /local|lvm|hostpath/i;

export interface PodClaims {
  bound: VolumeObject[];
  /** Claims that are bound once the pod has a node: those that have selected one, then the rest, smallest first. */
  waiting: ClaimObject[];
  /** What had to be assumed, because the input lacks a claim, volume or class. */
  assumed: string[];
}

const sizeOf = (claim: ClaimObject): bigint => milli(claim.spec?.resources?.requests?.['storage']);
const capacityOf = (volume: VolumeObject): bigint => milli(volume.spec?.capacity?.['storage']);
const selectedNodeOf = ({ metadata }: ClaimObject): string | undefined =>
  metadata.annotations?.['volume.kubernetes.io/selected-node'];

function labelledZones({ labels }: VolumeObject['metadata']): string[] | undefined {
  return (labelOf(labels, ZONE) ?? labelOf(labels, BETA_ZONE))?.split('__');
}

/**
 * A volume's node affinity. On a node where a CSI driver has taken over an in-tree volume, the volume's zone, from its
 * affinity or else its labels, is looked for under the driver's own key.
 */
export function volumeTerms({ metadata, spec }: VolumeObject, node: Node): NodeSelectorTerm[] | undefined {
  const terms = spec?.nodeAffinity?.required?.nodeSelectorTerms;
  const zoneKey = spec?.csi ? undefined : inTreePluginOf(spec)?.zoneKey;
  if (!zoneKey || node.labels[zoneKey] === undefined) return terms;
  const keys = new Map([
    [ZONE, zoneKey],
    [BETA_ZONE, zoneKey],
    [BETA_REGION, REGION],
  ]);
  const values = labelledZones(metadata);
  if (!terms) return values && [{ matchExpressions: [{ key: zoneKey, operator: 'In', values }] }];
  return terms.map((term) => ({
    ...term,
    matchExpressions: term.matchExpressions?.map((each) => ({ ...each, key: keys.get(each.key) ?? each.key })),
  }));
}

/** Only labels are compared: a term's `matchFields` always passes. */
export function reaches(volume: VolumeObject, node: Node): boolean {
  return (
    volumeTerms(volume, node)?.some(({ matchExpressions, matchFields }) =>
      matchExpressions?.length ? termMatches({ matchExpressions }, node) : Boolean(matchFields?.length),
    ) ?? true
  );
}

function isReservedFor(volume: VolumeObject, claim: ClaimObject): boolean {
  const ref = volume.spec?.claimRef;
  return ref !== undefined && qualifiedName(ref) === qualifiedName(claim.metadata);
}

function isFreeFor(storage: Storage, volume: VolumeObject, claim: ClaimObject): boolean {
  const { spec = {}, status, metadata } = volume;
  const { accessModes = [], selector, volumeAttributesClassName } = claim.spec ?? {};
  return (
    !spec.claimRef &&
    !storage.reserved.has(volume) &&
    (status?.phase ?? 'Available') === 'Available' &&
    spec.volumeAttributesClassName === volumeAttributesClassName &&
    accessModes.every((mode) => spec.accessModes?.includes(mode)) &&
    (!selector || selects(selector, metadata.labels))
  );
}

/** The existing volumes that could serve a claim, best first. */
function volumesFor(storage: Storage, claim: ClaimObject): VolumeObject[] {
  const fitting = (storage.volumesOfClass.get(storage.classNameOf(claim) ?? '') ?? []).filter(
    (volume) =>
      capacityOf(volume) >= sizeOf(claim) &&
      !volume.metadata.deletionTimestamp &&
      (volume.spec?.volumeMode ?? 'Filesystem') === (claim.spec?.volumeMode ?? 'Filesystem'),
  );
  const reserved = fitting.find((volume) => isReservedFor(volume, claim));
  if (reserved) return [reserved];
  return fitting
    .filter((volume) => isFreeFor(storage, volume, claim))
    .sort((a, b) => Number(capacityOf(a) - capacityOf(b)));
}

/** An immediate claim is bound without regard to the pod. It holds the pod up only if it is seen to, or nothing can serve it. */
function sortImmediateClaim(storage: Storage, claim: ClaimObject, claims: PodClaims): string | undefined {
  const { name } = claim.metadata;
  const storageClass = storage.classOf(claim);
  const seenPending = isExported(claim) && claim.status?.phase === 'Pending' && storage.classes.size > 0;
  const served = volumesFor(storage, claim).length > 0;
  if (seenPending || (storageClass?.provisioner === NO_PROVISIONER && !served && storage.volumes.size > 0))
    return 'pod has unbound immediate PersistentVolumeClaims';
  if (served) claims.waiting.push(claim);
  else if (storageClass) claims.assumed.push(`the claim ${name} binds at once, in a zone that is not known yet`);
  else claims.assumed.push(`the StorageClass of claim ${name} is not in the input, and is taken to bind`);
  return undefined;
}

function sortClaim(storage: Storage, claim: ClaimObject, claims: PodClaims): string | undefined {
  const { name, deletionTimestamp } = claim.metadata;
  const volumeName = claim.spec?.volumeName;
  if (claim.status?.phase === 'Lost')
    return `persistentvolumeclaim "${name}" bound to non-existent persistentvolume "${volumeName}"`;
  if (deletionTimestamp) return `persistentvolumeclaim "${name}" is being deleted`;
  const volume = storage.volumeOf(claim);
  if (volume) {
    claims.bound.push(volume);
  } else if (volumeName) {
    claims.assumed.push(`the volume of claim ${name} is not in the input, and is taken to reach every node`);
  } else if (storage.classOf(claim)?.volumeBindingMode === 'WaitForFirstConsumer') {
    claims.waiting.push(claim);
  } else {
    return sortImmediateClaim(storage, claim, claims);
  }
  return undefined;
}

/** Sorts a pod's claims by what they ask of a node. */
export function claimsOf(storage: Storage, pod: Pod): PodClaims | Refusal {
  const claims: PodClaims = { bound: [], waiting: [], assumed: [] };
  for (const use of pod.template.claims) {
    const claim = storage.claimOf(pod, use);
    if (claim) {
      const refusal = sortClaim(storage, claim, claims);
      if (refusal) return { refusal };
    } else if (storage.listsClaims && pod.template.placed.size === 0 && pod.source && !pod.node) {
      return { refusal: `persistentvolumeclaim "${use.name}" not found` };
    } else {
      claims.assumed.push(`the claim ${use.name} is not in the input, and is taken to bind on any node`);
    }
  }
  const isOpen = (claim: ClaimObject): number => Number(selectedNodeOf(claim) === undefined);
  claims.waiting.sort((a, b) => isOpen(a) - isOpen(b) || (isOpen(a) && Number(sizeOf(a) - sizeOf(b))));
  return claims;
}

/** A class's `allowedTopologies`, as node selector terms. */
export function allowedTerms({ allowedTopologies = [] }: StorageClassObject): NodeSelectorTerm[] {
  return allowedTopologies.map(({ matchLabelExpressions = [] }) => ({
    matchExpressions: matchLabelExpressions.map((each): SelectorRequirement => ({ ...each, operator: 'In' })),
  }));
}

function provisioningFault(storage: Storage, claim: ClaimObject, node: Node): string | undefined {
  const storageClass = storage.classOf(claim);
  if (!storageClass) return NO_VOLUME;
  const { provisioner = NO_PROVISIONER, metadata } = storageClass;
  const terms = allowedTerms(storageClass);
  if (provisioner === NO_PROVISIONER || (terms.length > 0 && !terms.some((term) => termMatches(term, node))))
    return NO_VOLUME;
  const hasCapacity =
    !storage.capacityDrivers.has(provisioner) ||
    storage.capacities.some(
      ({ storageClassName, nodeTopology, capacity, maximumVolumeSize }) =>
        storageClassName === metadata.name &&
        selects(nodeTopology, node.labels) &&
        milli(maximumVolumeSize ?? capacity) >= sizeOf(claim),
    );
  return hasCapacity ? undefined : 'node(s) did not have enough free storage';
}

/** For each waiting claim, its volume, or undefined if one is provisioned. */
export type Volumes = (VolumeObject | undefined)[];

/** The volumes that the claims would get on this node. */
export function matchClaims(
  storage: Storage,
  waiting: readonly ClaimObject[],
  node: Node,
): { volumes: Volumes } | { reason: string; claim: ClaimObject } {
  const elsewhere = waiting.find((claim) => (selectedNodeOf(claim) ?? node.name) !== node.name);
  if (elsewhere) return { reason: NO_VOLUME, claim: elsewhere };
  const volumes: Volumes = [];
  for (const claim of waiting) {
    const free = selectedNodeOf(claim) === undefined ? volumesFor(storage, claim) : [];
    const volume = free.find((each) => !volumes.includes(each) && reaches(each, node));
    const reason = volume ? undefined : provisioningFault(storage, claim, node);
    if (reason) return { reason, claim };
    volumes.push(volume);
  }
  return { volumes };
}

/** The same for volumes of one size that serve the same claims on the same nodes. */
export function volumeLikeness(volume: VolumeObject | undefined): string {
  const { nodeAffinity, accessModes, csi } = volume?.spec ?? {};
  return JSON.stringify([
    nodeAffinity,
    accessModes,
    csi?.driver ?? inTreePluginOf(volume?.spec)?.driver,
    volume?.metadata.labels,
  ]);
}

/** Each distinct way to bind the pod's claims on a feasible node. Any of the smallest volumes that fit may be taken. */
export function volumeChoices(storage: Storage, pod: Pod, node: Node): Volumes[] {
  const claims = claimsOf(storage, pod);
  let ways: Volumes[] = [[]];
  for (const claim of 'refusal' in claims ? [] : claims.waiting) {
    const near =
      selectedNodeOf(claim) === undefined ? volumesFor(storage, claim).filter((each) => reaches(each, node)) : [];
    ways = ways.flatMap((taken): Volumes[] => {
      const free = near.filter((each) => !taken.includes(each));
      if (free.length === 0) return provisioningFault(storage, claim, node) ? [] : [[...taken, undefined]];
      const smallest = free.filter((each) => capacityOf(each) === capacityOf(free[0]!));
      return [...groupBy(smallest, volumeLikeness).values()].map(([volume]) => [...taken, volume]);
    });
  }
  return ways;
}

/** A new volume is taken to lie where its driver says, or else on the node or in the zone, unless it is shared. */
function provisioned(storage: Storage, claim: ClaimObject, node: Node): VolumeObject {
  const driver = storage.driverOf(claim) ?? '';
  const declared = storage.driversOfNode.get(node.name)?.find(({ name }) => name === driver);
  const shared = claim.spec?.accessModes?.includes('ReadWriteMany');
  const keys = declared
    ? (declared.topologyKeys ?? [])
    : shared
      ? []
      : [NODE_LOCAL_PROVISIONER.test(driver) ? HOSTNAME : ZONE];
  const matchExpressions = keys.flatMap((key): SelectorRequirement[] => {
    const value = labelOf(node.labels, key);
    return value === undefined ? [] : [{ key, operator: 'In', values: [value] }];
  });
  const nodeAffinity =
    matchExpressions.length > 0 ? { required: { nodeSelectorTerms: [{ matchExpressions }] } } : undefined;
  const metadata = { name: `pvc-${claim.metadata.name}` };
  return { apiVersion: 'v1', kind: 'PersistentVolume', metadata, spec: { csi: { driver }, nodeAffinity } };
}

/** Binds the waiting claims of a pod that has been given this node. */
export function bindClaims({ storage, journal }: Cluster, pod: Pod, node: Node, volumes?: Volumes): void {
  const claims = claimsOf(storage, pod);
  if ('refusal' in claims) return;
  const match = volumes ? { volumes } : matchClaims(storage, claims.waiting, node);
  if ('reason' in match) return;
  for (const [at, claim] of claims.waiting.entries()) {
    const volume = match.volumes[at] ?? provisioned(storage, claim, node);
    journal.set(storage.bindings, qualifiedName(claim.metadata), volume);
    journal.set(storage.reserved, volume, qualifiedName(claim.metadata));
  }
}

/** Whether binding a claim could tie its pod to one node by name. */
export function mayPinToNode({ classes, driversOfNode, capacities, claims }: Storage): boolean {
  return (
    capacities.length > 0 ||
    [...classes.values()].some(({ provisioner = '' }) => NODE_LOCAL_PROVISIONER.test(provisioner)) ||
    [...driversOfNode.values()].flat().some(({ topologyKeys }) => topologyKeys?.includes(HOSTNAME)) ||
    [...claims.values()].some((claim) => !claim.spec?.volumeName && selectedNodeOf(claim))
  );
}
