import { evictionRefusal } from '../control-plane/apiserver/eviction.ts';
import { etcdNodes, etcdQuorum } from '../control-plane/etcd-quorum.ts';
import { quorumSize } from '../control-plane/quorum.ts';
import type { World } from '../control-plane/world.ts';
import { awaitsVolume } from '../model/attachment.ts';
import { unique } from '../model/collections.ts';
import { NodeState } from '../model/node.ts';
import type { Node } from '../model/node.ts';
import { byId, podName, staysOnNode } from '../model/pod.ts';
import type { Pod, Workload } from '../model/pod.ts';
import { count } from '../model/words.ts';
import { activePools, slotsOf, stallsOf } from '../platforms/upgrade-plan.ts';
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
import { isGuard, mayReturn, RetryingDrain } from './retrying-drain.ts';

type Pending = ProblemOf<'pending'>;

/** A node's way through the upgrade. It is replaced, never changed, so that the journal can rewind it. */
interface Turn {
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

/** Every node is cordoned, drained, rebooted and uncordoned, as its pool allows. */
export class Upgrade implements Phase {
  readonly named: readonly Node[];
  /** The etcd members that were down together, in the first run seen to lose the quorum. Undo leaves it. */
  quorumLostWith: Node[] | undefined;
  /** What any run so far has done to a workload: left it down, or held its drain up until another node returned. */
  readonly setbacks = new Map<Workload, string>();
  readonly #world: World;
  readonly #plan: UpgradePlan;
  readonly #progress: Progress = { turns: [], recent: 0, halted: false };
  readonly #reached = new Map<Node, 'out' | 'done'>();
  /** The worst wait of each workload whose pods were Pending while a node rebooted. */
  readonly #waits = new Map<Workload, Pending[]>();

  #since = 0;
  #contested = false;
  #casualties: Casualties | undefined;
  /** The pods without a controller, as the upgrade found them. */
  #bare: Pod[] = [];

