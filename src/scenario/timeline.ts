// Puts estimated times on a run that has ended. The search knows only the order of events, and each is timed by its cause.
import { migrates } from '../control-plane/apiserver/eviction.ts';
import type { Event } from '../control-plane/events.ts';
import type { World } from '../control-plane/world.ts';
import { singleNodeClaims } from '../model/attachment.ts';
import { memo } from '../model/collections.ts';
import type { PodChange } from '../model/history.ts';
import type { Node } from '../model/node.ts';
import type { Pod, Workload } from '../model/pod.ts';
import { FORCED_DETACH_SECONDS } from './node-removal.ts';
import type { Run } from './run.ts';
import { fencingFreesPods } from '../control-plane/hooks.ts';

/** The seconds that things take which no object states. */
export interface Pace {
  /** From a pod's binding until its containers run. */
  start: number;
  newNode: number;
  /** To detach a disk and attach it to another node. */
  volumeMove: number;
  /** To update a drained node in place. */
  reboot: number;
  /** The most of a pod's grace period for which its node's drain waits. */
  mostGrace: number;
}

export const USUAL_PACE: Pace = { start: 10, newNode: 180, volumeMove: 30, reboot: 300, mostGrace: 120 };

export function graceOf({ template }: Pod): number {
  return template.spec.terminationGracePeriodSeconds ?? 30;
}

export function probeDelayOf({ template }: Pod): number {
  const probes = (template.spec.containers ?? []).flatMap((each) => [each.readinessProbe, each.startupProbe]);
  return Math.max(0, ...probes.map((probe) => probe?.initialDelaySeconds ?? 0));
}

/** When a pod's replacement can be scheduled, and what it then waits for on another node than `from`. */
interface Vacancy {
  at: number;
  from: Node | undefined;
  /** How many nodes had come back from their reboot when it arose. */
  returned: number;
  volumeSeconds: number;
}

/** A pod that turns Ready, or stops being so. */
interface Shift {
  at: number;
  by: number;
}

export interface TimelineOptions {
  pace?: Pace;
  /** For an upgrade: nodes with the same answer wait for each other, and others are updated side by side. */
  laneOf?: (node: Node) => unknown;
  /** Whether an upgrade has the new node ready before it drains the pods that need it. */
  isAhead?: (node: Node) => boolean;
}

export class Timeline {
  /** The time of the last thing that happens. */
  end = 0;
  /** When each node was cordoned, had been drained, and was done. */
  readonly #nodes = new Map<Node, { cordoned?: number; drained?: number; done?: number }>();
  readonly #world: World;
  readonly #pace: Pace;
  readonly #laneOf: TimelineOptions['laneOf'];
  readonly #isAhead: TimelineOptions['isAhead'];
  readonly #shifts = new Map<Workload, Shift[]>();
  readonly #vacancies = new Map<Workload, Vacancy[]>();
  /** By pod, when it was taken away. By node, when it went down. */
  readonly #downAt = new Map<Pod | Node, number>();
  /** By pod, when its containers can start. By node, when it takes pods. By lane, when its last node was done. */
  readonly #upAt = new Map<unknown, number>();
  /** By workload and by PodDisruptionBudget, when a pod last turned Ready. */
  readonly #readyAt = new Map<unknown, number>();
  /** The pods of each lost node that are not replaced until it is deleted. */
  readonly #stranded = new Map<Node, Set<Pod>>();
  /** The node of each pod that went down with it. */
  readonly #homes = new Map<Pod, Node>();
  /** By node, how many had come back from their reboot before it. */
  readonly #returns = new Map<Node, number>();
  /** When the step of the scenario that is under way began. */
  #since = 0;
  /** When a pod was last taken away. */
  #latest = 0;

