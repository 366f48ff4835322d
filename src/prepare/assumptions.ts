// A violation names the premises that it rests on, and an assumption those that it puts in doubt. Where they meet, certainty is lowered.
import { type NotModelled, refKey } from '../model/document.ts';
import type { Workload } from '../model/pod.ts';

/** What the model takes for granted about a workload. */
export type Premise =
  /** Only PodDisruptionBudgets decide whether its pods are evicted. */
  | 'eviction'
  /** Its PodDisruptionBudgets, and the pods that they select, stay as they are during a drain. */
  | 'pdb'
  /** Nothing outside the model keeps its pods on a node that is drained. */
  | 'leaving'
  /** A deleted pod is replaced with an identical one. */
  | 'replacement'
  /** The scheduler's default plugins choose its nodes. */
  | 'scheduling'
  /** Its ReadWriteOnce volumes attach to a node, as disks do and file shares do not. */
  | 'attachment'
  /** Its running pods stay where they are. */
  | 'placement'
  /** No node is added for its Pending pods. */
  | 'nodes';

/** Something in the input that is not modelled, and could change an answer. A stated default is not one. */
export interface Assumption extends NotModelled {
  doubts: readonly Premise[];
  /** Goes before the remedy of a finding that rests on it, where following that blindly could do harm. */
  caution?: string;
  /** The one workload that it bears on, or a test for them. */
  bearsOn: Workload | ((workload: Workload) => boolean);
}

/** The assumptions that put any of these premises in doubt for the workload. */
export function assumedFor(
  assumptions: readonly Assumption[],
  workload: Workload,
  premises: readonly Premise[],
): Assumption[] {
  return assumptions.filter(
    ({ doubts, bearsOn }) =>
      (typeof bearsOn === 'function' ? bearsOn(workload) : bearsOn === workload) &&
      doubts.some((premise) => premises.includes(premise)),
  );
}

/** As a report lists them, each once. */
export function asListed(assumptions: readonly Assumption[]): NotModelled[] {
  return [
    ...new Map(assumptions.map(({ object, reason }) => [`${refKey(object)} ${reason}`, { object, reason }])).values(),
  ];
}
