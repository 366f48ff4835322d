import { kubeletRefusal } from '../control-plane/kubelet.ts';
import { isOutOfService } from '../control-plane/quorum.ts';
import { whyUnschedulable } from '../control-plane/unschedulable-reason.ts';
import type { UnschedulableReason } from '../control-plane/unschedulable-reason.ts';
import type { World } from '../control-plane/world.ts';
import type { PodGroup } from '../model/groups.ts';
import type { Node } from '../model/node.ts';
import { byId, isPending, podName } from '../model/pod.ts';
import type { Pod, Template } from '../model/pod.ts';
import type { Random } from '../model/random.ts';
import { volumeChoices, volumeLikeness } from '../scheduler/claims.ts';
import type { Volumes } from '../scheduler/claims.ts';
import type { AllPreemptions } from '../scheduler/plugins/default-preemption.ts';
import { isHard } from '../scheduler/spread-domains.ts';
import type { Preemption } from '../scheduler/victims.ts';
import type { ProblemOf } from './outcome.ts';
import { listedLazily, single } from './phase.ts';
import type { Breadth, Choices, Task } from './phase.ts';

/** Past this many feasible nodes the real scheduler scores only a sample, so any of them may win. */
export const SAMPLED_ABOVE = 100;

const newFailures = (): Map<unknown, number> => new Map();

function place(world: World, pod: Pod, node: Node, volumes?: Volumes): void {
  world.controllers.bind(pod, node, volumes);
  world.log({ action: 'schedule', pod, node });
}

/** The nomination holds the capacity until the victims are gone, so the whole of a preemption is one step. */
function preemptAndPlace(world: World, pod: Pod, { node, victims }: Preemption): void {
  const since = world.cluster.nextPodId;
  // They all start to terminate at once, so a StatefulSet has lost its lowest ordinal before it could replace a higher one.
  for (const victim of victims.toSorted((a, b) => a.ordinal - b.ordinal)) {
    world.log({
      action: 'preempt',
      pod: victim,
      node,
      message: `${podName(victim)} is preempted on ${node.name} by ${podName(pod)}`,
    });
    world.controllers.delete(victim);
  }
  const replacements = world.cluster.pendingSince(since);
  place(world, pod, node);
  world.cluster.notePreemption({ pod, node, victims, replacements });
}

/** What the pod shares with all that fail to schedule whenever it does, so that one try serves for them all. */
function failureKey({ scheduler }: World, pod: Pod): unknown {
  const { pinnedTo, template } = pod;
  if (pinnedTo !== undefined || template.claims.length > 0) return pod;
  return (!scheduler.mayPreempt(pod) && scheduler.sizeKey(pod)) || template;
}

function preemptionOptions(world: World, pod: Pod): Choices | undefined {
  const candidates = world.scheduler.preemptionCandidates(pod);
  if (!candidates) {
    const key = failureKey(world, pod);
    if (key !== pod) world.derived(newFailures).set(key, world.cluster.journal.version);
    return undefined;
  }
  const take = (way: Preemption): void => preemptAndPlace(world, pod, way);
  const draw = (random: Random, shuffle: boolean): void => {
    const ways = candidates.sample(shuffle ? random : undefined);
    take(ways[random(ways.length)]!);
  };
  const listing = (): AllPreemptions => candidates.all();
  return listedLazily(() => listing().ways, take, { details: ({ victims }) => victims, draw, listing, preempts: true });
}

/** A choice of node, and of the existing volumes that the pod's claims get there. */
function bindingOptions(world: World, pod: Pod, indexes: Int32Array): Choices {
  const { nodes, storage } = world.cluster;
  const waysOn = (index: number): { node: Node; volumes: Volumes }[] =>
    volumeChoices(storage, pod, nodes[index]!).map((volumes) => ({ node: nodes[index]!, volumes }));
  const take = ({ node, volumes }: { node: Node; volumes: Volumes }): void => place(world, pod, node, volumes);
  const draw = (random: Random, shuffle: boolean): void => {
    const ways = waysOn(indexes[random(indexes.length)]!);
    take(ways[shuffle ? random(ways.length) : 0]!);
  };
  return listedLazily(() => [...indexes].flatMap(waysOn), take, {
    details: ({ volumes }) => [volumes.map(volumeLikeness).join()],
    draw,
  });
}

export function schedulingOptions(world: World, pod: Pod, breadth: Breadth): Choices | undefined {
  if (!isPending(pod)) return undefined;
  const { cluster, scheduler } = world;
  if (pod.nodeName !== undefined) {
    return kubeletRefusal(world, pod) ? undefined : single(() => place(world, pod, cluster.node(pod.nodeName)!));
  }
  if (world.derived(newFailures).get(failureKey(world, pod)) === cluster.journal.version) return undefined;
  const feasible = scheduler.feasible(pod);
  if (feasible.length === 0) return preemptionOptions(world, pod);
  const nominated = cluster.node(pod.nominatedNode);
  if (nominated && feasible.includes(nominated.index)) return single(() => place(world, pod, nominated));
  const any = breadth === 'feasible' || (breadth === 'possible' && feasible.length > SAMPLED_ABOVE);
  return nodeOptions(world, pod, any ? feasible.slice() : scheduler.best(pod, feasible));
}

