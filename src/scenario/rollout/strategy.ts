import type { World } from '../../control-plane/world.ts';
import type { Pod, Workload } from '../../model/pod.ts';
import type { Strategy } from '../../model/workload-spec.ts';
import type { Task } from '../phase.ts';

/** What one rollout works on. */
export interface Rolling {
  world: World;
  workload: Workload;
  strategy: Strategy;
  isOld: (pod: Pod) => boolean;
}

/** One controller's way of replacing old pods with new ones. */
export interface Roller {
  /** Makes the new pods that the strategy allows just now. */
  sync: () => void;
  tasks: () => Task[];
  /** Where it stands, in words; undefined once it is complete. */
  unfinished: () => string | undefined;
}

export function deleteOld({ world }: Rolling, pod: Pod, replace: boolean): void {
  world.log({ action: 'delete', pod, node: pod.node });
  world.controllers.terminate(pod, replace);
}
