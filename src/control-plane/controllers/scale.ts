// Finds the owners whose replica count the disruption controller cannot read.
import type { Cluster } from '../../model/cluster.ts';
import { controllerOf, groupOf, type Documents } from '../../model/document.ts';
import type { KubeObject, OwnerReference, PodObject } from '../../model/objects.ts';
import type { Pdb } from '../../model/pdb.ts';
import type { Workload } from '../../model/pod.ts';
import { selects } from '../../model/selector.ts';
import { groupBy } from '../../model/collections.ts';
import type { Owners } from './owners.ts';
import type { ObjectRef } from '../../model/document.ts';

interface Served {
  subresources?: { scale?: object };
}

type Definition = KubeObject<Served & { group?: string; names?: { kind?: string }; versions?: Served[] }>;

/** By `Kind.group`, whether a CRD in the input gives it a scale subresource. */
function scalesByKind(documents: Documents): Map<string, boolean> {
  return new Map(
    documents
      .of<Definition>('CustomResourceDefinition', 'apiextensions.k8s.io')
      .map(({ object: { spec = {} } }) => [
        `${spec.names?.kind}.${spec.group}`,
        [spec, ...(spec.versions ?? [])].some(({ subresources }) => subresources?.scale),
      ]),
  );
}

function syncFailureOf({ document: { object, previous } }: Pdb): string | undefined {
  const status = (object.status ?? previous?.status) as { conditions?: { message?: string }[] } | undefined;
  const [failure] = status?.conditions ?? [];
  return failure && (failure.message ?? '');
}

/** The selected workloads that the PDB's own SyncFailed condition is about. */
function blamedBy(pdb: Pdb, ownerOf: ReadonlyMap<Workload, OwnerReference>): Workload[] {
  const message = syncFailureOf(pdb);
  if (message === undefined) return [];
  const selected = [...pdb.workloads.keys()];
  if (pdb.finishedOwner || selected.some(({ controller }) => !controller.scalable && !controller.bare)) return [];
  const custom = selected.filter((workload) => ownerOf.has(workload));
  const named = custom.filter(
    (workload) =>
      message.startsWith(ownerOf.get(workload)!.kind.toLowerCase().slice(0, -1)) ||
      [...workload.pods].some(({ name }) => message.includes(`"${name}"`)),
  );
  return named.length > 0 ? named : custom;
}

function noteFinished({ status, metadata, spec }: PodObject, ref: ObjectRef, pdbs: readonly Pdb[]): void {
  if (status?.phase !== 'Succeeded' && status?.phase !== 'Failed') return;
  // A drain cannot remove a pod that a finalizer holds.
  const nodeName = metadata.finalizers?.length ? undefined : spec?.nodeName;
  for (const pdb of pdbs) {
    const isNew =
      selects(pdb.spec.selector, metadata.labels) && !pdb.finished.some((each) => each.nodeName === nodeName);
    if (isNew) pdb.finished = [...pdb.finished, { ref, nodeName }];
  }
}

/** Call it once the input's pods are in. */
export function markUnscalable(cluster: Cluster, documents: Documents, owners: Owners): void {
  if (cluster.pdbs.length === 0) return;
  const scales = scalesByKind(documents);
  const pdbsIn = groupBy(cluster.pdbs, ({ ref }) => ref.namespace);
  const unknown = new Map<Workload, OwnerReference>();
  const mark = (workload: Workload): void => {
    workload.controller = { ...workload.controller, scalable: false };
  };
  const visit = (object: PodObject, owner: OwnerReference, pdbs: readonly Pdb[]): void => {
    const { ref, controller, workload } = owners.find(object, owner);
    const hasScale = scales.get(`${owner.kind}.${groupOf(owner)}`);
    if (workload && hasScale === false) mark(workload);
    if (workload && hasScale === undefined && groupOf(owner).includes('.')) unknown.set(workload, owner);
    if (!(hasScale ?? controller.scalable)) noteFinished(object, ref, pdbs);
  };
  for (const { object } of documents.of<PodObject>('Pod')) {
    const [owner, pdbs] = [controllerOf(object), pdbsIn.get(object.metadata.namespace ?? '')];
    if (owner && pdbs && owner.kind !== 'ReplicaSet') visit(object, owner, pdbs);
  }
  cluster.withFinishedPods.push(...cluster.pdbs.filter(({ finishedOwner }) => finishedOwner));
  for (const workload of cluster.pdbs.flatMap((pdb) => blamedBy(pdb, unknown))) mark(workload);
}
