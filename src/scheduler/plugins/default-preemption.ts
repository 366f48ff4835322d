import type { Cluster } from '../../model/cluster.ts';
import { memo, sum, tally } from '../../model/collections.ts';
import type { Node } from '../../model/node.ts';
import type { Pdb } from '../../model/pdb.ts';
import type { Pod } from '../../model/pod.ts';
import { isEmptySelector } from '../../model/selector.ts';
import { shuffled } from '../../model/random.ts';
import type { Random } from '../../model/random.ts';
import type { Rejection } from '../framework.ts';
import type { KnownVictims } from '../known-victims.ts';
import { NOT_HELPFUL } from '../message.ts';
import { testedRequests } from './node-resources-fit.ts';
import { byImportance, hasTies, victimsInOrder, VictimSearch } from '../victims.ts';
import type { Emptied, Preemption } from '../victims.ts';

/** What preemption needs of the scheduler, for one pod. */
export interface Preemptor {
  cluster: Cluster;
  pod: Pod;
  /** Whether removing the other pod could do more for this one than free capacity. */
  interacts: (other: Pod) => boolean;
  /** Runs every filter afresh on one node. */
  test: (node: Node) => Rejection | undefined;
  /** Set where only the pod's size and priority decide its victims. */
  known?: KnownVictims;
}

const NO_VICTIMS = 'No preemption victims found for incoming pod';

/** The most sets of tied pods that are tried on one node, and on all, before the list of victims is left partial. */
const MOST_TRIES = { node: 400, all: 4000 };
/** So many tries, or nodes, cost about as much as one step of a search. */
const TRIES_PER_STEP = 8;

/** The disruptions that a PodDisruptionBudget allows. Preemption takes no notice of one with an empty selector. */
function allowedBy(pdb: Pdb): number {
  return isEmptySelector(pdb.spec.selector ?? {}) ? Infinity : pdb.status().allowed;
}

function lowerPods({ pod }: Preemptor, node: Node, random?: Random): Pod[] {
  const lower = node.pods.filter((other) => other.template.priority < pod.template.priority);
  return (random ? shuffled(lower, random) : lower).sort(byImportance);
}

type Moves = Pick<Emptied, 'fits' | 'putBack' | 'takeOff'>;

/** Where only capacity matters, sums stand in for moving pods. */
function bySums({ cluster, pod }: Preemptor, node: Node, lower: readonly Pod[]): Moves {
  const free = cluster.resources.map(({ allocatable, requested }) => allocatable[node.index]! - requested[node.index]!);
  const release = ({ template }: Pod, by: 1 | -1): void => {
    for (const { resource, amount } of template.requests) free[resource]! += by * amount;
  };
  for (const other of lower) release(other, 1);
  const requests = pod.template.profile.noFilter.has('NodeResourcesFit')
    ? []
    : testedRequests(cluster, pod.template, pod.template.profile);
  return {
    fits: () => requests.every(({ resource, amount }) => amount <= free[resource]!),
    putBack: (other) => release(other, -1),
    takeOff: (other) => release(other, 1),
  };
}

function byMoving({ cluster, test }: Preemptor, node: Node, lower: readonly Pod[]): Moves {
  const takeOff = (other: Pod): void => cluster.update(other, { node: undefined });
  lower.forEach(takeOff);
  return { fits: () => !test(node), putBack: (other) => cluster.update(other, { node }), takeOff };
}

/** Lower is better, and each measure only breaks the ties of the one before. */
function measuresOf(way: Preemption): number[] {
  const { violations, victims } = way;
  return (way.measures ??= [
    violations,
    victims[0]?.template.priority ?? -Infinity,
    sum(victims, (victim) => victim.template.priority + 2 ** 31),
    victims.length,
    -(victims.toSorted(byImportance)[0]?.startTime ?? Infinity),
  ]);
}

function byMeasures(a: Preemption, b: Preemption): number {
  const [ours, theirs] = [measuresOf(a), measuresOf(b)];
  for (let at = 0; at < ours.length; at++) if (ours[at] !== theirs[at]) return ours[at]! < theirs[at]! ? -1 : 1;
  return 0;
}

/** Puts one way for each set of victim workloads first, so that a search which is cut short has still seen each. */
function variedFirst(ways: readonly Preemption[]): Preemption[] {
  const seen = new Map<string, number>();
  const turns = ways.map((way) => {
    const key = way.victims.map(({ template }) => template.workload.id).join();
    tally(seen, key);
    return { way, turn: seen.get(key)! };
  });
  return turns.sort((a, b) => a.turn - b.turn).map(({ way }) => way);
}

export interface AllPreemptions {
  ways: Preemption[];
  steps: number;
  /** Tied pods give more sets of victims than were tried. */
  partial: boolean;
}

/**
 * The nodes on which one pod could preempt, while the cluster stays as it is. Upstream looks at them in no fixed
 * order, stops once it has enough candidates of which one breaks no PodDisruptionBudget, and takes the best of those.
 */
