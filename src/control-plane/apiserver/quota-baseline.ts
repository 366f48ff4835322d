// What the input's objects use of each ResourceQuota, and what its status shows to be used by objects that the input lacks.
import { groupBy, tally } from '../../model/collections.ts';
import { controllerOf, groupOf, isExported, refOf } from '../../model/document.ts';
import type { Document, Documents } from '../../model/document.ts';
import type { KubeObject, PodObject } from '../../model/objects.ts';
import type { Workload } from '../../model/pod.ts';
import { amountOf } from '../../model/quantity.ts';
import { computeField, POD_OBJECTS, quotaUnit } from '../../model/quota-usage.ts';
import { addCharges, type Charges, type QuotaLimit, quotaAmount } from '../../model/quota.ts';
import { KUBERNETES_KINDS } from '../../model/schema/kubernetes.ts';
import type { ClaimObject } from '../../model/storage.ts';
import type { World } from '../world.ts';

export const REPLICA_SETS = 'count/replicasets.apps';

/** By `Kind.group`, the names under which a quota counts objects. Pods and claims have more to them than a count. */
const COUNTED = new Map(
  KUBERNETES_KINDS.filter(({ kind }) => kind !== 'Pod' && kind !== 'PersistentVolumeClaim').map(
    ({ kind, group, plural }) => [
      `${kind}.${group}`,
      group ? [`count/${plural}.${group}`] : [`count/${plural}`, plural],
    ],
  ),
);

function objectCharges(limits: readonly QuotaLimit[], object: KubeObject): Charges {
  const names = COUNTED.get(`${object.kind}.${groupOf(object)}`) ?? [];
  return new Map(
    limits.filter(({ name, scopes }) => scopes.length === 0 && names.includes(name)).map((each) => [each, 1]),
  );
}

/** Whether a workload runs in the cluster while the input has none of its pods, which are then made anew. */
function lacksItsPods({ document, pods, replicas, controller }: Workload): boolean {
  const runs = document !== undefined && isExported(document.previous ?? document.object);
  return runs && pods.size === 0 && replicas > 0 && !controller.runsToCompletion;
}

/** Adds what `status.used` has beyond the objects of the input. `known` is what those of them that exist use. */
function addUnseen(world: World, limit: QuotaLimit, known: number, workloads: readonly Workload[]): void {
  const { name, document } = limit;
  const status = document.object.status ?? document.previous?.status;
  const unseen = amountOf(quotaUnit(name), status?.used?.[name]) - known;
  if (unseen <= 0 || (name !== REPLICA_SETS && workloads.some(lacksItsPods))) return;
  limit.used += unseen;
  if (name === 'pods' || computeField(name)) {
    const reason = `its status.used has ${quotaAmount(limit, unseen)} more ${name} than the objects in the input use, which is assumed to stay in use`;
    world.assume(refOf(document.object), reason);
  }
}

function isYetToBeApplied({ object, previous }: Document): boolean {
  return !isExported(object) && !isExported(previous ?? object) && (object as PodObject).status?.phase === undefined;
}

/** Counts the objects other than pods, and returns the sources of the pods that are yet to be applied. */
function countObjects(
  { cluster }: World,
  documents: Documents,
  ofClaim: (claim: ClaimObject) => Charges,
  added: Map<QuotaLimit, number>,
): Set<unknown> {
  const written = new Set<unknown>();
  for (const document of documents.all) {
    const { object, source } = document;
    const own = cluster.quotas.get(object.metadata.namespace ?? '');
    if (!own) continue;
    const isNew = isYetToBeApplied(document);
    if (object.kind === 'Pod' && isNew && !(object as PodObject).spec?.nodeName) written.add(source);
    const charges =
      object.kind === 'PersistentVolumeClaim' ? ofClaim(object as ClaimObject) : objectCharges(own.limits, object);
    for (const [limit, amount] of charges) limit.used += amount;
    if (isNew) addCharges(added, charges);
  }
  return written;
}

/** A Deployment whose ReplicaSet is not in the input has one all the same. */
function countReplicaSets(
  limit: QuotaLimit,
  workloads: readonly Workload[],
  sets: readonly Document[],
  added: Map<QuotaLimit, number>,
): void {
  const owners = new Set(sets.map(({ object }) => controllerOf(object)?.name));
  for (const { controller, ref, document, pods } of workloads) {
    if (controller.rollout !== 'replica-sets' || owners.has(ref.name)) continue;
    limit.used++;
    if (pods.size === 0 && document && !isExported(document.object)) tally(added, limit);
  }
}

function chargesOfLeaving({ cluster }: World): Map<QuotaLimit, number> {
  const leaving = new Map<QuotaLimit, number>();
  for (const { template, terminating } of cluster.pods())
    for (const [limit, amount] of terminating ? template.charges : [])
      if (limit.name !== POD_OBJECTS) tally(leaving, limit, amount);
  return leaving;
}

/** Call it once the input's pods are counted. It returns what the objects that are yet to be applied add to each limit. */
export function countInput(world: World, documents: Documents, ofClaim: (claim: ClaimObject) => Charges): Charges {
  const { quotas, workloads } = world.cluster;
  const added = new Map<QuotaLimit, number>();
  const written = countObjects(world, documents, ofClaim, added);
  for (const { template, source } of world.cluster.pods()) if (written.has(source)) addCharges(added, template.charges);
  const leaving = chargesOfLeaving(world);
  const byNamespace = groupBy(workloads, ({ ref }) => ref.namespace);
  const sets = groupBy(documents.of('ReplicaSet', 'apps'), ({ object }) => object.metadata.namespace);
  for (const [namespace, { limits }] of quotas) {
    const own = byNamespace.get(namespace) ?? [];
    for (const limit of limits) {
      if (limit.name === REPLICA_SETS) countReplicaSets(limit, own, sets.get(namespace) ?? [], added);
      addUnseen(world, limit, limit.used - (added.get(limit) ?? 0) + (leaving.get(limit) ?? 0), own);
    }
  }
  return added;
}
