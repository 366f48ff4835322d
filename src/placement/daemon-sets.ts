// What a Placement may do to a DaemonSet, and which nodes lose one that it confines.
import { compareText } from '../model/collections.ts';
import { refKey } from '../model/document.ts';
import type { ObjectRef } from '../model/document.ts';
import type { KubeObject, NodeObject, PodSpec } from '../model/objects.ts';
import { sameValue, valueAt } from '../model/patch.ts';
import { labelOf, requiredNodeTerms, selectsNode } from '../model/selector.ts';
import { barringTaints } from '../model/taints.ts';
import { listOf } from '../model/words.ts';
import { isExclusiveTaint, isLasting, namedKeys } from './pool.ts';
import type { PlacementPool } from './pool.ts';
import type { Target } from './target.ts';

/** A DaemonSet that a Placement keeps off nodes where it would otherwise run. */
export interface Confinement {
  placement: string;
  daemonSet: ObjectRef;
  /** The nodes that lose it. */
  nodes: string[];
}

/** A DaemonSet serves every node, so it is steered only when a label picks it out. Excluding others does not. */
export function onlyTolerates({ perNode }: Target, { spec }: PlacementPool): boolean {
  return Boolean(perNode) && namedKeys(spec.workloads.selector).length === 0;
}

/** The values that the operator has recorded on the object as added by this Placement. */
function recordedValues({ metadata }: KubeObject, placement: string): unknown[] {
  try {
    const record = JSON.parse(labelOf(metadata.annotations, 'stowage.dev/applied') ?? '[]') as unknown[];
    return record.filter((each) => valueAt(each, ['by']) === placement).map((each) => valueAt(each, ['value']));
  } catch {
    // With a damaged record, what is on the object counts as its owner's.
    return [];
  }
}

function withoutRequirements(spec: PodSpec, added: readonly unknown[]): PodSpec {
  const terms = requiredNodeTerms(spec);
  if (!terms || added.length === 0) return spec;
  const nodeSelectorTerms = terms.map((term) => ({
    ...term,
    matchExpressions: term.matchExpressions?.filter((each) => !added.some((value) => sameValue(value, each))),
  }));
  const wasAdded = nodeSelectorTerms.some(
    ({ matchExpressions, matchFields }, at) =>
      !matchExpressions?.length && !matchFields?.length && terms[at]!.matchExpressions?.length,
  );
  const nodeAffinity = { requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms } };
  return { ...spec, affinity: wasAdded ? undefined : { nodeAffinity } };
}

/** Compares the DaemonSet as its owner wrote it with `after`, so the answer stands once the operator has applied it. */
export function confinementOf(
  target: Target,
  pool: PlacementPool,
  { before, after }: { before: KubeObject; after: KubeObject },
  allNodes: readonly NodeObject[],
): Confinement | undefined {
  if (!target.perNode || pool.mode !== 'Require' || onlyTolerates(target, pool)) return undefined;
  const specOf = (object: KubeObject): PodSpec => target.workloadOf?.(object).template.spec ?? {};
  const [written, confined] = [withoutRequirements(specOf(before), recordedValues(before, pool.name)), specOf(after)];
  const lost = allNodes.filter(({ metadata: { name, labels = {} }, spec }) => {
    // A DaemonSet is given a toleration for each exclusive pool.
    const taints = spec?.taints?.filter((taint) => isLasting(taint) && !isExclusiveTaint(taint)) ?? [];
    const ran = selectsNode(written, { name, labels }) && barringTaints(written.tolerations, taints).length === 0;
    return ran && !selectsNode(confined, { name, labels });
  });
  const nodes = lost.map(({ metadata }) => metadata.name).sort(compareText);
  return nodes.length > 0 ? { placement: pool.name, daemonSet: target.ref, nodes } : undefined;
}

/** A clause whose subject is the Placement. */
export function describeConfinement({ daemonSet, nodes }: Confinement, most = 10): string {
  const lose = nodes.length === 1 ? 'loses' : 'lose';
  return `confines ${refKey(daemonSet)} to its nodes, so ${listOf(nodes, most)} ${lose} that DaemonSet's pod`;
}