  constructor(world: World, plan: UpgradePlan) {
    this.#world = world;
    this.#plan = plan;
    this.named = world.cluster.nodes;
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
    const { turns, recent, halted } = this.#progress;
    if (halted) return [];
    const draining = turns.filter(({ rebooting }) => !rebooting);
    // Pods that have waited long come last, as they mostly still cannot go.
    const waiting = [...world.cluster.pending].sort((a, b) => +(a.id < recent) - +(b.id < recent) || byId(a, b));
    return [
      ...draining.flatMap(({ drain }) => drain.evictions(this.#contested)),
      ...attachTasks(world),
      ...creationTasks(world),
      ...waiting.map((pod) => scheduleTask(world, pod)),
      ...this.#plan.lanes.map((lane) => this.#startTask(lane)),
      ...draining.map((turn, at) => this.#drainTask(turn, draining.slice(0, at + 1))),
      ...turns
        .filter(({ rebooting }) => rebooting)
        .map((turn) => ({ name: 'return', options: () => this.#atRest(single(() => this.#return(turn))) })),
    ];
  }

  key(): string {
    const turns = this.#progress.turns.map(({ drain, rebooting }) => {
      const returned = drain.returned.map(({ template }) => template.id);
      return `${drain.node.index}${rebooting ? 'r' : 'd'}${returned.sort((a, b) => a - b).join('.')}`;
    });
    const reached = [...this.#reached.keys()].map(({ index }) => index).sort((a, b) => a - b);
    const waits = [...this.#waits].map(([{ id }, problems]) => `${id}:${problems[0]!.serving}`).sort();
    return [turns, reached, waits].join('/');
  }

  end(): Ending {
    const world = this.#world;
    const { turns, halted } = this.#progress;
    const pending = halted ? [] : pendingProblems(world, this.#since, () => turns.length > 0);
    if (!halted) pending.push(...attachProblems(world, this.#since));
    for (const problem of pending) {
      const earlier = this.#waits.get(problem.workload)?.[0]?.drained;
      problem.drained = turns[0]?.drain.node ?? earlier ?? [...this.#reached.keys()].at(-1);
    }
    const stopped = halted ? [] : turns.flatMap(({ drain }) => this.#stop(drain, pending));
    const blocked = new Set(stopped.map(({ workload }) => workload));
    const stillPending = new Set(pending.map(({ workload }) => workload));
    const waits = [...this.#waits].flatMap(([workload, problems]) => (stillPending.has(workload) ? [] : problems));
    const completes = !halted && turns.length === 0 && stallsOf(this.#plan).length === 0;
    const problems = [...stopped, ...[...pending, ...waits].filter(({ workload }) => !blocked.has(workload))];
    problems.push(...this.#casualties!.lost(this.#bare), ...this.#casualties!.deadlocks([]));
    return { completes, pendingAfter: world.cluster.pending.size, problems };
  }

  #stop(drain: RetryingDrain, pending: readonly Pending[]): Problem[] {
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
    const message = `the drain of ${node.name} never ends, with ${count(left.length, 'pod')} left`;
    this.#world.log({ action: 'stop', node, message });
    return problems;
  }

  /** The scheduler takes a moment and a node takes minutes, so a node's steps wait until no pod can be scheduled. */
  #atRest<T>(step: T): T | undefined {
    if (this.#progress.halted) return undefined;
    if (creationTasks(this.#world).some((task) => task.options('feasible'))) return undefined;
    for (const pod of this.#world.cluster.pending)
      if (schedulingOptions(this.#world, pod, 'feasible')) return undefined;
    return step;
  }

  #startTask(lane: readonly UpgradePool[]): Task {
    const options: Task['options'] = () => {
      const pool = lane.find(({ paused, nodes }) => !paused && nodes.some((node) => !this.#isDone(node)));
      const nodes = pool ? this.#next(lane, pool) : [];
      const take = (): void => nodes.forEach((node) => this.#start(pool!, node));
      return nodes.length > 0 ? this.#atRest(single(take)) : undefined;
    };
    return { name: 'cordon', options };
  }

  #isDone(node: Node): boolean {
    return this.#reached.get(node) === 'done';
  }

  #next(lane: readonly UpgradePool[], pool: UpgradePool): Node[] {
    const { unavailable, byOperator } = this.#plan;
    const isOut = (node: Node): boolean =>
      this.#reached.has(node) ? !this.#isDone(node) : byOperator && unavailable.has(node);
    const slots = slotsOf(lane, pool, isOut);
    if (slots <= 0) return [];
    const left = pool.nodes.filter((node) => !this.#reached.has(node) && unavailable.get(node)?.fate !== 'stays');
    const { holdsBack } = pool;
    const sooner = holdsBack ? left.filter(({ pods }) => !pods.some(holdsBack)) : left;
    return (sooner.length > 0 ? sooner : left).slice(0, slots);
  }

  #start(pool: UpgradePool, node: Node): void {
    const world = this.#world;
    const { cluster } = world;
    const wasCordoned = cluster.is(node, NodeState.Cordoned);
    if (!world.hooks.neverDrains) {
      cluster.setState(node, NodeState.Cordoned, true);
      world.log({ action: 'cordon', node });
    }
    // A node that was found cordoned may have lost its guards already, and gets those that its peers have.
    const model = (wasCordoned && pool.nodes.find((peer) => !cluster.is(peer, NodeState.Cordoned))) || node;
    const guards = world.hooks.neverDrains ? [] : model.pods.filter(isGuard);
    cluster.journal.set(this.#reached, node, 'out');
    const turn = { drain: new RetryingDrain(world, node), guards, wasCordoned, rebooting: false };
    this.#setTurns([...this.#progress.turns, turn]);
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
      const { left } = drain;
      if (left.some((pod) => drain.listed.has(pod)) || !this.#atRest(true)) return undefined;
      if (left.length === 0) return single(() => this.#reboot(turn));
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

  #reboot(turn: Turn): void {
    const world = this.#world;
    const { cluster } = world;
    const { node } = turn.drain;
    this.#noteWaits(turn.drain);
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

  #noteWaits({ node, listed }: RetryingDrain): void {
    const world = this.#world;
    if (world.cluster.pending.size === 0) return;
    const isWorse = (workload: Workload): boolean => {
      const before = this.#waits.get(workload)?.[0]!.serving ?? Infinity;
      return workload.ready < before && [...workload.pods].some((pod) => !pod.node && pod.id >= this.#since);
    };
    const worse = unique([...listed].map(({ template }) => template.workload)).filter(isWorse);
    if (worse.length === 0) return;
    const pending = recording(world, () => pendingProblems(world, this.#since, () => true));
    for (const workload of worse) {
      const problems = pending.filter((problem) => problem.workload === workload);
      for (const problem of problems) {
        problem.drained = node;
        world.log({
          action: 'pending',
          pod: problem.pod,
          message: `${podName(problem.pod)} waits: ${problem.unplaced.reason}`,
        });
      }
      world.cluster.journal.set(this.#waits, workload, problems);
      const { serving, unplaced } = problems[0]!;
      if (serving < (quorumSize(world, workload) ?? 1))
        this.setbacks.set(
          workload,
          `is down until a node returns${unplaced.lacksCapacity ? `: ${unplaced.reason}` : ''}`,
        );
    }
  }

  #return(turn: Turn): void {
    const world = this.#world;
    const { cluster, controllers } = world;
    const { node } = turn.drain;
    for (const { drain } of this.#progress.turns)
      for (const { template } of drain.heldUp)
        this.setbacks.set(template.workload, `cannot leave ${drain.node.name} until another node returns`);
    cluster.setState(node, NodeState.Unreachable, false);
    if (this.#plan.byOperator || !turn.wasCordoned) cluster.setState(node, NodeState.Cordoned, false);
    for (const pod of node.pods.slice()) {
      if (pod.neverReady || pod.terminating || awaitsVolume(cluster, pod)) continue;
      cluster.update(pod, { ready: true });
      if (pod.template.workload.spec?.stateful?.ordered) controllers.reconcile(pod.template.workload);
    }
    for (const { name, template, neverReady, node: home } of turn.guards)
      cluster.add({
        name: name.replace(home!.name, node.name),
        template,
        node,
        nodeName: node.name,
        neverReady,
        ready: !neverReady,
      });
    cluster.journal.set(this.#reached, node, 'done');
    this.#setTurns(this.#progress.turns.filter((each) => each !== turn));
    world.log({ action: 'done', node, message: `${node.name} is back, updated` });
  }
}
