// Proves which workloads fare the same wherever the unplaced pods are first scheduled. The argument: each scenario is
// bounded with all those pods counted among its arrivals, which covers every node that they could have taken before.
import { limitsOf, mayGetNewNode, sizesFor } from '../../control-plane/autoscaler/launch.ts';
import type { World } from '../../control-plane/world.ts';
import { groupBy, memo, unique } from '../../model/collections.ts';
import { chargeOf, type GroupTemplate } from '../../model/node-group.ts';
import { type Node, NodeState } from '../../model/node.ts';
import { activePods, type Pod, staysOnNode, type Template, type Workload } from '../../model/pod.ts';
import { scaled } from '../../model/quantity.ts';
import { rollsOut } from '../../scenario/converge.ts';
import { drainable } from '../../scenario/drain.ts';
import { whyNotReplaced } from '../../scenario/loss.ts';
import { mayFailJob } from '../../scenario/lost-pods.ts';
import { shortOfQuota } from '../../scenario/quota-room.ts';
import { rollingLimits } from '../../scenario/rollout/deployment.ts';
import { rollingStrategy } from '../../scenario/rollout/rollout.ts';
import { isHard } from '../../scheduler/spread-domains.ts';
import { templatesOf } from '../independence.ts';
import { LIMITS } from '../limits.ts';
import type { Goal } from '../parts.ts';
import { mayWaitForVolume } from './rollout.ts';
import { Bounds } from './scheduling.ts';

/**
 * How an initial placement can bear on a workload: through its required constraints alone, or through free capacity too.
 * A workload that is not exposed has a node for each pod in every drain and rollout, and capacity in every loss.
 */
export type Exposure = 'constraints' | 'capacity';

/** A scenario as the bounds see it. Several taken together are harder than each alone. */
interface Stress {
  closed: Node[];
  zone?: string;
  arrivals: Pod[];
  leaving: Pod[];
}

/** The nodes that the initial placement has added may be what uses up a limit. */
function isOpenAtFirst(template: GroupTemplate): boolean {
  return template.sizes.some(({ capacity }) =>
    limitsOf(template).every((limit) => limit.used + chargeOf(limit, capacity) <= limit.most),
  );
}

/** Whether no node would take the pod even if the cluster were empty. */
export function fitsNowhere(world: World, pod: Pod): boolean {
  const { cluster, scheduler } = world;
  const { future } = scheduler.nodeSets.of(pod.template);
  if (
    mayGetNewNode(pod) &&
    future.some((each) => each.group.autoscaling && isOpenAtFirst(each) && sizesFor(world, each, pod)[0])
  )
    return false;
  const { barredBy } = scheduler.nodeSets.of(pod.template);
  const tooSmall = (node: number): boolean =>
    pod.template.requests.some(({ resource, amount }) => amount > cluster.resources[resource]!.allocatable[node]!);
  return scheduler.candidates(pod).every((node) => (cluster.state[node]! & barredBy) !== 0 || tooSmall(node));
}

/** The last `count` pods that the workload would make. */
function newPods({ controllers }: World, workload: Workload, count: number): Pod[] {
  const stateful = workload.spec?.stateful;
  const pods: Pod[] = [];
  for (let at = 0; at < count && workload.spec?.controller; at++) {
    const init = stateful ? { ordinal: stateful.start + workload.replicas - 1 - at } : {};
    const pod = stateful || !pods[0] ? controllers.specimen(workload, init) : pods[0];
    if ('rejected' in pod) break;
    pods.push(pod);
  }
  return pods;
}

/** The pods of a workload that have yet to be given a node. */
export function unplacedPods(world: World, workload: Workload): Pod[] {
  if (rollsOut(world, workload)) return newPods(world, workload, workload.replicas);
  const pods = activePods(workload);
  return [...pods.filter(({ node }) => !node), ...newPods(world, workload, workload.replicas - pods.length)];
}

function stripes<T>(items: readonly T[], count: number): T[][] {
  return [...groupBy(items.entries(), ([at]) => at % count).values()].map((stripe) => stripe.map(([, item]) => item));
}

