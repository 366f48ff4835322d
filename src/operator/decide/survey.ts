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

/** An object that has additions, or should have. */
export interface SurveyedObject {
  document: Document;
  held: Addition[];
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

/** A taint that names a Placement is that Placement's, even if the record of it is lost. */
function nodeRecord(node: NodeObject, placements: ReadonlySet<string>): Addition[] {
  const record = recordOf(node);
  const taint = node.spec?.taints?.find(isExclusiveTaint);
  const by = taint?.value ?? '';
  if (!placements.has(by) || record.some((addition) => addition.by === by)) return record;
  return [{ by, op: 'append', path: TAINTS, value: taint, own: 1 }];
}

/** These taints linger for a moment after an uncordon or a reboot, which would make `PerNode` dip. */
function steadied(node: NodeObject): NodeObject {
  const taints = node.spec?.taints;
  if (!taints?.some(isConditionTaint)) return node;
  return { ...node, spec: { ...node.spec, taints: taints.filter((taint) => !isConditionTaint(taint)) } };
}

/**
 * Takes the operator's own additions off the cluster, and asks the policy what it wants of what is left. So the
 * result depends on the current state alone, and not on the way there.
 */
export function survey(all: readonly Document[]): { results: PlacementResult[]; subjects: SurveyedObject[] } {
  const documents = new Documents(all);
  const placements = new Set(documents.of('Placement', 'stowage.dev').map(({ object }) => object.metadata.name));
  const autoscaled = autoscaledKeys(documents);
  const subjects = new Map<Document, SurveyedObject>();
  const originals = new Map<Document, Document>();
  const bare = all.map((document) => {
    const { object } = document;
    const isNode = object.kind === 'Node' && object.apiVersion === 'v1';
    let record = isNode ? nodeRecord(object as NodeObject, placements) : isCopy(object) ? [] : recordOf(object);
    if (!isNode && record.length === 0) return document;
    const recorded = record.length > 0;
    // Once an autoscaler has taken over, the count is not ours to put back.
    if (autoscaled.has(refKey(refOf(object)))) record = record.filter(({ path }) => path.at(-1) !== 'replicas');
    const { base, held } = strip(object, record);
    if (recorded) subjects.set(document, { document, held, wanted: [] });
    const stripped = { ...document, object: isNode ? steadied(base as NodeObject) : base };
    originals.set(stripped, document);
    return stripped;
  });
  const results = evaluatePlacements(new Documents(bare), { countCordoned: true });
  for (const { name, patches } of results) {
    for (const patch of patches) {
      const document = originals.get(patch.document) ?? patch.document;
      const subject = memo(subjects, document, () => ({ document, held: [], wanted: [] }));
      subject.wanted.push(...toAdditions(name, patch.document.object, patch.edits));
    }
  }
  return { results, subjects: [...subjects.values()] };
}
