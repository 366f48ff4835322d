// The model computes each PodDisruptionBudget's status afresh. The eviction API goes by the stored one, which can lag.
import type { World } from '../control-plane/world.ts';
import { valueAt } from '../model/patch.ts';
import { desiredHealthy, needsScale, type Pdb } from '../model/pdb.ts';
import { activePods, type Workload } from '../model/pod.ts';
import { missingPods } from '../scenario/quota-room.ts';
import type { Assumption } from './assumptions.ts';
import type { Surroundings } from './unmodelled-controllers.ts';

function stored({ document }: Pdb, field: string): number {
  return Number(valueAt(document.object, ['status', field]));
}

/** The disruption controller reads a scale again only when a pod changes, and the API server goes by its last count. */
export function pdbsWithStaleScale({ world }: Surroundings): Assumption[] {
  return world.cluster.pdbs.flatMap((pdb): Assumption[] => {
    if (!needsScale(pdb.spec)) return [];
    const counted = stored(pdb, 'expectedPods');
    const { expected, healthy, allowed } = pdb.status();
    const allowsMore = counted > 0 && counted < expected && healthy - desiredHealthy(pdb.spec, counted) > allowed;
    const isHeldBack = (workload: Workload): boolean =>
      missingPods(world, workload).some(({ template }) => !world.quotas.hasRoomFor(template));
    if (!allowsMore || ![...pdb.workloads.keys()].some(isHeldBack)) return [];
    const reason = `its status expects ${counted} pods and not ${expected}, so it may allow more evictions until one of its pods changes`;
    return [{ object: pdb.ref, reason, doubts: ['pdb'], bearsOn: (workload) => pdb.workloads.has(workload) }];
  });
}

/** Its pods that are Ready in the input. The model may since have started a pod that was Pending there. */
function readyInInput(pdb: Pdb, { seenPending }: World): number {
  const pods = [...pdb.workloads.keys()].flatMap((workload) => (seenPending.has(workload) ? [] : activePods(workload)));
  return pods.filter(({ source, ready, template }) => source && ready && template.pdbs.includes(pdb)).length;
}

/** A pod's change is passed on to only one of its PodDisruptionBudgets, so an overlap can leave the other behind. */
export function pdbsWithStaleHealth({ world }: Surroundings): Assumption[] {
  return world.cluster.pdbs.flatMap((pdb): Assumption[] => {
    // Applying a change has the status computed again.
    if (stored(pdb, 'disruptionsAllowed') !== 0 || pdb.document.previous) return [];
    const [counted, ready] = [stored(pdb, 'currentHealthy'), readyInInput(pdb, world)];
    const { desired, allowed } = pdb.status();
    const isStale = counted < ready && ready > desired && allowed > 0;
    if (!isStale) return [];
    const reason = `its status counts ${counted} of the ${ready} Ready pods and allows no disruption; it is assumed to catch up, and a change to any of its annotations makes it do so`;
    return [{ object: pdb.ref, reason, doubts: ['leaving'], bearsOn: (workload) => pdb.workloads.has(workload) }];
  });
}
