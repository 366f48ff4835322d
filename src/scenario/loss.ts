import { graceSeconds, staysSeconds, taintQueues } from '../control-plane/controllers/node-lifecycle.ts';
import type { TaintQueue } from '../control-plane/controllers/node-lifecycle.ts';
import { etcdNodes, etcdQuorum } from '../control-plane/etcd-quorum.ts';
import type { World } from '../control-plane/world.ts';
import { groupBy } from '../model/collections.ts';
import { refKey } from '../model/document.ts';
import { NodeState } from '../model/node.ts';
import type { Node } from '../model/node.ts';
import { podName, staysOnNode } from '../model/pod.ts';
import type { Pod, Workload } from '../model/pod.ts';
import { count, duration } from '../model/words.ts';
import { attachProblems, attachTasks } from './attaching.ts';
import { Casualties, withCasualties } from './lost-pods.ts';
import { creationsFirst, creationTasks, refusedProblems, withRefusals } from './creation.ts';
import { COLLECTION_SECONDS, type LostNodes, removeNode, repairSecondsOf, replaceNode } from './node-removal.ts';
import type { Ending } from './outcome.ts';
import { retried, wokenBy } from './pending.ts';
import { single } from './phase.ts';
import type { Movement, Phase, Task } from './phase.ts';
import { pendingProblems, queuedTask, scheduleTask, waitingPods } from './scheduling.ts';
import { TaintOrder } from './taint-order.ts';
import { fencingFreesPods } from '../control-plane/hooks.ts';

/** Why a pod on a lost node is never replaced, whatever capacity there is; undefined if it is replaced. */
export function whyNotReplaced(world: World, pod: Pod): string | undefined {
  const { controller } = pod.template.workload;
  if (controller.bare) return 'it has no controller';
  if (fencingFreesPods(world.hooks)) return undefined;
  if (staysSeconds(pod) === Infinity) return 'it tolerates an unreachable node without a time limit';
  if (world.jobs.waitsForEnd(pod))
    return 'its Job replaces only a pod that has ended, which the lost node never reports';
  const keeper = pod.template.workload.spec?.operated
    ? 'its operator waits for the old pod'
    : 'a StatefulSet keeps the name';
  return controller.stableIdentity
    ? `${keeper} until the node returns, is deleted or is tainted out-of-service`
    : undefined;
}

function logQuorum(world: World): void {
  const { members, left, needed, holds } = etcdQuorum(world);
  const note = (message: string): void => world.log({ action: 'note', at: 0, message });
  if (left === members) return;
  const verdict = holds ? 'keeps its quorum' : 'loses its quorum, so nothing is evicted or rescheduled';
  note(`etcd ${verdict}: ${left} of ${count(members, 'member')} left, ${needed} needed`);
  if (left !== needed) return;
  const servers = etcdNodes(world).filter(({ roles }) => !roles.includes('arbiter'));
  const up = servers.filter((node) => world.cluster.isUp(node)).length;
  note(
    `the control plane is degraded, with ${up} of ${count(servers.length, 'API server')} and no etcd member to spare: no other etcd node may be drained until the lost one is back`,
  );
}

export interface LossOptions {
  /** Narrows the loss to some pods, for a question about them alone. */
  only?: ReadonlySet<Pod>;
  /** The nodes are tainted out-of-service at once and the control plane stays up, so StatefulSet pods move too. */
  outOfService?: boolean;
  /** The zone that is lost as a whole, so that no node can be added there. */
  zone?: string;
  /** Leaves out the closing notes on every workload, where the run is shown only as evidence for one. */
  quiet?: boolean;
  /** `platform` lets each node's group delete and replace it, which none does while a whole zone is down. The default is `stay`. */
  lostNodes?: LostNodes | 'platform';
}

/** Nodes stop without warning. It completes if etcd keeps its quorum. */
export class Loss implements Phase {
  readonly named: readonly Node[];
  readonly #world: World;
  readonly #only: ReadonlySet<Pod> | undefined;
  readonly #quiet: boolean;
  readonly #outOfService: boolean;
  readonly #zone: string | undefined;
  /** The time of the last deletion. */
  readonly #clock = { now: 0 };
  /** When each replacement was made, by its id. */
  readonly #madeAt = new Map<number, number>();
  /** When the pods of each node that is deleted are collected. */
  readonly #repairs = new Map<Node, number>();
  #since = 0;
  #stranded: Pod[] = [];
  /** The pods that the taint manager ever deletes. */
  #deleted = new Set<Pod>();
  #order: TaintOrder | undefined;
  #woken = new Set<Pod>();
  #quorumHolds = true;
  #casualties: Casualties | undefined;

