// Proves that a rollout completes, without running it: every new pod has a node even with all old pods in place.
import type { World } from '../../control-plane/world.ts';
import { singleNodeClaims, sharesVolume } from '../../model/attachment.ts';
import { unique } from '../../model/collections.ts';
import { NodeState } from '../../model/node.ts';
import type { Pod, Workload } from '../../model/pod.ts';
import { scaled } from '../../model/quantity.ts';
import { addCharges, exceededBy } from '../../model/quota.ts';
import { placeablePending, queueOf } from '../../scenario/pending.ts';
import { addMissingPods, rolloutCharges } from '../../scenario/quota-room.ts';
import { daemonUpdate } from '../../scenario/rollout/daemon-set.ts';
import { rollingLimits } from '../../scenario/rollout/deployment.ts';
import { rollingStrategy } from '../../scenario/rollout/rollout.ts';
import { mayGoToDownNode } from '../../scenario/scheduling.ts';
import type { Constraint } from '../../scheduler/declaration.ts';
import { Bounds } from './scheduling.ts';

function newPods(world: World, workload: Workload, old: readonly Pod[]): Pod[] | undefined {
  const pods: Pod[] = [];
  const same = workload.controller.stableIdentity ? undefined : world.controllers.specimen(workload);
  for (const { ordinal } of old) {
    const pod = same ?? world.controllers.specimen(workload, { ordinal });
    if ('rejected' in pod || pod.nodeName !== undefined) return undefined;
    pods.push(pod);
  }
  return pods;
}

function isPerNode(constraint: Constraint): boolean {
  if (constraint.kind === 'exclusion') return constraint.topology?.perNode ?? true;
  return ['fixed', 'capacity', 'steady'].includes(constraint.kind);
}

/** A DaemonSet pod needs only its own node, so each node can be tested by itself. */
function fitsEveryNode(world: World, workload: Workload, old: readonly Pod[], fresh: Pod): boolean {
  if (!world.scheduler.constraints(fresh)?.every(isPerNode)) return false;
  const { nodes, surge, heldUp } = daemonUpdate(world, workload, rollingStrategy(workload)!);
  if (heldUp) return false;
  if (surge === 0) for (const pod of old) world.cluster.remove(pod);
  // A waiting pod could slip into the gap, though one of lower priority would be preempted again.
  for (const pod of world.cluster.pending) {
    if (pod.template.priority >= fresh.template.priority && world.scheduler.feasible(pod).length > 0) return false;
  }
  const feasible = new Set(world.scheduler.feasible(fresh));
  return nodes.every((node) => feasible.has(node.index));
}

/** Whether the node of the old pod takes the new one as soon as the old one is gone, whatever else has moved. */
function fitsInPlace({ cluster, scheduler }: World, old: Pod, fresh: Pod): boolean {
  const { index } = old.node!;
  const { selected, tolerated } = scheduler.nodeSets.of(fresh.template);
  const isNoLarger = fresh.template.requests.every(({ resource, amount }) => {
    const { allocatable, requested } = cluster.resources[resource]!;
    const freed = old.template.requests.find((each) => each.resource === resource)?.amount ?? 0;
    return amount <= freed && requested[index]! <= allocatable[index]!;
  });
  const isOpen = cluster.state[index] === 0 && cluster.isUp(old.node!) && selected[index]! & tolerated[index]!;
  const passes = (each: Constraint): boolean =>
    each.kind === 'capacity' || (each.kind === 'fixed' && each.passes(index));
  return Boolean(isOpen) && isNoLarger && (scheduler.constraints(fresh)?.every(passes) ?? false);
}

/** The first nodes mostly answer, which spares a look at them all. */
function hasNode({ cluster, scheduler }: World, pod: Pod): boolean {
  const first = scheduler.candidates(pod).subarray(0, 2);
  return first.some((index) => !scheduler.test(pod, cluster.nodes[index]!)) || scheduler.feasible(pod).length > 0;
}

/** Each old pod that goes leaves a place for a new one, so the rollout only has to begin. */
function replacesInPlace(world: World, workload: Workload, old: readonly Pod[], fresh: readonly Pod[]): boolean {
  const { priority } = fresh[0]!.template;
  if (queueOf(world).highestPriority >= priority) return false;
  if (!old.every((pod, at) => fitsInPlace(world, pod, fresh[at]!))) return false;
  // A StatefulSet's pod could take the place of another that has no other.
  const strategy = rollingStrategy(workload)!;
  if (strategy.keepsOld) return false;
  if (workload.controller.stableIdentity) return strategy.type !== 'Recreate' && (strategy.maxUnavailable ?? 1) === 1;
  const deletesFirst = strategy.type === 'Recreate' || rollingLimits(strategy, workload.replicas).unavailable > 0;
  return deletesFirst || hasNode(world, fresh[0]!);
}

/** Whether a new pod can want a volume that an old pod, or any other, has on another node. */
export function mayWaitForVolume({ cluster }: World, pod: Pod): boolean {
  if (singleNodeClaims(cluster, pod).length === 0) return false;
  const { workload } = pod.template;
  const strategy = rollingStrategy(workload);
  const overlaps =
    workload.controller.rollout === 'replica-sets' &&
    strategy?.type === 'RollingUpdate' &&
    rollingLimits(strategy, workload.replicas).unavailable < workload.replicas;
  return overlaps || sharesVolume(cluster, pod);
}

