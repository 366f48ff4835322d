// Applies Placements to a single pod, for the operator's mutating webhook.
import { controllerOf } from '../model/document.ts';
import type { Documents } from '../model/document.ts';
import type { PodObject } from '../model/objects.ts';
import type { Edit } from '../model/patch.ts';
import { KUBERNETES_WORKLOADS } from '../model/workload-kinds.ts';
import { conflictsAmong } from './conflicts.ts';
import { Draft } from './draft.ts';
import { poolsIn } from './pool.ts';
import { steer } from './steer.ts';
import { targetsIn } from './target.ts';

function ignore(): void {}

/**
 * Reads the Placements and Nodes once, and gives the edits for each pod being created. The pod must name its
 * namespace. A pod that contradictory Placements select is not edited.
 */
export function podEditor(documents: Documents): (pod: PodObject) => Edit[] {
  const pools = poolsIn(documents);
  return (pod) => {
    if (pod.metadata.annotations?.['kubernetes.io/config.mirror']) return [];
    const object = { ...pod, apiVersion: 'v1', kind: 'Pod', metadata: { ...pod.metadata, ownerReferences: [] } };
    const perNode = controllerOf(pod)?.kind === 'DaemonSet';
    const target = { ...targetsIn({ object, source: { file: '', line: 0 } }, KUBERNETES_WORKLOADS)[0]!, perNode };
    const selecting = pools.filter(({ spec }) => target.isSelectedBy(spec));
    if (conflictsAmong(new Map(selecting.map((pool) => [pool, new Set([target])]))).length > 0) return [];
    // A pod that is already bound to one node could not run if its affinity required other nodes.
    const pinned = pod.spec?.nodeName !== undefined || perNode;
    const draft = new Draft(pod);
    for (const pool of selecting) {
      steer(draft, target, pinned ? { ...pool, mode: 'Allow' } : pool, { warn: ignore, refuse: ignore });
    }
    return draft.take();
  };
}
