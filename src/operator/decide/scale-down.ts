import { controllerOf } from '../../model/document.ts';
import type { Document } from '../../model/document.ts';
import type { KubeObject, PodObject } from '../../model/objects.ts';
import { valueAt } from '../../model/patch.ts';
import { labelOf, selects, selectsWorkload } from '../../model/selector.ts';
import { workloadsIn } from '../../platforms/workload-kinds.ts';
import type { PlacementVerdict, PlannedWrite } from './decide.ts';

export const DELETION_COST = 'controller.kubernetes.io/pod-deletion-cost';

/**
 * The pods that a scale-down should delete: those on nodes that have left the pool. A ReplicaSet would delete its
 * newest pods instead, so these are first given a low deletion cost.
 */
export function podsOutsidePool(
  change: PlannedWrite,
  verdicts: readonly PlacementVerdict[],
  documents: readonly Document[],
): PodObject[] {
  const replicas = (object: KubeObject): number => Number(valueAt(object, ['spec', 'replicas']));
  const { object } = change.document;
  const verdict = verdicts.find(
    ({ name, placement }) => change.placements.includes(name) && placement.object.spec.replicas === 'PerNode',
  );
  if (!verdict?.placement.object.spec.nodes || !(replicas(change.after) < replicas(object))) return [];
  const [workload] = workloadsIn(object);
  const pool = new Set(verdict.nodes);
  const belongs = ({ metadata: { namespace = '', labels = {} } }: PodObject): boolean =>
    workload
      ? namespace === workload.ref.namespace && selects(workload.selector, labels)
      : selectsWorkload(verdict.placement.object.spec, namespace, labels);
  return documents
    .map((document) => document.object as PodObject)
    .filter((pod) => pod.kind === 'Pod' && controllerOf(pod)?.kind === 'ReplicaSet' && belongs(pod))
    .filter(({ spec }) => spec?.nodeName !== undefined && !pool.has(spec.nodeName))
    .filter(
      ({ metadata }) => !metadata.deletionTimestamp && labelOf(metadata.annotations, DELETION_COST) === undefined,
    );
}
