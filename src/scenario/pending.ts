// Which of the pods that were already Pending a scenario has to schedule again.
import { isOpen } from '../control-plane/autoscaler/launch.ts';
import type { World } from '../control-plane/world.ts';
import { groupBy, memo, unique } from '../model/collections.ts';
import { NodeState } from '../model/node.ts';
import { byId, isPending, type Pod, type Template } from '../model/pod.ts';
import type { Task } from './phase.ts';
import { scheduleTask } from './scheduling.ts';

/** With this few Pending pods, a full run simply tries them all again. */
const FEW_PENDING = 50;

/** The placeable Pending pods, by what they wait for. */
export interface Queue {
  /** Those that fit nowhere until some pod leaves a node, by size, oldest first. */
  forRoom: readonly (readonly Pod[])[];
  others: readonly Pod[];
  highestPriority: number;
}

interface Placeable {
  pods: readonly Pod[];
  /** Those that a change on another node could help. */
  wakeable?: Pod[];
}

const newPlaceables = (): WeakMap<object, Placeable> => new WeakMap();
const newQueues = (): Map<Placeable, Queue> => new Map();

/** Every scenario of a check starts from the same Pending pods, and there may be thousands. */
function placeableIn(world: World): Placeable {
  const { cluster, scheduler } = world;
  return memo(world.derived(newPlaceables), cluster.pendingSet, () => ({
    pods: [...cluster.pending].filter((pod) => pod.nodeName !== undefined || scheduler.candidates(pod).length > 0),
  }));
}

/** The Pending pods that some node could ever take. */
export function placeablePending(world: World): readonly Pod[] {
  return placeableIn(world).pods;
}

export function queueOf(world: World): Queue {
  const placeable = placeableIn(world);
  return memo(world.current(newQueues), placeable, () => sorted(world, placeable));
}

function sorted(world: World, placeable: Placeable): Queue {
  const { scheduler } = world;
  const bySize = groupBy(placeable.pods.toSorted(byId), (pod) =>
    scheduler.mayPreempt(pod) ? undefined : scheduler.sizeKey(pod),
  );
  const fitsNowhere = (pod: Pod): boolean =>
    scheduler.feasible(pod).length === 0 &&
    !scheduler.nodeSets.of(pod.template).future.some((each) => isOpen(world, each));
  const split = groupBy(bySize, ([size, [pod]]) => size !== undefined && fitsNowhere(pod!));
  return {
    forRoom: split.get(true)?.map(([, pods]) => pods) ?? [],
    others: split.get(false)?.flatMap(([, pods]) => pods) ?? [],
    highestPriority: placeable.pods.reduce((most, { template }) => Math.max(most, template.priority), -Infinity),
  };
}

/**
 * Tasks for the pods that wait for room and fit just now. Of thousands, the oldest of each size stands for the rest,
 * which only leaves out runs where their scores could send them to different nodes.
 */
export function tasksForRoom(world: World, forRoom: Queue['forRoom']): Task[] {
  const { cluster, scheduler } = world;
  return forRoom.flatMap((alike) => {
    const nodes = scheduler.feasible(alike[0]!).length;
    if (nodes === 0) return [];
    if (cluster.pending.size <= FEW_PENDING) return alike.filter(isPending).map((pod) => scheduleTask(world, pod));
    const oldest = alike.find(isPending);
    if (!oldest) return [];
    const task = scheduleTask(world, oldest);
    const listing = (): { steps: number; partial: boolean } => ({ steps: 0, partial: nodes > 1 && alike.length > 1 });
    const options: Task['options'] = (breadth) => {
      const choices = task.options(breadth);
      return choices && { ...choices, listing };
    };
    return { ...task, options };
  });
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
