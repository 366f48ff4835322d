// Adds the topology spread constraints that a Placement asks for.
import { TEMPLATE_HASH } from '../model/controller.ts';
import { refKey } from '../model/document.ts';
import { HOSTNAME, ZONE } from '../model/objects.ts';
import type { TopologySpreadConstraint } from '../model/objects.ts';
import { labelOf } from '../model/selector.ts';
import type { WorkloadSpec } from '../model/workload-spec.ts';
import type { Draft } from './draft.ts';
import type { PlacementPool } from './pool.ts';
import type { Remarks } from './steer.ts';
import type { Target } from './target.ts';

/** Whether the pods can run only on the pool's nodes. A pool without a selector is the whole cluster. */
function staysInPool({ mode, selector }: PlacementPool): boolean {
  return mode === 'Require' || !selector;
}

/** `replicas: PerNode` also needs a spread over nodes, because the count alone lets two pods share one. */
function topologyKeys(pool: PlacementPool): string[] {
  const { spread: over, replicas } = pool.spec;
  const overNodes = over === 'Node' || (replicas === 'PerNode' && staysInPool(pool));
  return [...(over === 'Zone' ? [ZONE] : []), ...(overNodes ? [HOSTNAME] : [])];
}

function noNodeHas(label: string, { nodes }: PlacementPool): boolean {
  return nodes.length > 0 && nodes.every(({ object }) => labelOf(object.metadata.labels, label) === undefined);
}

function constraintFor(workload: WorkloadSpec, topologyKey: string, required: boolean): TopologySpreadConstraint {
  const revision = workload.revisionLabel ?? TEMPLATE_HASH;
  return {
    maxSkew: 1,
    topologyKey,
    whenUnsatisfiable: required ? 'DoNotSchedule' : 'ScheduleAnyway',
    labelSelector: workload.selector ?? { matchLabels: workload.template.metadata?.labels ?? {} },
    // Cordoned and lost nodes must not count as empty domains, and old pods must not count against new ones.
    nodeTaintsPolicy: 'Honor',
    ...(workload.controller?.rollout === 'replica-sets' && { matchLabelKeys: [revision] }),
  };
}

export function spread(draft: Draft, target: Target, pool: PlacementPool, { warn }: Remarks): void {
  const { spread: path, affinity } = target.paths;
  const workload = target.workloadOf?.(draft.object);
  if (!path || !workload) {
    if (pool.spec.spread && !affinity) warn(`spread is not set: ${refKey(target.ref)} spreads its own pods`);
    return;
  }
  // DoNotSchedule counts every node, so it would push pods out of a pool that they only prefer.
  const canRequire = staysInPool(pool) || pool.mode === 'Allow';
  for (const key of topologyKeys(pool)) {
    // DoNotSchedule also rules out every node that lacks the label.
    const unlabelled = noNodeHas(key, pool);
    if (unlabelled) warn(`none of its nodes has the label ${key}, so the spread has no effect`);
    const wanted = constraintFor(workload, key, canRequire && !unlabelled);
    draft.add(
      path,
      wanted,
      ({ topologyKey, whenUnsatisfiable }) => topologyKey === key && whenUnsatisfiable === wanted.whenUnsatisfiable,
    );
  }
}
