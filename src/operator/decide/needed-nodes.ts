// Finds the nodes of an exclusive pool from which its taint would keep pods that have nowhere else to go.
import { controllerOf, type Document, refKey, refOf } from '../../model/document.ts';
import type { NodeObject, PodObject, PodSpec } from '../../model/objects.ts';
import { sameValue } from '../../model/patch.ts';
import { selectsNode } from '../../model/selector.ts';
import { barringTaints, tolerates } from '../../model/taints.ts';
import { exclusiveTaint, isLasting } from '../../placement/pool.ts';
import { KNOWN_WORKLOADS } from '../../platforms/workload-kinds.ts';
import type { ManagedObject } from './compare-additions.ts';
import { baseOf } from './left-alone.ts';

export interface ExclusivePool {
  name: string;
  nodes: readonly ManagedObject[];
  /** The whole cluster. */
  documents: readonly Document[];
}

function admits(spec: PodSpec, { metadata, spec: node }: NodeObject, name: string): boolean {
  const taints = node?.taints?.filter((taint) => isLasting(taint) && !sameValue(taint, exclusiveTaint(name))) ?? [];
  const labelled = { name: metadata.name, labels: metadata.labels ?? {} };
  return selectsNode(spec, labelled) && barringTaints(spec.tolerations, taints).length === 0;
}

/** A DaemonSet needs each node that it would run on. Any other pod needs those that are its only choice. */
export function nodesNeededByPod(
  spec: PodSpec,
  { name, nodes, documents }: ExclusivePool,
  perNode = false,
): ManagedObject[] {
  if (tolerates(spec.tolerations, exclusiveTaint(name))) return [];
  const members = new Set(nodes.map(({ document }) => document));
  const takesPod = ({ object }: Document): boolean =>
    object.kind === 'Node' && object.apiVersion === 'v1' && admits(spec, object as NodeObject, name);
  if (!perNode && documents.some((document) => !members.has(document) && takesPod(document))) return [];
  return nodes.filter(({ document }) => takesPod(document));
}

/** The same for a workload as its owner wrote it. */
export function nodesNeededBy(subject: ManagedObject, pool: ExclusivePool): ManagedObject[] {
  const base = baseOf(subject);
  return KNOWN_WORKLOADS.workloadsIn(base).flatMap(({ template: { spec = {} } }) =>
    nodesNeededByPod(spec, pool, base.kind === 'DaemonSet'),
  );
}

/** The Pending pods of these StatefulSets. A StatefulSet waits for such a pod, even after its template is repaired. */
export function awaitedPods(owners: ReadonlySet<string>, documents: readonly Document[]): PodObject[] {
  return documents
    .map(({ object }) => object as PodObject)
    .filter((pod) => {
      if (pod.kind !== 'Pod' || pod.spec?.nodeName || pod.metadata.deletionTimestamp) return false;
      const owner = controllerOf(pod);
      return owner?.kind === 'StatefulSet' && owners.has(refKey({ ...refOf(pod), kind: owner.kind, name: owner.name }));
    });
}
