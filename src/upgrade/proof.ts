import { evictionRefusal, migrates } from '../control-plane/apiserver/eviction.ts';
import { etcdNodes, etcdQuorum } from '../control-plane/etcd-quorum.ts';
import type { World } from '../control-plane/world.ts';
import { groupBy, once, sum } from '../model/collections.ts';
import type { Node } from '../model/node.ts';
import type { PdbOperator } from '../model/operated.ts';
import type { Pdb } from '../model/pdb.ts';
import { staysOnNode } from '../model/pod.ts';
import type { Pod, Workload } from '../model/pod.ts';
import { activePools, mostOut, stallsOf } from '../platforms/upgrade-plan.ts';
import type { UpgradePlan, UpgradePool } from '../platforms/upgrade-plan.ts';
import { drainable } from '../scenario/drain.ts';
import { mayFailJob } from '../scenario/lost-pods.ts';
import { isSteady } from '../scenario/quota-room.ts';
import type { AnyLayout } from '../verify/bounds/any-layout.ts';
import { isGuard, mayReturn } from './retrying-drain.ts';
import { Room } from './room.ts';

/** What holds in every run of an upgrade, whichever feasible nodes the scheduler chooses. */
export interface Proof {
  /** Undefined where that is in doubt. */
  completes: boolean | undefined;
  /** Whether every run leaves as many pods Pending as there are now. */
  keepsPlaced: boolean;
  /** Whether no pod that can run outside the control plane ever waits for a node. It is proved only with the two above. */
  neverWaits: boolean;
  /** Whether every pod would be on a node that is updated, wherever the unplaced ones were first placed. */
  anyPlacement: boolean;
  /** The pods that can never be evicted, on nodes whose drain is not forced, and on those whose drain is. */
  blockers: Pod[];
  overridden: Pod[];
  /** The pods that may preempt. */
  preemptors: Pod[];
  /** Whether the pod is sure of a node at every state of rest. */
  isSureOfNode: (pod: Pod) => boolean;
  /** Whether no quota or deadlocked webhook can refuse its replacement. */
  isMadeAgain: (pod: Pod) => boolean;
  /** Whether its PodDisruptionBudgets hold up no drain, so that none is forced past them. */
  isNeverHeld: (pod: Pod) => boolean;
}

/** Whether the eviction API refuses the pod however many of the others turn Ready. */
function isNeverEvicted(pod: Pod): boolean {
  const refusal = evictionRefusal(pod);
  if (refusal?.cause !== 'pdb') return refusal !== undefined && refusal.cause !== 'migration';
  const { pdb, status } = refusal;
  if (pdb.lifts) return false;
  if (status.expected === 0) return true;
  if (pdb.workloads.size > 1 && status.healthy < status.expected) return false;
  const atBest = sum(pdb.workloads, ([{ replicas, pods }, selected]) => {
    const neverReady = [...pods].filter((each) => each.neverReady && each.template.pdbs.includes(pdb));
    return selected + Math.max(0, replicas - pods.size) - neverReady.length;
  });
  return pod.ready ? atBest <= status.desired : atBest < status.desired;
}

/** Whether drains always leave it a pod that is Ready, or on its way. */
function keepsAPod({ pods, controller }: Workload): boolean {
  const isGuarded = ({ ready, template: { pdbs } }: Pod): boolean =>
    ready && pdbs.length === 1 && pdbs[0]!.workloads.size === 1 && pdbs[0]!.status().desired > 0;
  return pods.size > 0 && controller.modelled && [...pods].every(isGuarded);
}

/**
 * An upgrade stops only in a state of rest, where each node that is out holds a pod that cannot leave. So it
 * completes if every PodDisruptionBudget allows a disruption in such a state, when it lacks only Pending pods and evicted guards.
 */
class Prover {
  readonly #world: World;
  readonly #plan: UpgradePlan;
  readonly #layout: AnyLayout;
  readonly #room: Room;
  readonly #isInPlace: boolean;

  constructor(world: World, plan: UpgradePlan, layout: AnyLayout) {
    this.#world = world;
    this.#plan = plan;
    this.#layout = layout;
    this.#room = new Room(world, plan, layout);
    this.#isInPlace = activePools(plan).every(({ procedure }) => procedure.oldNodes === 'reboot');
  }

