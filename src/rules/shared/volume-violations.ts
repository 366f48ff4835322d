// What volumes add to `unschedulable` and `rollout-stalls`.
import { whyNotAttached } from '../../control-plane/controllers/attach-detach.ts';
import type { World } from '../../control-plane/world.ts';
import { awaitsVolume } from '../../model/attachment.ts';
import { unique } from '../../model/collections.ts';
import { activePods } from '../../model/pod.ts';
import type { Workload } from '../../model/pod.ts';
import { count, listOf } from '../../model/words.ts';
import { earlyClaims } from '../../scheduler/volume-zones.ts';
import { adviceFor } from './advice.ts';
import { pendingPremises } from './premises.ts';
import type { Violation } from './rule.ts';
import type { Pod } from '../../model/pod.ts';

export const RECREATE_FOR_VOLUME =
  'Set strategy.type: Recreate, so that the old pod releases the volume before the new one needs it, or use a ReadWriteMany volume.';

/** The pods that have a node and wait there for a volume. With `surging`, those that are beyond the workload's replicas. */
export function unattachedViolation({ cluster }: World, workload: Workload, surging: boolean): Violation | undefined {
  if (cluster.storage.awaited.size === 0) return undefined;
  const active = activePods(workload);
  const pods = active.filter((pod) => awaitsVolume(cluster, pod));
  const why = pods[0] && whyNotAttached(cluster, pods[0]);
  const isSurge = workload.controller.rollout === 'replica-sets' && active.length > workload.replicas;
  if (!why || isSurge !== surging) return undefined;
  return {
    about: workload,
    certainty: 'always',
    nodes: unique(pods.map(({ node }) => node!.name)),
    message: surging
      ? `Its rollout has stopped, because the new pod does not start: ${why.reason}.`
      : `${pods.length} of ${count(active.length, 'pod')} cannot start: ${why.reason}.`,
    remedy: surging ? RECREATE_FOR_VOLUME : adviceFor(why),
    restsOn: pods[0]!.source ? ['attachment'] : pendingPremises(why),
  };
}

function hasUnsettledClaims(pod: Pod): boolean {
  return pod.template.claims.length > 0 && !(pod.source && pod.node && pod.ready);
}

/** Volumes that are made before the pod has a node can end up apart, or where the pod may not run. */
export function earlyBindingViolation({ cluster, scheduler }: World, workload: Workload): Violation | undefined {
  const pod = workload.pods.values().next().value;
  if (!pod || !hasUnsettledClaims(pod)) return undefined;
  const early = earlyClaims(cluster, pod);
  const zones = unique(early.flatMap((each) => each.zones));
  if (zones.length === 0) return undefined;
  const reaches = scheduler.volumesReach(pod);
  const usable = new Set([...scheduler.candidates(pod)].filter(reaches).map((index) => cluster.nodes[index]!.zone));
  const barred = zones.filter((zone) => !usable.has(zone));
  // The provisioner chooses the zone from the end of a claim's name, which the claims of one StatefulSet pod share.
  const apart = unique(
    early.map(({ claim: { metadata } }) => (metadata.name.endsWith(`-${pod.name}`) ? '' : metadata.name)),
  );
  const scatters = apart.length > 1 && zones.length > 1;
  if (usable.size === 0 || (!scatters && barred.length === 0)) return undefined;
  const claims = listOf(early.map(({ claim }) => claim.metadata.name));
  const classes = listOf(unique(early.map(({ storageClass }) => storageClass.metadata.name)));
  const risk = scatters
    ? `in different zones (of ${listOf(zones)}), and no node could then reach them all`
    : `in zone ${barred.join(' or ')}, where the pod cannot run`;
  return {
    about: workload,
    severity: 'warning',
    certainty: 'sometimes',
    anyPlacement: true,
    message: `StorageClass ${classes} binds at once, before the pod has a node, so the ${early.length > 1 ? 'volumes of claims' : 'volume of claim'} ${claims} can be made ${risk}. The pod would stay Pending.`,
    remedy: `Set volumeBindingMode: WaitForFirstConsumer in StorageClass ${classes}. The field is immutable, so recreate a class that exists already.`,
  };
}
