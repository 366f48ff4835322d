import { qualifiedName, refKey } from '../../model/document.ts';
import type { Pdb, PdbStatus } from '../../model/pdb.ts';
import type { Pod } from '../../model/pod.ts';
import { count, listOf } from '../../model/words.ts';

/** Why a pod does not leave its node. */
export type EvictionRefusal =
  | { cause: 'several-pdbs'; pdbs: Pdb[] }
  | { cause: 'pdb'; pdb: Pdb; status: PdbStatus; ready: boolean }
  | { cause: 'finalizer'; pod: Pod }
  | { cause: 'operator'; pod: Pod; reason: string; remedy: string }
  | { cause: 'migration'; pod: Pod }
  | { cause: 'node-down' };

/** Whether an eviction starts a second pod, and removes this one only once that is Ready. */
export function migrates({ template, ready }: Pod): boolean {
  return ready && template.workload.spec?.operated?.eviction === 'migrates';
}

/** The pod that a migration has started for this one. */
export function migrationTarget(pod: Pod): Pod | undefined {
  return [...pod.template.workload.pods].find((other) => other !== pod && !other.terminating);
}

function operatorRefusal(pod: Pod): EvictionRefusal | undefined {
  const eviction = pod.template.workload.spec?.operated?.eviction;
  if (!eviction || pod.terminating || pod.starting) return undefined;
  if (eviction !== 'migrates') return { cause: 'operator', pod, reason: eviction.cause, remedy: eviction.remedy };
  return migrates(pod) && migrationTarget(pod)?.ready === false ? { cause: 'migration', pod } : undefined;
}

/** The eviction API's answer; undefined means yes. */
export function evictionRefusal(pod: Pod, running = pod.node !== undefined): EvictionRefusal | undefined {
  if (pod.held) return { cause: 'finalizer', pod };
  return (running ? operatorRefusal(pod) : undefined) ?? pdbRefusal(pod, running);
}

function letsUnreadyGo(pdb: Pdb, { healthy, desired }: PdbStatus): boolean {
  return (healthy >= desired && desired > 0) || pdb.spec.unhealthyPodEvictionPolicy === 'AlwaysAllow';
}

function pdbRefusal(pod: Pod, running: boolean): EvictionRefusal | undefined {
  const { pdbs } = pod.template;
  const [pdb] = pdbs;
  if (!pdb || !running || pod.starting || pod.terminating) return undefined;
  if (pdbs.length > 1) return { cause: 'several-pdbs', pdbs };
  const status = pdb.status();
  if (!pod.ready && letsUnreadyGo(pdb, status)) return undefined;
  return status.allowed > 0 || pdb.lifts?.(pod) ? undefined : { cause: 'pdb', pdb, status, ready: pod.ready };
}

export function describeHold({ name, held }: Pod): string {
  const finalizers = held?.finalizers ?? [];
  return `the pod ${name} is terminating, and the ${finalizers.length > 1 ? 'finalizers' : 'finalizer'} ${listOf(finalizers)} ${finalizers.length > 1 ? 'keep' : 'keeps'} it from going`;
}

export function describeRefusal(refusal: EvictionRefusal): string {
  if (refusal.cause === 'node-down') return 'the node does not answer, so its pods never finish terminating';
  if (refusal.cause === 'finalizer') return describeHold(refusal.pod);
  if (refusal.cause === 'operator') return refusal.reason;
  if (refusal.cause === 'migration')
    return 'it migrates live, and so needs a second pod on another node while the first still runs';
  if (refusal.cause === 'several-pdbs') {
    const names = listOf(refusal.pdbs.map(({ ref }) => ref.name));
    return `its pods match PodDisruptionBudgets ${names}, and the eviction API refuses a pod that matches more than one`;
  }
  return describeBudget(refusal.pdb, refusal.status);
}

function describeBudget(pdb: Pdb, status: PdbStatus): string {
  if (pdb.document.operator?.cause) return pdb.document.operator.cause;
  const name = `PodDisruptionBudget ${qualifiedName(pdb.ref)}`;
  if (status.unscalable)
    return `${name} cannot be computed, as it selects ${status.unscalable === pdb.finishedOwner ? 'finished pods' : 'pods'} of ${refKey(status.unscalable.ref)}, which has no scale subresource`;
  if (status.expected > 0) return `${name} needs ${count(status.desired, 'healthy pod')} and has ${status.healthy}`;
  const unset = pdb.spec.minAvailable === undefined && pdb.spec.maxUnavailable === undefined;
  return `${name} allows no eviction, as ${unset ? 'it sets neither minAvailable nor maxUnavailable' : 'its pods have no controller that gives an expected number of replicas'}`;
}
