// Proofs for the scenarios that take several nodes out, or delete them.
import type { World } from '../../control-plane/world.ts';
import type { Node } from '../../model/node.ts';
import { Drain } from '../../scenario/drain.ts';
import type { Loss } from '../../scenario/loss.ts';
import { mayFailJob } from '../../scenario/lost-pods.ts';
import { isHard } from '../../scheduler/spread-domains.ts';
import { Bounds } from './scheduling.ts';

/** Whether the nodes can be drained once all are cordoned: every replacement has a node even if all of them arrive at once, so every PodDisruptionBudget recovers. False only means doubt. */
export function surelyDrains(world: World, nodes: readonly Node[]): boolean {
  return world.trial(() => {
    const movements = nodes.map((node, at) => {
      const drain = new Drain(world, node, undefined, at === 0 ? nodes : []);
      drain.begin();
      return drain.movement();
    });
    if (movements.some(({ doubtful }) => doubtful.length > 0)) return false;
    const arrivals = movements.flatMap((each) => each.arrivals.map(({ pod }) => pod));
    const leaving = movements.flatMap((each) => each.leaving);
    // What one node's pods do to a Job or a webhook says nothing of what all of them do.
    const served = world.webhooks.atRisk().flatMap(({ workloads }) => workloads);
    if (nodes.length > 1 && leaving.some((pod) => mayFailJob(world, pod) || served.includes(pod.template.workload)))
      return false;
    const bounds = new Bounds(world, arrivals, leaving);
    return arrivals.every((pod) => bounds.alwaysPlaced(pod));
  });
}

/** Whether every pod of a loss that deletes its nodes is placed without their replacements. Only a spread could be the worse for those. */
export function surelyRecovers(world: World, loss: Loss): boolean {
  return world.trial(() => {
    loss.begin();
    const { arrivals, leaving, doubtful } = loss.movement();
    const pods = arrivals.map(({ pod }) => pod);
    if (
      doubtful.length > 0 ||
      world.cluster.pending.size > 0 ||
      pods.some(({ template }) => template.spread.some(isHard))
    )
      return false;
    const bounds = new Bounds(world, pods, leaving);
    return pods.every((pod) => bounds.alwaysPlaced(pod));
  });
}
