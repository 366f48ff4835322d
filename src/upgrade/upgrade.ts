import { evictionRefusal } from '../control-plane/apiserver/eviction.ts';
import { planScaleUp } from '../control-plane/autoscaler/plan.ts';
import { etcdNodes, etcdQuorum } from '../control-plane/etcd-quorum.ts';
import type { World } from '../control-plane/world.ts';
import { awaitsVolume } from '../model/attachment.ts';
import { unique } from '../model/collections.ts';
import { NodeState } from '../model/node.ts';
import type { Node } from '../model/node.ts';
import { byId, podName, staysOnNode } from '../model/pod.ts';
import type { Pod, Workload } from '../model/pod.ts';
import { count } from '../model/words.ts';
import { describeTimeout } from '../platforms/node-groups/procedures.ts';
import { activePools, stallsOf } from '../platforms/upgrade-plan.ts';
import type { UpgradePlan, UpgradePool } from '../platforms/upgrade-plan.ts';
import { attachProblems, attachTasks } from '../scenario/attaching.ts';
import { creationTasks } from '../scenario/creation.ts';
import { blockedProblems } from '../scenario/drain.ts';
import { Casualties } from '../scenario/lost-pods.ts';
import type { Ending, Problem, ProblemOf } from '../scenario/outcome.ts';
import { single } from '../scenario/phase.ts';
import type { Phase, Task } from '../scenario/phase.ts';
import { recording } from '../scenario/run.ts';
import { pendingProblems, scheduleTask, schedulingOptions } from '../scenario/scheduling.ts';
import { NodeOrder } from './node-order.ts';
import { isGuard, mayReturn, RetryingDrain } from './retrying-drain.ts';
import { Surge } from './surge.ts';
import { Waits } from './waits.ts';

type Pending = ProblemOf<'pending'>;

/** A node's way through the upgrade. It is replaced, never changed, so that the journal can rewind it. */
interface Turn {
  pool: UpgradePool;
  drain: RetryingDrain;
  guards: Pod[];
  wasCordoned: boolean;
  rebooting: boolean;
}

interface Progress {
  /** The nodes that are out, in the order in which they went. */
  turns: readonly Turn[];
  /** Pods from this id on were made since a node last went or came back. */
  recent: number;
  /** Whether so many members went down together that etcd stopped. */
  halted: boolean;
}

function restart({ cluster, controllers }: World, pod: Pod): void {
  if (pod.neverReady || pod.terminating || awaitsVolume(cluster, pod)) return;
  cluster.update(pod, { ready: true });
  if (pod.template.workload.spec?.stateful?.ordered) controllers.reconcile(pod.template.workload);
}

/** Every node is cordoned and drained, and then rebooted or replaced, as its pool's procedure says. */
export class Upgrade implements Phase {
  readonly named: readonly Node[];
  /** The etcd members that were down together, in the first run seen to lose the quorum. Undo leaves it. */
  quorumLostWith: Node[] | undefined;

  readonly #world: World;
  readonly #plan: UpgradePlan;
  readonly #progress: Progress = { turns: [], recent: 0, halted: false };
  readonly #order: NodeOrder;
  readonly #waits: Waits;
  readonly #surge: Surge;
  /** The pods that were deleted when a drain ran out of time, by their node. */
  readonly #forced = new Map<Node, Problem[]>();
  #scalesUp: { state: unknown[]; answer: boolean } | undefined;

  #rest: { version: number; isAtRest: boolean } | undefined;
  #since = 0;
  #contested = false;
  #casualties: Casualties | undefined;
  /** The pods without a controller, as the upgrade found them. */
  #bare: Pod[] = [];

  constructor(world: World, plan: UpgradePlan) {
    this.#world = world;
    this.#plan = plan;
    this.named = world.cluster.nodes;
    this.#waits = new Waits(world);
    this.#surge = new Surge(world);
    this.#order = new NodeOrder(world.cluster.journal, plan, this.#surge);
  }

  get setbacks(): ReadonlyMap<Workload, string> {
    return this.#waits.setbacks;
  }

