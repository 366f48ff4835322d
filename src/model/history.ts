import type { Node } from './node.ts';
import type { Pod } from './pod.ts';

/**
 * One pod's change of node or readiness. Each links to the one before and is never altered, so a run's history can
 * still be read after the run is undone.
 */
export interface PodChange {
  readonly previous: PodChange | undefined;
  readonly pod: Pod;
  /** The node on which this change placed the pod. */
  readonly placedOn: Node | undefined;
  /** The node on which the pod stopped being Ready, started to terminate or ceased to exist. */
  readonly lostFrom: Node | undefined;
  /** How many of its workload's pods were Ready before the change, and after. */
  readonly readyBefore: number;
  readonly readyAfter: number;
}

/** The changes after `since` and up to `last`, oldest first. */
export function changesBetween(since: PodChange | undefined, last: PodChange | undefined): PodChange[] {
  const changes: PodChange[] = [];
  for (let change = last; change && change !== since; change = change.previous) changes.push(change);
  return changes.reverse();
}
