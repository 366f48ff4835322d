// Compares what Placements have added to each object with what they should add now.
import { autoscaledKeys } from '../../model/autoscaler.ts';
import { memo } from '../../model/collections.ts';
import { controllerOf, Documents, refKey, refOf } from '../../model/document.ts';
import type { Document } from '../../model/document.ts';
import type { KubeObject, NodeObject } from '../../model/objects.ts';
import { isConditionTaint } from '../../model/taints.ts';
import type { PlacementResult } from '../../placement/policy.ts';
import { isExclusiveTaint } from '../../placement/pool.ts';
import { KNOWN_WORKLOADS } from '../../platforms/workload-kinds.ts';
import { evaluatePlacements } from '../../prepare/policy.ts';
import { recordOf, strip, TAINTS, toAdditions } from './additions.ts';
import type { Addition } from './additions.ts';
import { type Applier, ownedField } from './field-owners.ts';

/** An object to which a Placement has added something, or should. */
export interface ManagedObject {
  document: Document;
  applied: Addition[];
  wanted: Addition[];
}

/** A ReplicaSet carries a copy of its Deployment's annotations, and a pod may carry its owner's. */
function isCopy(object: KubeObject): boolean {
  const follows = ['ReplicaSet', 'ReplicationController', 'Job'].includes(object.kind);
  const owner = controllerOf(object);
  return (
    object.kind === 'Pod' || (owner !== undefined && (follows || KNOWN_WORKLOADS.madeBy(owner.kind) !== undefined))
  );
}

/** A taint that names a Placement belongs to that Placement, even if the annotation that records it is lost. */
function nodeRecord(node: NodeObject, placements: ReadonlySet<string>): Addition[] {
  const record = recordOf(node);
  const taint = node.spec?.taints?.find(isExclusiveTaint);
  const by = taint?.value ?? '';
  if (!placements.has(by) || record.some((addition) => addition.by === by)) return record;
  return [{ by, op: 'append', path: TAINTS, value: taint, own: 1 }];
}

/** Condition taints linger after an uncordon or a reboot, which would briefly lower a `PerNode` replica count. */
function withoutConditionTaints(node: NodeObject): NodeObject {
  const taints = node.spec?.taints;
  if (!taints?.some(isConditionTaint)) return node;
  return { ...node, spec: { ...node.spec, taints: taints.filter((taint) => !isConditionTaint(taint)) } };
}

/**
 * Removes the operator's own additions from the objects, and evaluates the Placements on what is left. The result
 * therefore depends only on the current state, and not on its history.
 */
export function compareAdditions(
  all: readonly Document[],
  appliers?: ReadonlyMap<Document, readonly Applier[]>,
): { results: PlacementResult[]; subjects: ManagedObject[] } {
  const documents = new Documents(all);
  const placements = new Set(documents.of('Placement', 'stowage.dev').map(({ object }) => object.metadata.name));
  const autoscaled = autoscaledKeys(documents);
  const subjects = new Map<Document, ManagedObject>();
  const originals = new Map<Document, Document>();
  const bare = all.map((document) => {
    const { object } = document;
    const isNode = object.kind === 'Node' && object.apiVersion === 'v1';
    let record = isNode ? nodeRecord(object as NodeObject, placements) : isCopy(object) ? [] : recordOf(object);
    if (!isNode && record.length === 0) return document;
    const recorded = record.length > 0;
    // Once a HorizontalPodAutoscaler has taken over, the operator must not restore the replica count.
    if (autoscaled.has(refKey(refOf(object)))) record = record.filter(({ path }) => path.at(-1) !== 'replicas');
    // An applier whose manifest has come to hold an addition has made it its own.
    record = record.filter(({ path }) => !ownedField(object, appliers?.get(document) ?? [], path));
    const { base, applied } = strip(object, record);
    if (recorded) subjects.set(document, { document, applied, wanted: [] });
    const stripped = { ...document, object: isNode ? withoutConditionTaints(base as NodeObject) : base };
    originals.set(stripped, document);
    return stripped;
  });
  const results = evaluatePlacements(new Documents(bare), { countCordoned: true });
  for (const { name, patches } of results) {
    for (const patch of patches) {
      const document = originals.get(patch.document) ?? patch.document;
      const subject = memo(subjects, document, () => ({ document, applied: [], wanted: [] }));
      subject.wanted.push(...toAdditions(name, patch.document.object, patch.edits));
    }
  }
  return { results, subjects: [...subjects.values()] };
}
