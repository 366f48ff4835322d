// Which of the pods that were already Pending a scenario has to schedule again.
import type { World } from '../control-plane/world.ts';
import { memo, unique } from '../model/collections.ts';
import { NodeState } from '../model/node.ts';
import type { Pod, Template } from '../model/pod.ts';

/** With this few Pending pods, a full run simply tries them all again. */
const FEW_PENDING = 50;

/** The Pending pods that some node could ever take. */
export function placeablePending({ cluster, scheduler }: World): Pod[] {
  return [...cluster.pending].filter((pod) => pod.nodeName !== undefined || scheduler.candidates(pod).length > 0);
}

/** The Pending pods for which taking these pods off a closed node might open another. */
export function wokenBy(world: World, leaving: readonly Pod[]): Pod[] {
  const { conflicts, nodeSets } = world.scheduler;
  if (world.cluster.pending.size === 0) return [];
  const templates = unique(leaving.map(({ template }) => template));
  const mayOpen = (template: Template): boolean =>
    (nodeSets.of(template).barredBy & NodeState.Cordoned) === 0 ||
    conflicts.countsNodes(template) ||
    conflicts.watchedWidely(template).some((key) => templates.some((other) => conflicts.held(other).has(key)));
  const known = new Map<Template, boolean>();
  return placeablePending(world).filter(
    ({ template, nodeName }) => nodeName !== undefined || memo(known, template, () => mayOpen(template)),
  );
}

/** The older Pending pods that a drain or loss schedules, within `only` if that is given. */
export function retried(world: World, leaving: readonly Pod[], only: ReadonlySet<Pod> | undefined): Set<Pod> {
  const { pending } = world.cluster;
  if (only) return new Set([...only].filter((pod) => !pod.node));
  return new Set(pending.size <= FEW_PENDING ? pending : wokenBy(world, leaving));
}
