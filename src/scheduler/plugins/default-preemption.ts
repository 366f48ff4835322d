import type { Cluster } from '../../model/cluster.ts';
import { memo, sum, tally } from '../../model/collections.ts';
import type { Node } from '../../model/node.ts';
import type { Pdb } from '../../model/pdb.ts';
import type { Pod } from '../../model/pod.ts';
import { isEmptySelector } from '../../model/selector.ts';
import type { Rejection } from '../framework.ts';

export interface Preemption {
  node: Node;
  /** Most important first. */
  victims: Pod[];
  /** How many victims break a PodDisruptionBudget, which is only a preference here. */
  violations: number;
}

/** What preemption needs of the scheduler, for one pod. */
export interface Preemptor {
  cluster: Cluster;
  pod: Pod;
  /** Whether removing the other pod could do more for this one than free capacity. */
  interacts: (other: Pod) => boolean;
  /** Runs every filter afresh on one node. */
  test: (node: Node) => Rejection | undefined;
}

const NOT_HELPFUL = 'Preemption is not helpful for scheduling';
const NO_VICTIMS = 'No preemption victims found for incoming pod';

function byImportance(a: Pod, b: Pod): number {
  return (
    b.template.priority - a.template.priority || (a.startTime === b.startTime ? a.id - b.id : a.startTime - b.startTime)
  );
}

/** The disruptions that a PodDisruptionBudget allows. Preemption takes no notice of one with an empty selector. */
function allowedBy(pdb: Pdb): number {
  return isEmptySelector(pdb.spec.selector ?? {}) ? Infinity : pdb.status().allowed;
}

function violating(pods: readonly Pod[], allowed: Map<Pdb, number>): Set<Pod> {
  const used = new Map<Pdb, number>();
  const found = new Set<Pod>();
  for (const pod of pods) {
    for (const pdb of pod.template.pdbs) {
      tally(used, pdb);
      const over = used.get(pdb)! > memo(allowed, pdb, () => allowedBy(pdb));
      if (over && Object.keys(pod.template.labels).length > 0) found.add(pod);
    }
  }
  return found;
}

function lowerPods({ pod }: Preemptor, node: Node): Pod[] {
  return node.pods.filter((other) => other.template.priority < pod.template.priority).sort(byImportance);
}

/** A node with all its lower pods taken off. */
interface Emptied {
  fits: () => boolean;
  putBack: (pod: Pod) => void;
  takeOff: (pod: Pod) => void;
}

/** Where only capacity matters, sums stand in for moving pods. */
function bySums({ cluster, pod }: Preemptor, node: Node, lower: readonly Pod[]): Emptied {
  const free = cluster.resources.map(({ allocatable, requested }) => allocatable[node.index]! - requested[node.index]!);
  const release = ({ template }: Pod, by: 1 | -1): void => {
    for (const { resource, amount } of template.requests) free[resource]! += by * amount;
  };
  for (const other of lower) release(other, 1);
  return {
    fits: () => pod.template.requests.every(({ resource, amount }) => amount <= free[resource]!),
    putBack: (other) => release(other, -1),
    takeOff: (other) => release(other, 1),
  };
}

function byMoving({ cluster, test }: Preemptor, node: Node, lower: readonly Pod[]): Emptied {
  const takeOff = (other: Pod): void => cluster.update(other, { node: undefined });
  lower.forEach(takeOff);
  return { fits: () => !test(node), putBack: (other) => cluster.update(other, { node }), takeOff };
}

function tryNode(
  preemptor: Preemptor,
  node: Node,
  passesButForCapacity: (node: number) => boolean,
  allowed: Map<Pdb, number>,
): Preemption | undefined {
  const { cluster } = preemptor;
  const lower = lowerPods(preemptor, node);
  const plain = !lower.some(preemptor.interacts);
  if (lower.length === 0 || (plain && !passesButForCapacity(node.index))) return undefined;
  const reprieve = ({ fits, putBack, takeOff }: Emptied, breaking: Set<Pod>): Preemption | undefined => {
    if (!fits()) return undefined;
    const victims: Pod[] = [];
    for (const other of [...breaking, ...lower.filter((each) => !breaking.has(each))]) {
      putBack(other);
      if (fits()) continue;
      takeOff(other);
      victims.push(other);
    }
    return {
      node,
      victims: victims.sort(byImportance),
      violations: victims.filter((each) => breaking.has(each)).length,
    };
  };
  const breaking = violating(lower, allowed);
  if (plain) return reprieve(bySums(preemptor, node, lower), breaking);
  return cluster.journal.trial(() => reprieve(byMoving(preemptor, node, lower), breaking));
}

/** Lower is better, and each measure only breaks the ties of the one before. */
const MEASURES: ((choice: Preemption) => number)[] = [
  ({ violations }) => violations,
  ({ victims }) => victims[0]?.template.priority ?? -Infinity,
  ({ victims }) => sum(victims, (victim) => victim.template.priority + 2 ** 31),
  ({ victims }) => victims.length,
  ({ victims }) => -(victims[0]?.startTime ?? Infinity),
];

/**
 * Every way tied for best to free capacity on one of `nodes`; empty if there is none. As upstream does, it stops looking
 * once it has enough candidates.
 */
export function preempt(
  preemptor: Preemptor,
  nodes: Int32Array,
  passesButForCapacity: (node: number) => boolean,
): Preemption[] {
  const enough = Math.max(100, Math.floor(nodes.length / 10));
  let choices: Preemption[] = [];
  let harmless = false;
  const allowed = new Map<Pdb, number>();
  for (const index of nodes) {
    const choice = tryNode(preemptor, preemptor.cluster.nodes[index]!, passesButForCapacity, allowed);
    if (!choice) continue;
    harmless ||= choice.violations === 0;
    if (choices.push(choice) >= enough && harmless) break;
  }
  for (const measure of MEASURES) {
    const best = choices.reduce((least, choice) => Math.min(least, measure(choice)), Infinity);
    choices = choices.filter((choice) => measure(choice) === best);
  }
  return choices;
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