class Exposures {
  readonly found = new Map<Workload, Exposure>();
  readonly #world: World;
  readonly #suspects: ReadonlySet<Workload>;
  readonly #unplaced: Pod[];
  readonly #outdated: Pod[];
  readonly #successors = new Map<Template, Pod | undefined>();
  /** Those for which the first placement decides whether a hard spread keeps pods Pending after the loss of a zone. */
  readonly #spreadUnevenly: ReadonlySet<Workload>;
  #left: number = LIMITS.exposureWork;

  constructor(world: World, movers: readonly Workload[], suspects: readonly Workload[]) {
    this.#world = world;
    this.#suspects = new Set(suspects);
    this.#unplaced = movers.flatMap((each) => unplacedPods(world, each)).filter((pod) => !fitsNowhere(world, pod));
    this.#outdated = movers.filter((each) => rollsOut(world, each)).flatMap(activePods);
    this.#spreadUnevenly = new Set(
      unique(this.#unplaced.map(({ template }) => template))
        .filter((each) => each.spread.some(isHard) && !world.scheduler.spreadDomains.areAllFilled(each))
        .map(({ workload }) => workload),
    );
  }

  find(): void {
    const world = this.#world;
    const { nodes } = world.cluster;
    const suspects = [...this.#suspects];
    const [agents, others] = [true, false].map((is) => suspects.filter((each) => each.controller.perNode === is));
    for (const [workload, exposure] of this.#test([], 'placed', true)) this.found.set(workload, exposure);
    for (const workload of shortOfQuota(world, this.#unplaced))
      if (this.#suspects.has(workload)) this.#mark(workload, 'capacity');
    this.#testAgents(agents!);
    for (const workload of others!) if (this.#evadesDrains(workload)) this.#mark(workload, 'constraints');
    for (const workload of others!)
      if (newPods(world, workload, 1).some((pod) => mayWaitForVolume(world, pod))) this.#mark(workload, 'constraints');
    const zones = groupBy(
      nodes.filter(({ zone }) => zone !== undefined),
      ({ zone }) => zone,
    );
    for (const [zone, lost] of zones.size > 1 ? zones : [])
      this.#refine([{ ...this.#closing(lost, false), zone }], 'capacity', true);
    const drains = nodes.map((node) => this.#closing([node], true));
    for (const stripe of stripes(drains, LIMITS.exposureStripes)) this.#refine(stripe, 'placed', true);
    const rollouts = others!.filter(rollingStrategy).map((workload) => this.#rollout(workload));
    for (const stripe of stripes(rollouts, LIMITS.exposureStripes)) this.#refine(stripe, 'placed', false);
    this.#markVictims();
  }

  #mark(workload: Workload, exposure: Exposure): void {
    if (this.found.get(workload) !== 'capacity') this.found.set(workload, exposure);
  }

  /** Whether a drain can go wrong for it even though each replacement has a node. */
  #evadesDrains(workload: Workload): boolean {
    if (staysOnNode(workload)) return false;
    return templatesOf(this.#world, workload).some(
      (template) =>
        (template.pdbs.length > 0 && workload.controller.replacement === 'never') ||
        (workload.replicas > 1 && mayFailJob(this.#world, { template })) ||
        (this.#world.scheduler.nodeSets.of(template).barredBy & NodeState.Cordoned) === 0,
    );
  }

  /** A DaemonSet's new pod takes the place of the old one, unless it surges or a waiting pod slips in between. */
  #testAgents(agents: readonly Workload[]): void {
    const world = this.#world;
    const waiting = [...this.found]
      .filter(([, exposure]) => exposure === 'capacity')
      .map(([each]) => this.#priority(each));
    for (const workload of agents.filter(rollingStrategy)) {
      const surges = scaled(rollingStrategy(workload)!.maxSurge, 100, 'up') > 0;
      const pods = surges ? activePods(workload).filter(({ node }) => node) : [];
      const bounds = pods[0] && new Bounds(world, [...this.#unplaced, pods[0]], []);
      const mayLose = waiting.some((priority) => priority >= this.#priority(workload));
      if (mayLose || pods.some((pod) => !bounds!.neverLacksCapacity(pod))) this.#mark(workload, 'capacity');
    }
  }

  #priority(workload: Workload): number {
    return Math.max(...templatesOf(this.#world, workload).map(({ priority }) => priority));
  }

  /** A pod that lacks capacity may preempt any that it outranks. */
  #markVictims(): void {
    let top = -Infinity;
    for (const [workload, exposure] of this.found)
      if (exposure === 'capacity') top = Math.max(top, this.#priority(workload));
    if (top <= this.#world.cluster.templates.lowestPriority) return;
    for (const workload of this.#suspects)
      if (!staysOnNode(workload) && this.#priority(workload) < top) this.#mark(workload, 'capacity');
  }

  #closing(closed: Node[], drained: boolean): Stress {
    const world = this.#world;
    const leaving = closed
      .flatMap(drainable)
      .filter((pod) => !rollsOut(world, pod.template.workload) && (drained || !whyNotReplaced(world, pod)));
    const arrivals = leaving.flatMap(
      (pod) => memo(this.#successors, pod.template, () => world.controllers.admittedSuccessor(pod)) ?? [],
    );
    return { closed, arrivals, leaving };
  }

  #rollout(workload: Workload): Stress {
    const world = this.#world;
    const leaving = rollsOut(world, workload) ? [] : activePods(workload).filter(({ node }) => node);
    const { controller, replicas } = workload;
    const strategy = rollingStrategy(workload)!;
    const surges = controller.rollout === 'replica-sets' && strategy.type !== 'Recreate';
    const surge = surges ? rollingLimits(strategy, replicas).surge : 0;
    return { closed: [], arrivals: newPods(world, workload, Math.min(replicas, leaving.length + surge)), leaving };
  }

  /** Tests the scenarios together, and then each half for as long as something new is in doubt. */
  #refine(stresses: readonly Stress[], goal: Goal, withUnplaced: boolean): void {
    const doubts = this.#test(stresses, goal, withUnplaced);
    if (doubts.size === 0) return;
    if (stresses.length > 1 && this.#left > 0)
      for (const half of stripes(stresses, 2)) this.#refine(half, goal, withUnplaced);
    else for (const [workload, exposure] of doubts) this.#mark(workload, exposure);
  }

  /** What the scenarios leave in doubt, beyond what is known. */
  #test(stresses: readonly Stress[], goal: Goal, withUnplaced: boolean): Map<Workload, Exposure> {
    const world = this.#world;
    const own = stresses.flatMap(({ arrivals }) => arrivals);
    const arrivals = [...own, ...this.#unplaced];
    this.#left -= arrivals.length + LIMITS.depth;
    return world.trial(() => {
      for (const node of stresses.flatMap(({ closed }) => closed))
        world.cluster.setState(node, NodeState.Cordoned | NodeState.Unreachable, true);
      for (const { zone } of stresses) if (zone !== undefined) world.cluster.loseZone(zone);
      // An unplaced pod may need one new node at first, and another in the scenario.
      const bounds = new Bounds(world, arrivals, [...this.#outdated, ...stresses.flatMap(({ leaving }) => leaving)], 2);
      const doubts = new Map<Workload, Exposure>();
      for (const pod of new Set(withUnplaced ? arrivals : own)) {
        const { workload } = pod.template;
        const exposure = doubts.get(workload) === 'capacity' ? undefined : this.#exposureOf(pod, bounds, goal);
        if (exposure) doubts.set(workload, exposure);
      }
      return doubts;
    });
  }

  #exposureOf(pod: Pod, bounds: Bounds, goal: Goal): Exposure | undefined {
    const { workload } = pod.template;
    const known = this.found.get(workload);
    if (known === 'capacity' || !this.#suspects.has(workload) || bounds.alwaysPlaced(pod)) return undefined;
    if (!bounds.neverLacksCapacity(pod) || bounds.dependsOnNewNodes(pod)) return 'capacity';
    return known || (goal === 'capacity' && !this.#spreadUnevenly.has(workload)) ? undefined : 'constraints';
  }
}

/** Call it before the pods of `movers` are placed. It says nothing of workloads that are not among `suspects`. */
export function exposures(
  world: World,
  movers: readonly Workload[],
  suspects: readonly Workload[],
): Map<Workload, Exposure> {
  const analysis = new Exposures(world, movers, suspects);
  analysis.find();
  return analysis.found;
}