function nodeOptions(world: World, pod: Pod, indexes: Int32Array): Choices {
  const { cluster } = world;
  if (pod.template.claims.length > 0 && cluster.storage.volumes.size > 0) return bindingOptions(world, pod, indexes);
  const subject = (choice: number): Node => cluster.nodes[indexes[choice]!]!;
  return { count: indexes.length, take: (choice) => place(world, pod, subject(choice)), subject };
}

const notReadyNodes = ({ cluster }: World): Node[] => cluster.nodes.filter(({ ready }) => !ready);

/** Whether the pod tolerates a node that is down, where it would never start. */
export function mayGoToDownNode(world: World, { template }: Pod): boolean {
  const { selected, tolerated, barredBy } = world.scheduler.nodeSets.of(template);
  return world
    .derived(notReadyNodes)
    .some((node) => !world.cluster.is(node, barredBy) && selected[node.index]! & tolerated[node.index]!);
}

export function scheduleTask(world: World, pod: Pod, tier = 0, arose?: number): Task {
  return { name: 'schedule', pod, tier, arose, options: (breadth) => schedulingOptions(world, pod, breadth) };
}

/** Whether it may exist, or fit, only once other pods have a node. The scheduler keeps no pod waiting for that. */
function waitsForOthers({ id, ordinal, template: { workload, terms, spread } }: Pod, since: number): boolean {
  const stateful = workload.spec?.stateful;
  if (stateful?.ordered && id >= since && ordinal > stateful.start) return true;
  const countsOthers = ({ group }: { group?: PodGroup }): boolean =>
    group?.templates.some((each) => each.workload !== workload) ?? false;
  return (
    terms.some((term) => term.required && !term.anti && countsOthers(term)) ||
    spread.some((each) => isHard(each) && countsOthers(each))
  );
}

/**
 * For pods that reach the scheduler together, which takes them by priority. `since` is the id of the first, and `ahead`
 * the tier of one that goes before the others.
 */
export function queuedTask(world: World, pod: Pod, since: number, ahead?: number): Task {
  const { priority } = pod.template;
  const task = scheduleTask(world, pod, ahead ?? -priority);
  task.stage = ahead === undefined ? priority : `ahead ${priority}`;
  task.mayLag = waitsForOthers(pod, since);
  return task;
}

/** A terminating pod goes, unless a finalizer holds it or its kubelet is not there to say so. */
export function goneTask(world: World, pod: Pod, replace = true, then?: () => void): Task {
  const take = (): void => {
    world.log({ action: 'gone', pod, node: pod.node });
    world.controllers.remove(pod, replace);
    then?.();
  };
  return {
    name: 'gone',
    pod,
    options: () => (pod.exists && !pod.held && world.cluster.isUp(pod.node!) ? single(take) : undefined),
  };
}

/** The Pending pods that a phase schedules: those made since it began, and the older ones that it may have helped. */
export function waitingPods({ cluster }: World, since: number, woken: ReadonlySet<Pod>): Pod[] {
  const older = [...woken].filter((pod) => isPending(pod) && pod.id < since);
  return [...older.sort(byId), ...cluster.pendingSince(since)];
}

/** A problem for each pod made since `since` that is still Pending. `fitsOnReturn` is asked once per template. */
export function pendingProblems(
  world: World,
  since: number,
  fitsOnReturn: (pod: Pod) => boolean,
  // `addNode` reports a DaemonSet's pod that does not fit on a new node, so it is left out here.
  pods = world.cluster.pendingSince(since).filter(({ pinnedTo }) => !world.cluster.node(pinnedTo)?.launch),
): ProblemOf<'pending'>[] {
  const known = new Map<Template, { unplaced: UnschedulableReason; serving: number; fitsOnReturn: boolean }>();
  return pods.map((pod) => {
    const { template } = pod;
    const { workload } = template;
    let about = pod.pinnedTo === undefined ? known.get(template) : undefined;
    if (!about) {
      const serving = workload.ready;
      known.set(
        template,
        (about = { unplaced: whyUnschedulable(world, pod), serving, fitsOnReturn: fitsOnReturn(pod) }),
      );
    }
    world.log({
      action: 'pending',
      pod,
      message: `${template.namespace}/${pod.name} stays Pending: ${about.unplaced.reason}`,
    });
    const spends = about.serving > 0 ? template.pdbs.find((pdb) => pdb.status().allowed === 0) : undefined;
    return { kind: 'pending', workload, pod, spends, outOfService: isOutOfService(world, workload), ...about };
  });
}
