import type { Node } from '../model/node.ts';
import { activePods, staysOnNode } from '../model/pod.ts';
import type { Pod } from '../model/pod.ts';
import { whyStuck } from '../simulate/stuck.ts';
import type { Stuck } from '../simulate/stuck.ts';
import type { World } from '../simulate/world.ts';
import { NodeState } from '../model/node.ts';
import { adviceFor, usesDefaultScheduler } from './advice.ts';
import type { Rule } from './rule.ts';

/** Whether its own node would still admit the pod, as far as labels and lasting taints go. */
function stillWelcome({ scheduler }: World, successor: Pod, node: Node): boolean {
  const { selected, tolerated } = scheduler.nodeSets.of(successor.template);
  return selected[node.index] === 1 && (tolerated[node.index] === 1 || !node.ready);
}

/** Why the pod would stay Pending if it were deleted now. Cordons pass, so they are lifted first. */
function afterDeletion(world: World, pod: Pod, successor: Pod): Stuck | undefined {
  const { cluster, scheduler } = world;
  return world.trial(() => {
    for (const node of Array.from(cluster.altered)) cluster.setState(node, NodeState.Cordoned, false);
    cluster.remove(pod);
    const placed = scheduler.feasible(successor).length > 0 || scheduler.preemptions(successor).length > 0;
    return placed ? undefined : whyStuck(world, successor);
  });
}

export const wouldNotReturn: Rule = {
  name: 'would-not-return',
  severity: 'error',
  summary: 'A running pod could not be placed again',
  needs: 'nodes',
  *check({ world, workloads }) {
    for (const workload of workloads) {
      if (staysOnNode(workload) || !usesDefaultScheduler(workload)) continue;
      for (const pod of activePods(workload)) {
        const successor = pod.node && pod.source && !pod.nodeName && world.controllers.successor(pod);
        if (!successor) continue;
        const nodes = [pod.node!.name];
        if ('rejected' in successor) {
          const message = `It runs, but the API server would refuse its replacement: ${successor.rejected}.`;
          yield { about: workload, nodes, message, remedy: 'Make the pod agree with what its namespace demands.' };
          continue;
        }
        if (successor.nodeName !== undefined || stillWelcome(world, successor, pod.node!)) continue;
        const stuck = afterDeletion(world, pod, successor);
        if (!stuck) continue;
        const message = `It runs, but once deleted it would stay Pending: ${stuck.reason}.`;
        yield { about: workload, nodes, message, remedy: adviceFor(stuck) };
      }
    }
  },
};
