import type { Budget } from '../../model/budget.ts';
import type { Cluster } from '../../model/cluster.ts';
import { sum } from '../../model/collections.ts';
import type { Node } from '../../model/node.ts';
import type { Pod } from '../../model/pod.ts';
import { isEmptySelector } from '../../model/selector.ts';
import type { Rejection } from '../framework.ts';

export interface Preemption {
  node: Node;
  /** Most important first. */
  victims: Pod[];
  /** How many victims break a budget. Budgets are only a preference here. */
  violations: number;
}

export interface PreemptionResult {
  /** Every node tied for best; empty if preemption cannot help. */
  choices: Preemption[];
  /** Why not, for each node that was tried in vain. */
  reasons: string[];
}

const NOT_HELPFUL = 'Preemption is not helpful for scheduling';
const NO_VICTIMS = 'No preemption victims found for incoming pod';

function byImportance(a: Pod, b: Pod): number {
  return (
    b.template.priority - a.template.priority || (a.startTime === b.startTime ? a.id - b.id : a.startTime - b.startTime)
  );
}

function violating(pods: readonly Pod[]): Set<Pod> {
  const left = new Map<Budget, number>();
  const found = new Set<Pod>();
  for (const pod of pods) {
    if (Object.keys(pod.template.labels).length === 0) continue;
    for (const budget of pod.template.budgets) {
      if (isEmptySelector(budget.spec.selector ?? {})) continue;
      left.set(budget, (left.get(budget) ?? budget.status().allowed) - 1);
      if (left.get(budget)! < 0) found.add(pod);
    }
  }
  return found;
}

type Test = (node: Node) => Rejection | undefined;

function tryNode(cluster: Cluster, priority: number, node: Node, test: Test): Preemption | string[] {
  const lower = node.pods.filter((other) => other.template.priority < priority).sort(byImportance);
  if (lower.length === 0) return [NO_VICTIMS];
  const breaking = violating(lower);
  return cluster.journal.trial(() => {
    for (const other of lower) cluster.update(other, { node: undefined });
    const rejection = test(node);
    if (rejection) return rejection.reasons;
    const victims: Pod[] = [];
    for (const other of [...breaking, ...lower.filter((each) => !breaking.has(each))]) {
      cluster.update(other, { node });
      if (!test(node)) continue;
      cluster.update(other, { node: undefined });
      victims.push(other);
    }
    return {
      node,
      victims: victims.sort(byImportance),
      violations: victims.filter((each) => breaking.has(each)).length,
    };
  });
}

/** Lower is better, and each measure only breaks the ties of the one before. */
const MEASURES: ((choice: Preemption) => number)[] = [
  ({ violations }) => violations,
  ({ victims }) => victims[0]?.template.priority ?? -Infinity,
  ({ victims }) => sum(victims, (victim) => victim.template.priority + 2 ** 31),
  ({ victims }) => victims.length,
  ({ victims }) => -(victims[0]?.startTime ?? Infinity),
];

/** `rejections` holds each node's verdict as things stand; `test` runs the filters afresh on one node. */
export function preempt(cluster: Cluster, pod: Pod, rejections: readonly Rejection[], test: Test): PreemptionResult {
  const hopeful = rejections.filter((rejection) => rejection.resolvable).length;
  const enough = Math.max(100, Math.floor(hopeful / 10));
  const reasons: string[] = [];
  let choices: Preemption[] = [];
  let harmless = false;
  for (const node of cluster.nodes) {
    const tried = rejections[node.index]!.resolvable
      ? tryNode(cluster, pod.template.priority, node, test)
      : [NOT_HELPFUL];
    if (Array.isArray(tried)) {
      reasons.push(...tried);
      continue;
    }
    harmless ||= tried.violations === 0;
    if (choices.push(tried) >= enough && harmless) break;
  }
  for (const measure of MEASURES) {
    const best = choices.reduce((least, choice) => Math.min(least, measure(choice)), Infinity);
    choices = choices.filter((choice) => measure(choice) === best);
  }
  return { choices, reasons };
}