  begin(): void {
    const world = this.#world;
    this.#since = world.cluster.nextPodId;
    this.#casualties = new Casualties(world);
    this.#bare = [...world.cluster.pods()].filter(
      ({ template, terminating }) => template.workload.controller.bare && !terminating,
    );
    this.#contested = [...world.cluster.pods()].some(
      (pod) => !staysOnNode(pod.template.workload) && mayReturn(world, pod),
    );
    for (const pool of activePools(this.#plan))
      for (const node of pool.nodes) if (this.#plan.unavailable.get(node)?.fate === 'resumes') this.#start(pool, node);
  }

  tasks(): Task[] {
    const world = this.#world;
    const { turns, halted } = this.#progress;
    if (halted) return [];
    const draining = turns.filter(({ rebooting }) => !rebooting);

    return [
      ...draining.flatMap(({ drain }) => drain.evictions(this.#contested)),
      ...attachTasks(world),
      ...creationTasks(world),
      ...this.#waiting().map((pod) => scheduleTask(world, pod)),
      ...this.#plan.lanes.map((lane) => this.#startTask(lane)),
      ...draining.map((turn, at) => this.#drainTask(turn, draining.slice(0, at + 1))),
      ...turns
        .filter(({ rebooting }) => rebooting)
        .map((turn) => ({ name: 'return', options: () => this.#atRest(single(() => this.#return(turn))) })),
      ...draining.filter((turn) => this.#isForced(turn)).map((turn) => this.#forceTask(turn)),
    ];
  }

  key(): string {
    const turns = this.#progress.turns.map(({ drain, rebooting }) => {
      const returned = drain.returned.map(({ template }) => template.id);
      return `${drain.node.index}${rebooting ? 'r' : 'd'}${returned.sort((a, b) => a - b).join('.')}`;
    });
    const reached = this.#order.reached.map(({ index }) => index).sort((a, b) => a - b);
    const forced = [...this.#forced.values()].flat().map(({ workload }) => workload.id);
    return [turns, reached, this.#waits.key(), this.#surge.key(), unique(forced).sort((a, b) => a - b)].join('/');
  }

  end(): Ending {
    const world = this.#world;
    const { turns, halted } = this.#progress;
    const pending = halted ? [] : pendingProblems(world, this.#since, () => turns.length > 0);
    if (!halted) pending.push(...attachProblems(world, this.#since));
    for (const problem of pending) {
      const earlier = this.#waits.worst.get(problem.workload)?.[0]?.drained;
      problem.drained = turns[0]?.drain.node ?? earlier ?? this.#order.reached.at(-1);
    }
    const stopped = halted ? [] : turns.flatMap((turn) => this.#stop(turn, pending));
    const blocked = new Set(stopped.map(({ workload }) => workload));
    const stillPending = new Set(pending.map(({ workload }) => workload));
    const waits = [...this.#waits.worst].flatMap(([workload, problems]) =>
      stillPending.has(workload) ? [] : problems,
    );
    const completes = !halted && turns.length === 0 && stallsOf(this.#plan).length === 0;
    const problems = [...stopped, ...[...pending, ...waits].filter(({ workload }) => !blocked.has(workload))];
    problems.push(...[...this.#forced.values()].flat().filter(({ workload }) => !blocked.has(workload)));
    problems.push(...this.#casualties!.lost(this.#bare), ...this.#casualties!.deadlocks([]));
    return { completes, pendingAfter: world.cluster.pending.size, problems };
  }

  #stop({ drain, pool }: Turn, pending: readonly Pending[]): Problem[] {
    const { node, left } = drain;
    const refused = left.filter((pod) => evictionRefusal(pod));
    const problems = [
      ...blockedProblems(this.#world, refused, pending),
      ...left
        .filter((pod) => !refused.includes(pod))
        .map((pod): Problem => ({
          kind: 'returned',
          workload: pod.template.workload,
          pod,
          node,
          must: true,
          endless: true,
        })),
    ];
    const end = pool.procedure.drainSeconds === undefined ? 'never ends' : describeTimeout(pool.procedure);
    const message =
      left.length === 0
        ? `${node.name} is not replaced, as no new node would take its pods`
        : `the drain of ${node.name} ${end}, with ${count(left.length, 'pod')} left`;
    this.#world.log({ action: 'stop', node, message });
    return problems;
  }

  /** The scheduler takes a moment and a node takes minutes, so a node's steps wait until no pod can be scheduled. */
  #atRest<T>(step: T): T | undefined {
    const { journal } = this.#world.cluster;
    if (this.#rest?.version !== journal.version) {
      const isAtRest = this.#isAtRest();
      this.#rest = { version: journal.version, isAtRest };
    }
    return this.#rest.isAtRest ? step : undefined;
  }

  #isAtRest(): boolean {
    if (this.#progress.halted) return false;
    if (creationTasks(this.#world).some((task) => task.options('feasible'))) return false;
    for (const pod of this.#world.cluster.pending) if (schedulingOptions(this.#world, pod, 'feasible')) return false;
    return !this.#awaitsNewNode();
  }

  /** An autoscaler acts once no task can go, so the nodes' steps stand back for it. */
  #awaitsNewNode(): boolean {
    const { cluster } = this.#world;
    if (cluster.pending.size === 0 || cluster.nodeGroups.autoscaled.length === 0) return false;
    const state = [cluster.lastChange, cluster.membership, cluster.nextPodId, this.#progress.turns];
    if (!this.#scalesUp?.state.every((each, at) => each === state[at]))
      this.#scalesUp = { state, answer: planScaleUp(this.#world, this.#waiting()).launches.length > 0 };
    return this.#scalesUp.answer;
  }

  /** Pods that have waited long come last, as they mostly still cannot go. */
  #waiting(): Pod[] {
    const { recent } = this.#progress;
    return [...this.#world.cluster.pending].sort((a, b) => +(a.id < recent) - +(b.id < recent) || byId(a, b));
  }

  #startTask(lane: readonly UpgradePool[]): Task {
    const options: Task['options'] = () => {
      const choices = this.#order.choices(lane, (pool, node) => this.#start(pool, node));
      return choices && this.#atRest(choices);
    };
    return { name: 'cordon', options };
  }

  #start(pool: UpgradePool, node: Node): void {
    const world = this.#world;
    const { cluster } = world;
    const wasCordoned = cluster.is(node, NodeState.Cordoned);
    if (pool.procedure.marks === 'soft-taint') cluster.setOutdated(node, false);
    if (!world.hooks.neverDrains) {
      cluster.setState(node, NodeState.Cordoned, true);
      world.log({ action: 'cordon', node });
    }
    // A node that was found cordoned may have lost its guards already, and gets those that its peers have.
    const model = (wasCordoned && pool.nodes.find((peer) => !cluster.is(peer, NodeState.Cordoned))) || node;
    const guards = world.hooks.neverDrains ? [] : model.pods.filter(isGuard);
    this.#order.mark(node, 'out');
    const turn = { pool, drain: new RetryingDrain(world, node), guards, wasCordoned, rebooting: false };
    this.#setTurns([...this.#progress.turns, turn]);
    if (world.webhooks.atRisk().length > 0)
      world.webhooks.watch(this.#progress.turns.flatMap(({ drain }) => drain.left));
  }

  #setTurns(turns: readonly Turn[]): void {
    const { cluster } = this.#world;
    cluster.journal.assign(this.#progress, 'turns', turns);
    cluster.journal.assign(this.#progress, 'recent', cluster.nextPodId);
  }

  /** Once the first attempt is over, the node reboots or the drain tries again. */
  #drainTask(turn: Turn, notAway: readonly Turn[]): Task {
    const { drain } = turn;
    const isAway = (node: Node): boolean => notAway.every((other) => other.drain.node !== node);
    const options: Task['options'] = (breadth) => {
      if (drain.isInFirstAttempt || !this.#atRest(true)) return undefined;
      const { left } = drain;
      if (left.length === 0) return this.#strands(turn) ? undefined : single(() => this.#takeOut(turn));
      // Scores shift while a drain goes on, so only the hard rules can hold a pod on its node for ever.
      const retries = left.flatMap(
        (pod) => drain.retry(pod, breadth, isAway) ?? drain.retry(pod, 'feasible', isAway) ?? [],
      );
      const takes = retries.flatMap(({ count: ways, take }) =>
        Array.from({ length: ways }, (_, way) => () => take(way)),
      );
      return takes.length === 0 ? undefined : { count: takes.length, take: (choice) => takes[choice]!() };
    };
    return { name: 'drain', options };
  }

  /** Karpenter leaves a node alone if its pods would have none. */
  #strands({ pool, drain }: Turn): boolean {
    const own = new Set([...drain.listed].map(({ template }) => template.workload));
    const isStranded = ({ template }: Pod): boolean => own.has(template.workload);
    return pool.procedure.onDemand === true && this.#world.cluster.pendingSince(drain.since).some(isStranded);
  }

  /** A group that shrinks again terminates its surplus nodes whatever their pods say. */
  #isForced({ pool: { procedure }, drain }: Turn): boolean {
    return procedure.forces === true || (drain.node.launch !== undefined && procedure.oldNodes === 'deleted');
  }

  /** A timeout is longer than anything else takes. */
  #forceTask(turn: Turn): Task {
    const world = this.#world;
    const { drain, pool } = turn;
    const take = (): void => {
      const { node, left } = drain;
      const pending = recording(world, () => pendingProblems(world, this.#since, () => true));
      const refused = blockedProblems(
        world,
        left.filter((pod) => evictionRefusal(pod)),
        pending,
      );
      world.cluster.journal.set(
        this.#forced,
        node,
        refused.map((problem) => ({ ...problem, forced: describeTimeout({ ...pool.procedure, forces: true }) })),
      );
      for (const pod of left) {
        world.log({
          action: 'evict',
          pod,
          node,
          message: `${podName(pod)} is deleted from ${node.name}, as the drain is forced`,
        });
        world.controllers.delete(pod);
      }
      this.#takeOut(turn, false);
    };
    return { name: 'force', tier: 1, options: () => (drain.left.length > 0 ? this.#atRest(single(take)) : undefined) };
  }

  #takeOut(turn: Turn, atRest = true): void {
    const { pool, drain } = turn;
    if (atRest) this.#waits.note(drain, this.#since);
    if (pool.procedure.oldNodes === 'reboot' && !drain.node.launch) return this.#reboot(turn);
    this.#order.mark(drain.node, 'done');
    this.#surge.retire(pool, drain.node, this.#order.isUpdated(pool));
    this.#setTurns(this.#progress.turns.filter((each) => each !== turn));
  }

  #reboot(turn: Turn): void {
    const world = this.#world;
    const { cluster } = world;
    const { node } = turn.drain;
    world.log({ action: 'reboot', node });
    cluster.setState(node, NodeState.Unreachable, true);
    for (const pod of node.pods.slice()) if (pod.ready) cluster.update(pod, { ready: false });
    this.#setTurns(this.#progress.turns.map((each) => (each === turn ? { ...turn, rebooting: true } : each)));

    const { members, left, needed, holds } = etcdQuorum(world);
    if (holds || members === 1 || !etcdNodes(world).includes(node)) return;
    cluster.journal.assign(this.#progress, 'halted', true);
    this.quorumLostWith ??= etcdNodes(world).filter((member) => !cluster.isUp(member));
    const message = `etcd loses its quorum: ${left} of ${count(members, 'member')} left, ${needed} needed`;
    world.log({ action: 'stop', node, message });
  }

  #return(turn: Turn): void {
    const world = this.#world;
    const { cluster } = world;
    const { node } = turn.drain;
    for (const { drain } of this.#progress.turns)
      for (const { template } of drain.heldUp)
        this.#waits.setbacks.set(template.workload, `cannot leave ${drain.node.name} until another node returns`);
    cluster.setState(node, NodeState.Unreachable, false);
    if (this.#plan.byOperator || !turn.wasCordoned) cluster.setState(node, NodeState.Cordoned, false);
    for (const pod of node.pods.slice()) restart(world, pod);
    for (const { name, template, neverReady, node: home } of turn.guards)
      cluster.add({
        name: name.replace(home!.name, node.name),
        template,
        node,
        nodeName: node.name,
        neverReady,
        ready: !neverReady,
      });
    this.#order.mark(node, 'done');
    this.#setTurns(this.#progress.turns.filter((each) => each !== turn));
    world.log({ action: 'done', node, message: `${node.name} is back, updated` });
  }
}