  prove(): Proof {
    const { cluster, hooks } = this.#world;
    const plan = this.#plan;
    const updated = activePools(plan).flatMap(({ nodes }) => nodes);
    const arrivals = [...this.#layout.movers].flatMap(([pod, successor]) =>
      (successor || !pod.node) && !this.#fitsNowhere(pod) ? [pod] : [],
    );
    const preemptors = arrivals.filter((pod) => this.#layout.prospectOf(pod).mayPreempt && this.#mayWait(pod));
    const highest = this.#highestPriorities(preemptors);
    const isSafe = ({ node, template }: Pod): boolean => !node || template.priority >= highest[node.index]!;
    const neverEvicted = (forced: boolean): Pod[] =>
      (hooks.neverDrains ? [] : activePools(plan))
        .filter(({ procedure }) => Boolean(procedure.forces) === forced)
        .flatMap(({ nodes }) => nodes.flatMap(drainable))
        .filter((pod) => isNeverEvicted(pod) && isSafe(pod) && !this.#mayGoWithJob(pod, isSafe));
    const [blockers, overridden] = [neverEvicted(false), neverEvicted(true)];
    const stops = blockers.length > 0 || stallsOf(plan).length > 0;
    const anyPlacement =
      updated.length === cluster.nodes.length &&
      [...this.#layout.movers.keys()].every(
        (pod) => pod.nodeName !== undefined || this.#fitsNowhere(pod) || this.#layout.prospectOf(pod).spare(0) >= 0,
      );
    const proof: Proof = {
      completes: stops ? false : this.#alwaysForces() || undefined,
      keepsPlaced: false,
      neverWaits: false,
      anyPlacement,
      blockers,
      overridden,
      preemptors,
      isSureOfNode: (pod) => this.#isMadeAgain(pod) && this.#spareOf(pod) >= 0,
      isMadeAgain: (pod) => this.#isMadeAgain(pod),
      isNeverHeld: (pod) => this.#isNeverHeld(pod),
    };
    if (!this.#isOrderly()) return proof;
    if (hooks.neverDrains) return { ...proof, completes: !stops, keepsPlaced: true, neverWaits: true };
    const atRisk = [...cluster.pods()].filter((pod) => !this.#layout.movers.has(pod) && !isSafe(pod));
    if (atRisk.length === 0) return this.#strengthened(proof, arrivals);
    // A DaemonSet's pod that is preempted may stay Pending, but only leaves more room, and holds up no drain.
    const isHarmless = atRisk.every(
      ({ template }) => template.workload.controller.perNode && template.pdbs.length === 0,
    );
    return isHarmless ? { ...proof, completes: this.#strengthened(proof, arrivals).completes } : proof;
  }

  /** A forced drain takes a webhook's last pod in spite of its PodDisruptionBudget. */
  readonly #webhooksLast = once(() => {
    const forces = activePools(this.#plan).some(({ procedure }) => procedure.forces);
    const lasts = (each: Workload): boolean =>
      keepsAPod(each) && (!forces || [...each.pods].every((pod) => this.#isNeverHeld(pod)));
    return this.#world.webhooks.atRisk().every(({ workloads }) => workloads.some(lasts));
  });

  #isNeverHeld(pod: Pod): boolean {
    return !mayReturn(this.#world, pod) && pod.template.pdbs.every((pdb) => this.#letsAllGo(pdb));
  }

  #isMadeAgain(pod: Pod): boolean {
    return Boolean(this.#layout.movers.get(pod)) && this.#webhooksLast() && isSteady(this.#world, pod.template.quotas);
  }

  #letsAllGo(pdb: Pdb): boolean {
    const members = [...pdb.workloads.keys()].flatMap(({ pods }) => [...pods]);
    return this.#neverBlocks(
      pdb,
      members.filter(({ template }) => template.pdbs.includes(pdb)),
    );
  }

  #alwaysForces(): boolean {
    return activePools(this.#plan).every(
      ({ procedure, controlPlane }) => procedure.forces && !procedure.onDemand && !controlPlane,
    );
  }

  /** The pods that may hold up a drain. */
  #doubtful(arrivals: readonly Pod[]): Pod[] {
    const pods = [...this.#world.cluster.pods()];
    // Karpenter does not take a node whose pods would be Pending.
    const waitsForPods = activePools(this.#plan).some(({ procedure }) => procedure.onDemand);
    return [
      ...arrivals.filter((pod) => this.#spareOf(pod) < 0 && (waitsForPods || mayReturn(this.#world, pod))),
      ...arrivals.filter((pod) => migrates(pod) && (pod.template.quotas !== undefined || this.#mayWait(pod))),
      ...pods.filter((pod) => (evictionRefusal(pod)?.cause ?? 'pdb') !== 'pdb' || pod.template.pdbs.length > 1),
      ...[...groupBy(pods, ({ template }) => template.pdbs[0])].flatMap(([pdb, members]) =>
        !pdb || this.#neverBlocks(pdb, members) ? [] : members,
      ),
    ].filter((pod) => isGuard(pod) || !staysOnNode(pod.template.workload));
  }

  /** Adds what holds once no pod that stays on its node can be preempted. */
  #strengthened(proof: Proof, arrivals: readonly Pod[]): Proof {
    const { cluster } = this.#world;
    const doubtful = this.#doubtful(arrivals);
    const unfinished = this.#lanesOf(doubtful);
    const others = new Set(activePools(this.#plan).flatMap(({ controlPlane, nodes }) => (controlPlane ? [] : nodes)));
    const waiting = this.#candidatesOf(arrivals.filter((pod) => this.#mayWait(pod)));
    const changesNodes = activePools(this.#plan).some(
      ({ procedure }) => procedure.oldNodes !== 'reboot' || procedure.maxSurge > 0,
    );
    const open = changesNodes ? this.#plan.lanes : unfinished;
    const completes = proof.completes ?? (unfinished.length === 0 || undefined);
    const keepsPlaced =
      ![...cluster.pending].some((pod) => mayFailJob(this.#world, pod)) &&
      !(cluster.pending.size > 0 && (changesNodes || cluster.nodeGroups.autoscaled.length > 0)) &&
      arrivals.every((pod) => pod.node && this.#room.endsPlaced(pod, open));
    const noneWaits =
      (!changesNodes || doubtful.length === 0) &&
      [...waiting.keys()].every((indexes) => !indexes.some((index) => others.has(cluster.nodes[index]!)));
    return { ...proof, completes, keepsPlaced, neverWaits: [completes, keepsPlaced, noneWaits].every(Boolean) };
  }

  /** Whether etcd keeps its quorum, no webhook deadlocks, no update is half done, and no controller has pods still to make. */
  #isOrderly(): boolean {
    const world = this.#world;
    const { lanes, unavailable } = this.#plan;
    const { members, left, needed } = etcdQuorum(world);
    const out = mostOut(lanes, (node) => etcdNodes(world).includes(node));
    return (
      (members <= 1 || left - out >= needed) &&
      this.#webhooksLast() &&
      [...world.cluster.quotas.values()].every((quotas) => isSteady(world, quotas)) &&
      [...unavailable.values()].every(({ fate }) => fate !== 'resumes') &&
      world.cluster.workloads.every(
        ({ controller, pods, replicas }) => !controller.stableIdentity || pods.size >= replicas,
      )
    );
  }

  /** A Job that fails deletes its other pods, whatever their PodDisruptionBudget says. */
  #mayGoWithJob(pod: Pod, isSafe: (pod: Pod) => boolean): boolean {
    if (pod.held || !mayFailJob(this.#world, pod)) return false;
    return [...pod.template.workload.pods].some((other) => !isNeverEvicted(other) || !isSafe(other));
  }

  #fitsNowhere(pod: Pod): boolean {
    return !pod.node && pod.nodeName === undefined && this.#world.scheduler.candidates(pod).length === 0;
  }

  #spareOf(pod: Pod): number {
    return this.#room.spare(pod);
  }

  /** Between states of rest, a competitor that is still terminating on a cordoned node closes that node's domain too. */
  #mayWait(pod: Pod): boolean {
    const lingering = this.#layout.prospectOf(pod).isWide ? mostOut(this.#plan.lanes, () => true) : 0;
    return this.#spareOf(pod) < lingering;
  }

  #candidatesOf(pods: readonly Pod[]): Map<Int32Array, Pod[]> {
    return groupBy(pods, (pod) => this.#world.scheduler.candidates(this.#layout.movers.get(pod) ?? pod));
  }

  /** By node index, the highest priority among these pods that can go there. */
  #highestPriorities(pods: readonly Pod[]): number[] {
    const highest = this.#world.cluster.nodes.map(() => -Infinity);
    for (const [candidates, alike] of this.#candidatesOf(pods)) {
      const priority = alike.reduce(
        (most, pod) => Math.max(most, (this.#layout.movers.get(pod) ?? pod).template.priority),
        -Infinity,
      );
      for (const index of candidates) highest[index] = Math.max(highest[index]!, priority);
    }
    return highest;
  }

  /** The lanes that one of these pods can stop, on the node where it is or on one where it may come to be. */
  #lanesOf(pods: readonly Pod[]): UpgradePool[][] {
    const reached = new Set(pods.map(({ node }) => node?.index));
    for (const candidates of this.#candidatesOf(pods.filter((pod) => !isGuard(pod))).keys())
      for (const index of candidates) reached.add(index);
    const isReached = ({ index }: Node): boolean => reached.has(index);
    const mayStop = ({ procedure }: UpgradePool): boolean => !procedure.forces || procedure.onDemand === true;
    return this.#plan.lanes.filter((lane) => lane.some(mayStop) && mostOut([lane.filter(mayStop)], isReached) > 0);
  }

  /** Whether the operator lifts its PodDisruptionBudget at every state of rest. */
  #isLiftedInTurn({ most, among }: NonNullable<PdbOperator['outAtOnce']>, members: readonly Pod[]): boolean {
    if (!members.every(({ ready }) => ready)) return false;
    const out = (has: (node: Node) => boolean): number => mostOut(this.#plan.lanes, has);
    if (among) return out(({ name }) => among.has(name)) <= most;
    if (members.every((pod) => this.#spareOf(pod) >= 0)) return true;
    if (!this.#isInPlace) return false;
    const prospects = members.map((pod) => this.#layout.prospectOf(pod));
    return (
      prospects.every(({ spare }) => spare(0) >= 0) &&
      out((node) => prospects.some(({ nodes }) => nodes.has(node))) <= most
    );
  }

  #neverBlocks(pdb: Pdb, members: readonly Pod[]): boolean {
    const { movers } = this.#layout;
    const turns = pdb.document.operator?.outAtOnce;
    if (turns) return this.#isLiftedInTurn(turns, members);
    const { allowed } = pdb.status();
    if (members.every(isGuard)) {
      const nodes = new Set(members.map(({ node }) => node));
      return nodes.size === members.length && mostOut(this.#plan.lanes, (node) => nodes.has(node)) <= allowed;
    }
    const isMadeGood = (pod: Pod): boolean => {
      const pdbs = movers.get(pod)?.template.pdbs;
      return pdbs?.length === 1 && pdbs[0] === pdb && !pod.terminating && !mayFailJob(this.#world, pod);
    };
    if (allowed === 0 || !members.every(isMadeGood)) return false;
    const ordered = [...pdb.workloads.keys()].filter(({ spec }) => spec?.stateful?.ordered);
    if (ordered.some(({ pods }) => [...pods].some((pod) => !pod.ready))) return false;
    return members.every((pod) => {
      const spare = this.#spareOf(pod);
      if (spare >= 0) return true;
      // Skip the blocked pod, whose node is already cordoned, and Pending pods, which occupy no node.
      const { competitors, perNode, preemptable } = this.#layout.prospectOf(pod);
      const pending = -spare - 1 - preemptable;
      return (
        this.#isInPlace &&
        perNode &&
        members.every((other) => competitors.has(other)) &&
        pending < (ordered.length > 0 ? 1 : allowed)
      );
    });
  }
}

/** `layout` is of the world as it stands, at rest. */
export function proveUpgrade(world: World, plan: UpgradePlan, layout: AnyLayout): Proof {
  return new Prover(world, plan, layout).prove();
}
