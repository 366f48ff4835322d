import type { Node } from './node.ts';
import type { Pod } from './pod.ts';

/**
 * One pod's change of node or readiness. Each links to the one before and is never altered, so a run's history can
 * still be read after the run is undone.
 */
export interface PodChange {
  readonly previous: PodChange | undefined;
  /** One more than that of the change before. */
  readonly serial: number;
  readonly pod: Pod;
  /** Whether it had no node before. */
  readonly wasPending: boolean;
  /** The node on which this change placed the pod. */
  readonly placedOn: Node | undefined;
  /** The node on which the pod stopped being Ready, started to terminate or ceased to exist. */
  readonly lostFrom: Node | undefined;
  /** How many of its workload's pods were Ready before the change, and after. */
  readonly readyBefore: number;
  readonly readyAfter: number;
  /** The latest preemption up to this change. */
  readonly preemption: Preempted | undefined;
}

/** One pod's taking of a node from others. */
export interface Preempted {
  readonly previous: Preempted | undefined;
  readonly pod: Pod;
  readonly node: Node;
  readonly victims: readonly Pod[];
  /** The pods that controllers made in place of the victims. */
  readonly replacements: readonly Pod[];
}

/** The preemptions after the change `since` and up to `last`, oldest first. */
export function preemptionsBetween(since: PodChange | undefined, last: PodChange | undefined): Preempted[] {
  const all: Preempted[] = [];
  for (let each = last?.preemption; each && each !== since?.preemption; each = each.previous) all.push(each);
  return all.reverse();
}

/** The changes after `since` and up to `last`, oldest first. */
export function changesBetween(since: PodChange | undefined, last: PodChange | undefined): PodChange[] {
  const changes: PodChange[] = [];
  for (let change = last; change && change !== since; change = change.previous) changes.push(change);
  return changes.reverse();
}
