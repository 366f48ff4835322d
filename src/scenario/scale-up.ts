// An autoscaler acts last: it adds nodes only for the pods that are still Pending when nothing else can happen.
import { mayGetNewNode } from '../control-plane/autoscaler/launch.ts';
import { planScaleUp } from '../control-plane/autoscaler/plan.ts';
import type { World } from '../control-plane/world.ts';
import { isPending } from '../model/pod.ts';
import { addNode } from './node-removal.ts';
import type { Task } from './phase.ts';

/** `tasks` are those of a phase in which none can go. The result says whether a node was added, so that the phase goes on. */
export function scaleUp(world: World, tasks: readonly Task[]): boolean {
  const { cluster, controllers } = world;
  if (cluster.nodeGroups.autoscaled.length === 0) return false;
  const pending = tasks.flatMap(({ name, pod }) =>
    name === 'schedule' && isPending(pod!) && mayGetNewNode(pod!) ? pod! : [],
  );
  const { launches, bindings, isAmple } = planScaleUp(world, pending);
  for (const launch of launches) addNode(world, launch);
  // Near a limit the pods race for the new nodes, as it then matters which of them get one.
  for (const [pod, index] of isAmple ? bindings : []) {
    const node = cluster.nodes[index]!;
    controllers.bind(pod, node);
    world.log({ action: 'schedule', pod, node });
  }
  return launches.length > 0;
}