/** Whether a rollout gets nowhere until it has one pod more than the workload has now. */
export function createsFirst(workload: Workload): boolean {
  const strategy = rollingStrategy(workload)!;
  if (workload.controller.stableIdentity || strategy.type === 'Recreate') return false;
  if (workload.controller.perNode) return scaled(strategy.maxSurge, 100, 'up') > 0;
  return rollingLimits(strategy, workload.replicas).unavailable === 0;
}

function staysWithinQuota(world: World, workload: Workload, old: readonly Pod[], fresh: readonly Pod[]): boolean {
  const { quotas } = fresh[0]!.template;
  if (!quotas) return true;
  const charges = rolloutCharges(old, fresh, createsFirst(workload));
  if (rollingStrategy(workload)!.keepsOld) for (const { template } of old) addCharges(charges, template.charges);
  addMissingPods(world, quotas, charges);
  return world.quotas.waitingIn(quotas).length === 0 && exceededBy(charges).length === 0;
}

/** Pods that wait for room can take only the nodes that the old pods leave, so it is enough that the others suffice. */
function alwaysFit(world: World, old: readonly Pod[], fresh: readonly Pod[]): boolean {
  const { cluster, scheduler } = world;
  const { forRoom, others } = queueOf(world);
  const fitBeside = (waiting: readonly Pod[]): boolean => {
    const bounds = new Bounds(world, [...fresh, ...waiting], old);
    return fresh.every((pod) => bounds.alwaysPlaced(pod));
  };
  const isPlain = (pod: Pod): boolean =>
    scheduler.sizeKey(pod) !== undefined &&
    (scheduler.nodeSets.of(pod.template).barredBy & NodeState.Unschedulable) > 0;
  // A victim of preemption would leave room anywhere.
  if (forRoom.length === 0 || !unique(fresh).every(isPlain) || others.some((pod) => scheduler.mayPreempt(pod)))
    return fitBeside(placeablePending(world));
  const fitElsewhere = (): boolean => {
    for (const { node } of old) cluster.setState(node!, NodeState.Unschedulable, true);
    return fitBeside(others);
  };
  return world.trial(fitElsewhere) || (hasNode(world, fresh[0]!) && fitBeside(placeablePending(world)));
}

/** Whether a restart completes whichever nodes are chosen, shown without running it. False only means doubt. */
export function surelyRollsOut(world: World, workload: Workload): boolean {
  const strategy = rollingStrategy(workload);
  if (!strategy || strategy.paused || world.quotas.waiting.has(workload)) return false;
  if (world.webhooks.atRisk().some(({ workloads }) => workloads.includes(workload))) return false;
  const old = [...workload.pods];
  // A node agent that is not Ready is simply replaced first, unless its replacement would be no better.
  const orderly = workload.controller.perNode
    ? !world.revisions.of(workload).neverReady && old.every(({ node, terminating }) => node && !terminating)
    : old.length === workload.replicas && old.every(({ ready }) => ready);
  if (!orderly) return false;
  if (old.length === 0) return true;
  return world.trial(() => {
    world.revisions.restart(workload);
    const fresh = newPods(world, workload, old);
    if (!fresh || fresh.some((pod) => mayWaitForVolume(world, pod))) return false;
    if (!staysWithinQuota(world, workload, old, fresh)) return false;
    if (workload.controller.perNode) return fitsEveryNode(world, workload, old, fresh[0]!);
    if (mayGoToDownNode(world, fresh[0]!)) return false;
    return replacesInPlace(world, workload, old, fresh) || alwaysFit(world, old, fresh);
  });
}

/** Whether a restart could make one of its new pods preempt. False is a proof, and true only means doubt. */
export function rolloutMayPreempt(world: World, workload: Workload): boolean {
  const { cluster, scheduler } = world;
  const next = world.controllers.specimen(workload);
  if ('rejected' in next || next.template.priority <= cluster.templates.lowestPriority) return false;
  const old = [...workload.pods];
  return world.trial(() => {
    world.revisions.restart(workload);
    const fresh = newPods(world, workload, old);
    if (!fresh?.[0]) return false;
    const { priority, spec } = fresh[0].template;
    if (spec.preemptionPolicy === 'Never') return false;
    if (workload.controller.perNode) return !fitsEveryNode(world, workload, old, fresh[0]);
    const bounds = new Bounds(world, [...fresh, ...placeablePending(world)], old);
    const watched = scheduler.conflicts.watched(fresh[0].template);
    const isInTheWay = ({ template }: Pod): boolean =>
      template.priority < priority && watched.some((key) => scheduler.conflicts.held(template).has(key));
    const open = fresh.filter((pod) => !bounds.alwaysPlaced(pod));
    if (open.length === 0) return false;
    const placed = Array.from(scheduler.candidates(fresh[0]), (index) => cluster.nodes[index]!.pods).flat();
    if (placed.every(({ template }) => template.priority >= priority)) return false;
    return placed.some(isInTheWay) || !open.every((pod) => bounds.neverLacksCapacity(pod));
  });
}
