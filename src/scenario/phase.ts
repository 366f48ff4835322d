import type { Node } from '../model/node.ts';
import type { Pod, Workload } from '../model/pod.ts';
import type { Random } from '../model/random.ts';
import type { Ending } from './outcome.ts';

/** Which nodes the scheduler may choose from: those tied for best, those that it might really choose, or any. */
export type Breadth = 'best' | 'possible' | 'feasible';

/** The ways in which one task can go. */
export interface Choices {
  count: number;
  take: (choice: number) => void;
  /** The node or pod that tells a choice from the others, so that a search can try only one of several alike. */
  subject?: (choice: number) => Node | Pod;
  /** What tells apart the choices of one subject, such as the victims on a node. */
  details?: (choice: number) => readonly (Pod | string)[];
  /** Goes one way without listing them all, which is all that a single run needs. Unless `shuffle`, ties go by input order. */
  draw?: (random: Random, shuffle: boolean, rank?: (workload: Workload) => number) => void;
  /** What listing the choices cost, in steps of a search, and whether there were too many to list. */
  listing?: () => { steps: number; partial: boolean };
  preempts?: boolean;
}

/** One thing that may happen next. */
export interface Task {
  /** Tasks with one name, on alike pods, are interchangeable. */
  name: string;
  pod?: Pod;
  /** A task waits while one of a lower tier can go. The default is 0. */
  tier?: number;
  /** The tier in which it arose, if that was an earlier one. A large run takes tasks in batches, in this order. */
  arose?: number;
  /** Set where the order is part of the model, as that of priorities is. A batch ends before a task of another stage. */
  stage?: string | number;
  /** Whether it may also come after tasks of a higher tier, which then need not wait for it. */
  mayLag?: boolean;
  /** Whether it takes a Ready pod away on purpose, as an eviction or a rollout does. */
  disrupts?: boolean;
  /** Undefined while it cannot go, or no longer applies. */
  options: (breadth: Breadth) => Choices | undefined;
}

/** The pods that a phase moves, for proofs that hold whichever node is chosen. */
export interface Movement {
  /** Pods that leave their node. */
  leaving: Pod[];
  /** The pods that will want a node, each with the existing pod that it stands for. */
  arrivals: { pod: Pod; of: Pod }[];
  /** Existing pods whose fate the bounds alone cannot tell. */
  doubtful: Pod[];
  /** Pods whose going can free capacity elsewhere or stop pod creation, and so bears on every pod in doubt. */
  entangled?: Pod[];
  /** The fewest leaving pods that include these and can move before all the rest. Absent where that is not known. */
  firstWith?: (pods: readonly Pod[]) => readonly Pod[];
}

/**
 * One piece of a scenario, such as the drain of one node, as a set of tasks that race. All that changes lives in
 * the cluster, so undo rewinds a phase too. A phase ends when no task can go.
 */
export interface Phase {
  begin: () => void;
  tasks: () => Task[];
  end: () => Ending;
  /** Nodes that the phase names, and so are not interchangeable with others. */
  named?: readonly Node[];
  /** Any state of its own that the cluster does not show. Change it through the journal. */
  key?: () => string;
  /** Any such state about one node. With this, the nodes that it names are interchangeable while it lasts. */
  stateOf?: (node: Node) => string;
}

/** Choices that are listed on first use, which must be in the state that they were made in. */
export function listedLazily<T extends { node: Node }>(
  list: () => readonly T[],
  take: (way: T) => void,
  {
    details,
    ...rest
  }: Pick<Choices, 'draw' | 'listing' | 'preempts'> & { details: (way: T) => readonly (Pod | string)[] },
): Choices {
  let listed: readonly T[] | undefined;
  const ways = (): readonly T[] => (listed ??= list());
  return {
    ...rest,
    get count() {
      return ways().length;
    },
    take: (choice) => take(ways()[choice]!),
    subject: (choice) => ways()[choice]!.node,
    details: (choice) => details(ways()[choice]!),
  };
}

export function single(take: () => void): Choices {
  return { count: 1, take };
}

/** The phase, with some of its parts replaced. */
export function varied(phase: Phase, parts: Partial<Phase>): Phase {
  return {
    named: phase.named,
    begin: () => phase.begin(),
    tasks: () => phase.tasks(),
    end: () => phase.end(),
    key: phase.key?.bind(phase),
    stateOf: phase.stateOf?.bind(phase),
    ...parts,
  };
}