export class Candidates {
  readonly #preemptor: Preemptor;
  readonly #passesButForCapacity: (node: number) => boolean;
  readonly #allowed = new Map<Pdb, number>();
  readonly #enough: number;
  /** From the first candidate on. */
  readonly #nodes: Int32Array;
  #all: AllPreemptions | undefined;

  constructor(preemptor: Preemptor, nodes: Int32Array, passesButForCapacity: (node: number) => boolean) {
    this.#preemptor = preemptor;
    this.#passesButForCapacity = passesButForCapacity;
    this.#enough = Math.max(100, Math.floor(nodes.length / 10));
    const first = nodes.findIndex(
      (node) => (preemptor.known ? this.#wayOn(node) : this.#onEmptied(node, () => true)) !== undefined,
    );
    this.#nodes = nodes.subarray(first < 0 ? nodes.length : first);
  }

  get exist(): boolean {
    return this.#nodes.length > 0;
  }

  /** The ways tied for best in one sample. Without `random`, nodes and tied pods come in the order of the input. */
  sample(random?: Random): Preemption[] {
    const nodes = random ? shuffled([...this.#nodes], random) : this.#nodes;
    let best: Preemption[] = [];
    let [found, harmless] = [0, false];
    for (let at = 0; at < nodes.length && !(harmless && found >= this.#enough); at++) {
      const way = this.#wayOn(nodes[at]!, random);
      if (!way || (found >= this.#enough && way.violations > 0)) continue;
      found++;
      harmless ||= way.violations === 0;
      const order = best[0] ? byMeasures(way, best[0]) : -1;
      if (order < 0) best = [way];
      else if (order === 0) best.push(way);
    }
    return best;
  }

  /** Every way that is the best of some sample, with tied pods in some order. */
  all(): AllPreemptions {
    return (this.#all ??= this.#list());
  }

  readonly #find = (node: number): Preemption | undefined => this.#onEmptied(node, victimsInOrder);

  #wayOn(node: number, random?: Random): Preemption | undefined {
    if (random) return this.#onEmptied(node, victimsInOrder, random);
    const { known } = this.#preemptor;
    return known ? known.on(node, this.#find) : this.#find(node);
  }

  #list(): AllPreemptions {
    let tries = 0;
    let partial = false;
    const waysOn = (emptied: Emptied): Preemption[] => {
      const most = Math.min(MOST_TRIES.all, tries + MOST_TRIES.node);
      const spend = (): boolean => {
        partial ||= tries >= most;
        return tries < most && ++tries > 0;
      };
      const ways = hasTies(emptied.lower) && spend() ? new VictimSearch(emptied, spend).run() : [];
      return ways.length > 0 ? ways : [victimsInOrder(emptied)];
    };
    const byNode = [...this.#nodes].map((node) => this.#onEmptied(node, waysOn)).filter((ways) => ways !== undefined);
    // A way can win if enough nodes can do no better than it does.
    const worst = byNode.map((ways) => ways.toSorted(byMeasures).at(-1)!).sort(byMeasures);
    const bar = worst[Math.max(0, worst.length - this.#enough)]!;
    const mustBeHarmless = worst[0]!.violations === 0;
    const ways = byNode.flat().filter((way) => byMeasures(way, bar) <= 0 && !(mustBeHarmless && way.violations > 0));
    const steps = (tries + Math.max(0, byNode.length - this.#enough)) / TRIES_PER_STEP;
    return { ways: variedFirst(ways), steps, partial };
  }

  /** Runs `work` with the node's lower pods taken off, if the preemptor then fits. */
  #onEmptied<T>(index: number, work: (emptied: Emptied) => T, random?: Random): T | undefined {
    const preemptor = this.#preemptor;
    const node = preemptor.cluster.nodes[index]!;
    const lower = lowerPods(preemptor, node, random);
    const plain = !lower.some(preemptor.interacts);
    if (lower.length === 0 || (plain && !this.#passesButForCapacity(index))) return undefined;
    // Read before any pod is moved.
    for (const { template } of lower) for (const pdb of template.pdbs) memo(this.#allowed, pdb, () => allowedBy(pdb));
    const run = ({ fits, putBack, takeOff }: Moves): T | undefined =>
      fits()
        ? work({
            node,
            lower,
            sorts: preemptor.cluster.features.sortedVictims,
            allowedBy: (pdb) => this.#allowed.get(pdb)!,
            fits,
            putBack,
            takeOff,
          })
        : undefined;
    if (plain) return run(bySums(preemptor, node, lower));
    return preemptor.cluster.journal.trial(() => run(byMoving(preemptor, node, lower)));
  }
}

/** Why preemption cannot help on a node that was rejected so. */
export function whyNoPreemption(preemptor: Preemptor, node: Node, { resolvable }: Rejection): string[] {
  if (!resolvable) return [NOT_HELPFUL];
  const lower = lowerPods(preemptor, node);
  if (lower.length === 0) return [NO_VICTIMS];
  return preemptor.cluster.journal.trial(() => {
    byMoving(preemptor, node, lower);
    return preemptor.test(node)?.reasons ?? [];
  });
}
