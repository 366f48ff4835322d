// Which of the pods that were already Pending a scenario has to schedule again.
import type { World } from '../control-plane/world.ts';
import { memo, unique } from '../model/collections.ts';
import { NodeState } from '../model/node.ts';
import type { Pod, Template } from '../model/pod.ts';

/** With this few Pending pods, a full run simply tries them all again. */
const FEW_PENDING = 50;

interface Placeable {
  /** What tells this state of the cluster from any other. */
  state: unknown[];
  pods: readonly Pod[];
  /** Those that a change on another node could help. */
  wakeable?: Pod[];
}

const newPlaceable = (): Placeable => ({ state: [], pods: [] });

/** Every scenario of a check starts from the same Pending pods, and there may be thousands. */
function placeableIn(world: World): Placeable {
  const { cluster, scheduler } = world;
  const known = world.derived(newPlaceable);
  const state = [
    cluster.lastChange,
    cluster.pending.size,
    cluster.nodes.length,
    cluster.pendingSince(cluster.nextPodId - 1)[0],
  ];
  if (cluster.pending.size > FEW_PENDING && state.every((part, at) => part === known.state[at])) return known;
  const pods = [...cluster.pending].filter((pod) => pod.nodeName !== undefined || scheduler.candidates(pod).length > 0);
  return Object.assign(known, { state, pods, wakeable: undefined });
}

/** The Pending pods that some node could ever take. */
export function placeablePending(world: World): readonly Pod[] {
  return placeableIn(world).pods;
}

/** The Pending pods for which taking these pods off a closed node might open another. */
export function wokenBy(world: World, leaving: readonly Pod[]): Pod[] {
  const { conflicts, nodeSets } = world.scheduler;
  if (world.cluster.pending.size === 0) return [];
  const templates = unique(leaving.map(({ template }) => template));
  const needsNoPod = ({ template, nodeName }: Pod): boolean =>
    nodeName !== undefined ||
    (nodeSets.of(template).barredBy & NodeState.Cordoned) === 0 ||
    conflicts.countsNodes(template);
  const mayOpen = (template: Template): boolean =>
    conflicts.watchedWidely(template).some((key) => templates.some((other) => conflicts.held(other).has(key)));
  const placeable = placeableIn(world);
  placeable.wakeable ??= placeable.pods.filter(
    (pod) => needsNoPod(pod) || conflicts.watchedWidely(pod.template).length > 0,
  );
  const known = new Map<Template, boolean>();
  return placeable.wakeable.filter((pod) => needsNoPod(pod) || memo(known, pod.template, () => mayOpen(pod.template)));
}

/** The older Pending pods that a drain or loss schedules, within `only` if that is given. */
export function retried(world: World, leaving: readonly Pod[], only: ReadonlySet<Pod> | undefined): Set<Pod> {
  const { pending } = world.cluster;
  if (only) return new Set([...only].filter((pod) => !pod.node));
  return new Set(pending.size <= FEW_PENDING ? pending : wokenBy(world, leaving));
}
