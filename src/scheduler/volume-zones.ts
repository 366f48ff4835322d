// Volumes that lie, or may come to lie, in different zones.
import type { Cluster } from '../model/cluster.ts';
import { unique } from '../model/collections.ts';
import type { Node } from '../model/node.ts';
import { BETA_ZONE, ZONE } from '../model/objects.ts';
import type { Pod } from '../model/pod.ts';
import { labelOf, termMatches } from '../model/selector.ts';
import type { ClaimObject, Storage, StorageClassObject, VolumeObject } from '../model/storage.ts';
import { ZONAL_DRIVER } from '../model/volume-drivers.ts';
import { listOf } from '../model/words.ts';
import { allowedTerms, claimsOf } from './claims.ts';

const isZoneKey = (key: string): boolean => key.endsWith('/zone');

/** Undefined if the volume is not tied to some zones. */
function zonesOfVolume({ metadata: { labels }, spec }: VolumeObject): string[] | undefined {
  const zones = spec?.nodeAffinity?.required?.nodeSelectorTerms.map(
    ({ matchExpressions }) =>
      matchExpressions?.find(({ key, operator }) => isZoneKey(key) && operator === 'In')?.values,
  );
  if (zones?.length && zones.every((each) => each !== undefined)) return unique(zones.flat());
  return (labelOf(labels, ZONE) ?? labelOf(labels, BETA_ZONE))?.split('__');
}

/** Names the pod's volumes if no zone has them all, so that no node can ever take it. */
export function volumeZoneConflict(storage: Storage, pod: Pod): string | undefined {
  const placed = pod.template.claims.flatMap((use) => {
    const claim = storage.claimOf(pod, use);
    const volume = claim && storage.volumeOf(claim);
    const zones = volume && zonesOfVolume(volume);
    return zones ? { name: claim.metadata.name, zones } : [];
  });
  if (placed.length < 2 || placed[0]!.zones.some((zone) => placed.every(({ zones }) => zones.includes(zone))))
    return undefined;
  const each = placed.map(({ name, zones }) => `claim ${name} in zone ${zones.join(' or ')}`);
  return `its volumes conflict, as they are in different zones and no node can reach them all: ${listOf(each)}`;
}

export interface EarlyClaim {
  claim: ClaimObject;
  storageClass: StorageClassObject;
  /** Where its volume may be made. */
  zones: string[];
}

function makesZonalVolumes(storage: Storage, claim: ClaimObject, node: Node): boolean {
  const driver = storage.driverOf(claim) ?? '';
  const declared = storage.driversOfNode.get(node.name)?.find(({ name }) => name === driver);
  return declared ? (declared.topologyKeys ?? []).some(isZoneKey) : ZONAL_DRIVER.test(driver);
}

/** The pod's claims whose zonal volumes are yet to be made, and will be made without regard to the pod. */
export function earlyClaims({ storage, nodes }: Cluster, pod: Pod): EarlyClaim[] {
  const sorted = claimsOf(storage, pod);
  if ('refusal' in sorted) return [];
  return pod.template.claims.flatMap((use) => {
    const claim = storage.claimOf(pod, use);
    if (!claim || claim.spec?.volumeName || storage.volumeOf(claim) || sorted.waiting.includes(claim)) return [];
    const storageClass = storage.classOf(claim);
    if (!storageClass || storageClass.volumeBindingMode === 'WaitForFirstConsumer') return [];
    const terms = allowedTerms(storageClass);
    const allowed = nodes.filter(
      (node) =>
        makesZonalVolumes(storage, claim, node) &&
        (terms.length === 0 || terms.some((term) => termMatches(term, node))),
    );
    const zones = unique(allowed.flatMap(({ zone }) => zone ?? [])).sort();
    return zones.length > 0 ? { claim, storageClass, zones } : [];
  });
}