  constructor(
    world: World,
    nodes: readonly Node[],
    { only, quiet = only !== undefined, outOfService = false, zone, lostNodes = 'stay' }: LossOptions = {},
  ) {
    const asked = lostNodes !== 'platform' ? lostNodes : zone === undefined ? undefined : 'stay';
    for (const node of nodes) {
      const seconds = repairSecondsOf(world, node, asked);
      if (seconds !== undefined) this.#repairs.set(node, seconds + COLLECTION_SECONDS);
    }
    this.#zone = zone;
    this.#outOfService = outOfService;
    this.#world = world;
    this.#only = only;
    this.#quiet = quiet;
    this.named = nodes;
  }

  begin(): void {
    const world = this.#world;
    const { cluster } = world;
    const queues = taintQueues(world, this.named);
    this.#casualties = new Casualties(world);
    if (this.#zone !== undefined) cluster.loseZone(this.#zone);
    for (const node of this.named) {
      cluster.setState(node, NodeState.Unreachable, true);
      world.log({ action: 'lose', node, at: 0 });
      for (const pod of node.pods.slice()) if (pod.ready) cluster.update(pod, { ready: false });
    }
    this.#since = cluster.nextPodId;
    this.#stranded = this.named
      .flatMap((node) => node.pods)
      .filter((pod) => !pod.terminating && !staysOnNode(pod.template.workload) && (this.#only?.has(pod) ?? true));
    if (this.#outOfService) for (const pod of this.#stranded) world.controllers.delete(pod);
    else this.#planDeletions(queues);
  }

  #planDeletions(queues: readonly TaintQueue[]): void {
    const world = this.#world;
    const { holds } = etcdQuorum(world);
    this.#quorumHolds = holds;
    logQuorum(world);
    const moving = queues.filter(({ interval }) => interval < Infinity);
    const tainted = new Set(moving.flatMap(({ nodes }) => nodes));
    // Fencing taints the node out-of-service, which default tolerations do not cover.
    const fenced = fencingFreesPods(world.hooks);
    const isDeleted = (pod: Pod): boolean => fenced || (tainted.has(pod.node!) && staysSeconds(pod) < Infinity);
    this.#deleted = new Set(holds ? this.#stranded.filter(isDeleted) : []);
    this.#order = fenced
      ? undefined
      : new TaintOrder(
          world,
          moving,
          groupBy(this.#deleted, (pod) => pod.node!),
        );
    // A new node may take any pod that was waiting.
    const woken = (): Set<Pod> =>
      this.deletesNodes ? new Set(world.cluster.pending) : retried(world, this.#stranded, this.#only);
    this.#woken = holds ? woken() : new Set();
    if (holds && moving.length < queues.length) {
      world.log({
        action: 'note',
        at: graceSeconds(world),
        message: 'so much of the zone is down that the node controller evicts nothing',
      });
    }
  }

  #deletionOf(pod: Pod): number | undefined {
    if (!this.#deleted.has(pod)) return undefined;
    return this.#order ? this.#order.deletionOf(pod) : graceSeconds(this.#world);
  }

  key(): string {
    return String(this.#clock.now);
  }

  stateOf(node: Node): string {
    return this.#order?.stateOf(node) ?? '';
  }

  tasks(): Task[] {
    const world = this.#world;
    // Pods that time out later wait for the replacements of the earlier ones, which are scheduled within seconds.
    const tasks = waitingPods(world, this.#since, this.#woken).map((pod) =>
      this.#outOfService
        ? queuedTask(world, pod, this.#since)
        : scheduleTask(world, pod, this.#clock.now, this.#madeAt.get(pod.id)),
    );
    for (const pod of this.#deleted) {
      const at = pod.exists && !pod.terminating ? this.#deletionOf(pod) : undefined;
      if (at === undefined) continue;
      const take = (): void => {
        world.log({ action: 'delete', pod, node: pod.node, at });
        const { nextPodId } = world.cluster;
        if (fencingFreesPods(world.hooks)) world.controllers.delete(pod);
        else world.controllers.terminate(pod);
        if (world.cluster.nextPodId > nextPodId) world.cluster.journal.set(this.#madeAt, nextPodId, at);
        world.cluster.journal.assign(this.#clock, 'now', at);
      };
      tasks.push({
        name: 'delete',
        pod,
        tier: at,
        options: () => (pod.exists && !pod.terminating ? single(take) : undefined),
      });
    }
    return [
      ...tasks,
      ...this.#repairTasks(),
      ...attachTasks(world),
      ...(this.#outOfService ? creationsFirst(world) : creationTasks(world, () => this.#clock.now)),
      ...(this.#order?.tasks() ?? []),
    ];
  }

  /** One task for the nodes that go at the same time, as their order changes nothing. */
  #repairTasks(): Task[] {
    const world = this.#world;
    const { cluster } = world;
    const left = this.#quorumHolds ? [...this.#repairs].filter(([node]) => !cluster.is(node, NodeState.Deleted)) : [];
    return [...groupBy(left, ([, at]) => at)].map(([at, own]) => {
      const take = (): void => {
        for (const [node] of own) {
          world.log({ action: 'delete-node', node, at });
          removeNode(world, node);
        }
        for (const [node] of own) replaceNode(world, node);
        cluster.journal.assign(this.#clock, 'now', at);
      };
      return {
        name: 'repair',
        tier: at + 0.25,
        options: () => (cluster.is(own[0]![0], NodeState.Deleted) ? undefined : single(take)),
      };
    });
  }

  get deletesNodes(): boolean {
    return this.#repairs.size > 0;
  }

  #whyNotReplaced(pod: Pod): string | undefined {
    return this.#repairs.has(pod.node!) && !pod.template.workload.controller.bare
      ? undefined
      : whyNotReplaced(this.#world, pod);
  }

  end(): Ending {
    const world = this.#world;
    const replaced = this.#stranded.filter((pod) => !this.#whyNotReplaced(pod));
    // A search narrowed to other pods leaves the webhook to the one that has its pods.
    const deadlocks = this.#casualties!.deadlocks(this.named).filter(({ workload }) =>
      this.#stranded.some(({ template }) => template.workload === workload),
    );
    const problems = [
      ...pendingProblems(world, this.#since, () => true),
      ...deadlocks,
      ...refusedProblems(world, replaced, this.#since),
    ];
    if (world.events && !this.#quiet) this.#tell();

    return { completes: this.#quorumHolds, pendingAfter: world.cluster.pending.size, problems };
  }

  /** Says what keeps serving, and what never comes back. */
  #tell(): void {
    const world = this.#world;
    // `outage` reports these, so they are only told.
    attachProblems(world, this.#since);
    for (const pod of this.#quorumHolds ? this.#stranded : []) {
      const reason = this.#whyNotReplaced(pod);
      if (reason)
        world.log({ action: 'note', pod, node: pod.node, message: `${podName(pod)} never comes back: ${reason}` });
    }
    for (const [workload, lost] of groupBy(this.#stranded, (pod): Workload => pod.template.workload)) {
      const ready = [...workload.pods].filter((pod) => pod.ready);
      const back = ready.filter((pod) => pod.id >= this.#since).length;
      const kept = ready.length - back;
      const after = Math.min(
        ...lost.flatMap((pod) => [
          (!whyNotReplaced(world, pod) && this.#deletionOf(pod)) || Infinity,
          this.#repairs.get(pod.node!) ?? Infinity,
        ]),
      );
      const meanwhile = kept > 0 ? `keeps serving with ${kept} of ${count(kept + lost.length, 'pod')}` : 'is down';
      const later = back > 0 && after < Infinity ? `${back} back after about ${duration(after)}` : 'none comes back';
      world.log({ action: 'note', message: `${refKey(workload.ref)} ${meanwhile}; ${later}` });
    }
  }

  movement(): Movement {
    const world = this.#world;
    const isRemoved = (pod: Pod): boolean => this.#quorumHolds && this.#repairs.has(pod.node!);
    const leaving = this.#stranded.filter((pod) => this.#deleted.has(pod) || isRemoved(pod));
    const woken = this.#quorumHolds ? wokenBy(world, leaving) : [];
    const arrivals = woken.map((pod) => ({ pod, of: pod }));
    for (const pod of leaving) {
      const successor = this.#whyNotReplaced(pod) ? undefined : world.controllers.admittedSuccessor(pod);
      if (successor) arrivals.push({ pod: successor, of: pod });
    }
    const movement = withRefusals(world, withCasualties(world, { leaving, arrivals, doubtful: woken }, this.#stranded));
    const goByNode = !this.deletesNodes && !this.#outOfService && this.#order?.goesByNode;
    return goByNode ? { ...movement, firstWith: (pods) => this.#order!.firstWith(pods) } : movement;
  }
}