  constructor(world: World, { outcome, events }: Run, { pace = USUAL_PACE, laneOf, isAhead }: TimelineOptions = {}) {
    [this.#world, this.#pace, this.#laneOf, this.#isAhead] = [world, pace, laneOf, isAhead];
    const changes = outcome.changes();
    let next = 0;
    for (const event of events) {
      while (next < changes.length && changes[next]!.serial <= (event.afterChange ?? 0)) this.#change(changes[next++]!);
      if (event.pod) this.#podEvent(event, event.pod);
      else this.#nodeEvent(event);
    }
    for (const change of changes.slice(next)) this.#change(change);
  }

  /** Each stretch for which the workloads have fewer than `needed` Ready pods, given `ready` at first. Null if they end so. */
  secondsBelow(workloads: readonly Workload[], ready: number, needed: number): number[] | null {
    const stretches: number[] = [];
    let from = 0;
    for (const { at, by } of workloads.flatMap((each) => this.#shifts.get(each) ?? []).sort((a, b) => a.at - b.at)) {
      if (ready >= needed) from = at;
      else if (ready + by >= needed) stretches.push(at - from);
      ready += by;
    }
    return ready < needed ? null : stretches;
  }

  #reach(at: number): number {
    this.end = Math.max(this.end, at);
    return at;
  }

  #timesOf(node: Node): { cordoned?: number; drained?: number; done?: number } {
    return memo(this.#nodes, node, () => ({}));
  }

  #change({ pod, placedOn, lostFrom, readyBefore, readyAfter }: PodChange): void {
    const { workload, pdbs } = pod.template;
    if (placedOn) this.#place(pod, placedOn);
    if (readyAfter === readyBefore) return;
    const at = readyAfter > readyBefore ? this.#readyTime(pod) : this.#downTime(pod, lostFrom);
    memo(this.#shifts, workload, () => []).push({ at: this.#reach(at), by: readyAfter - readyBefore });
    if (readyAfter < readyBefore) return;
    for (const key of [workload, ...pdbs]) this.#readyAt.set(key, Math.max(at, this.#readyAt.get(key) ?? 0));
    this.#upAt.set(pod, at);
  }

  #downTime(pod: Pod, node: Node | undefined): number {
    const own = this.#downAt.get(pod);
    const shared = node && this.#downAt.get(node);
    if (own === undefined && node) {
      this.#stranded.get(node)?.add(pod);
      this.#homes.set(pod, node);
    }
    return Math.max(own ?? shared ?? this.#latest, this.#upAt.get(pod) ?? 0);
  }

  #readyTime(pod: Pod): number {
    const home = this.#homes.get(pod);
    // A pod that restarts with its node does not wait for what happens meanwhile in other pools.
    const back = home && this.#upAt.get(home);
    return Math.max(this.#upAt.get(pod) ?? back ?? this.#latest, back ?? 0) + this.#pace.start + probeDelayOf(pod);
  }

  #place(pod: Pod, node: Node): void {
    const { workload } = pod.template;
    const vacancy = this.#vacancies.get(workload)?.shift();
    const inOrder = workload.spec?.stateful?.ordered ? (this.#readyAt.get(workload) ?? 0) : 0;
    const volume = vacancy && vacancy.from !== node ? vacancy.volumeSeconds : 0;
    const at = Math.max(this.#since, vacancy?.at ?? this.#latest, inOrder, this.#awaited(node, vacancy?.returned));
    this.#upAt.set(pod, at + volume);
  }

  /** Pools go side by side, so a node that had returned before the pod left may be timed later. The pod did not wait for it. */
  #awaited(node: Node, returned = 0): number {
    return (this.#returns.get(node) ?? Infinity) >= returned ? (this.#upAt.get(node) ?? 0) : 0;
  }

  #hasDisk(pod: Pod): boolean {
    return singleNodeClaims(this.#world.cluster, pod).length > 0;
  }

  /** Whether the replacement can start only once the pod is gone. */
  #waitsForEnd(pod: Pod): boolean {
    const { controller, spec } = pod.template.workload;
    return controller.replacement === 'once-gone' || spec?.strategy?.type === 'Recreate' || this.#hasDisk(pod);
  }

  #vacate(pod: Pod, from: Node | undefined, at: number, detach = 0): void {
    const volumeSeconds = this.#hasDisk(pod) ? detach + this.#pace.volumeMove : 0;
    memo(this.#vacancies, pod.template.workload, () => []).push({
      at,
      from,
      returned: this.#returns.size,
      volumeSeconds,
    });
    this.#latest = Math.max(this.#latest, at);
  }

  #podEvent({ action, node, at }: Event, pod: Pod): void {
    if (action !== 'evict' && action !== 'delete' && action !== 'preempt') return;
    if (at !== undefined) return this.#timeOut(pod, node!, this.#since + at);
    const time = Math.max(
      this.#upAt.get(pod) ?? 0,
      action === 'preempt' ? this.#latest : this.#allowedAt(action, pod, node),
    );
    this.#downAt.set(pod, time);
    if (!migrates(pod)) this.#vacate(pod, node, time + (this.#waitsForEnd(pod) ? graceOf(pod) : 0));
    const times = action === 'evict' ? this.#timesOf(node!) : {};
    times.drained = Math.max(times.drained ?? 0, this.#reach(time + Math.min(graceOf(pod), this.#pace.mostGrace)));
  }

  /** A PodDisruptionBudget or a rollout waits for the replacements that the run has made Ready so far. */
  #allowedAt(action: 'evict' | 'delete', { template: { workload, pdbs } }: Pod, node: Node | undefined): number {
    const { strategy, operated } = workload.spec ?? {};
    const ready = this.#readyAt.get(workload);
    if (action === 'delete') return ready === undefined ? this.#since : ready + (strategy?.minReadySeconds ?? 0);
    const awaited = operated?.eviction === 'migrates' ? [workload] : pdbs;
    const cordoned = this.#timesOf(node!).cordoned ?? 0;
    return Math.max(this.#since, cordoned, ...awaited.map((key) => this.#readyAt.get(key) ?? 0));
  }

  /** A pod of a lost node has outstayed its toleration. */
  #timeOut(pod: Pod, node: Node, at: number): void {
    const staysOn = pod.template.workload.controller.replacement === 'once-gone' || this.#hasDisk(pod);
    if (staysOn && !fencingFreesPods(this.#world.hooks)) return;
    this.#stranded.get(node)?.delete(pod);
    this.#vacate(pod, node, at);
  }

  #nodeEvent(event: Event): void {
    const { action, node } = event;
    if (this.#laneOf && node) this.#upgradeEvent(event, node, this.#laneOf(node));
    else if (['lose', 'cordon', 'rollout', 'done'].includes(action)) this.#latest = this.#since = this.end;
    if (action === 'add-node' && !this.#upAt.has(node))
      this.#upAt.set(node, this.#reach(this.#latest + this.#pace.newNode));
    if (action === 'lose') {
      this.#downAt.set(node!, this.#since);
      this.#stranded.set(node!, new Set());
    }
    if (action !== 'delete-node' || event.at === undefined) return;
    this.#latest = this.#since + event.at;
    for (const pod of this.#stranded.get(node!) ?? []) this.#vacate(pod, node, this.#latest, FORCED_DETACH_SECONDS);
  }

  #upgradeEvent({ action }: Event, node: Node, lane: unknown): void {
    const times = this.#timesOf(node);
    const free = this.#upAt.get(lane) ?? 0;
    if (action === 'cordon') times.cordoned = free;
    if (action === 'add-node' && this.#isAhead?.(node)) this.#upAt.set(node, 0);
    const drained = Math.max(times.drained ?? 0, times.cordoned ?? free);
    if (action === 'reboot') {
      this.#downAt.set(node, drained);
      this.#upAt.set(node, drained + this.#pace.reboot);
    }
    if (action !== 'done') return;
    times.done = this.#reach(Math.max(drained, this.#upAt.get(node) ?? 0));
    this.#latest = Math.max(this.#latest, times.done);
    this.#upAt.set(lane, Math.max(free, times.done) + this.#handOver(node));
  }

  /** A rebooted node is back at once. Any other is replaced before the next one's turn. */
  #handOver(node: Node): number {
    if (!this.#downAt.has(node)) return this.#pace.newNode;
    this.#returns.set(node, this.#returns.size);
    return 0;
  }
}
