// How a run of a scenario ended. Rules, `simulate`, `size`, `fix` and the HTML report all read this.
import type { EvictionRefusal } from '../control-plane/apiserver/eviction.ts';
import type { Job } from '../control-plane/controllers/jobs.ts';
import type { Rejected } from '../control-plane/hooks.ts';
import type { UnschedulableReason } from '../control-plane/unschedulable-reason.ts';
import type { Cluster } from '../model/cluster.ts';
import { memo } from '../model/collections.ts';
import { changesBetween, preemptionsBetween } from '../model/history.ts';
import type { PodChange, Preempted } from '../model/history.ts';
import type { Node } from '../model/node.ts';
import type { Pdb } from '../model/pdb.ts';
import type { Pod, Workload } from '../model/pod.ts';

/** Something wrong that a run ended with. */
export type Problem = { workload: Workload } &
  /** The pod does not leave its node, unless the drain is `forced`, which then says when. */
  (
    | {
        kind: 'blocked';
        pod: Pod;
        node: Node;
        refusal: EvictionRefusal;
        waiting: UnschedulableReason | undefined;
        forced?: string;
      }
    | {
        kind: 'pending';
        pod: Pod;
        unplaced: UnschedulableReason;
        /** How many of the workload's pods are Ready meanwhile. */
        serving: number;
        /** Whether that is too few for it to work: none, or less than its quorum. */
        outOfService: boolean;
        /** The node whose drain left the pod Pending, if a drain did. */
        drained?: Node;
        fitsOnReturn: boolean;
        /** A PodDisruptionBudget that allows no disruption while the pod is Pending. */
        spends: Pdb | undefined;
      }
    /** A replacement is on the cordoned node. It `must` be if it has no other node, and a drain that retries is then `endless`. */
    | { kind: 'returned'; pod: Pod; node: Node; must?: boolean; endless?: boolean }
    /** A drain destroyed the pod for good. It has no controller, or its `job` failed. */
    | { kind: 'lost'; pod: Pod; node: Node; job: Job | undefined }
    /** The workload serves a webhook that has to admit its replacement, and has no pod left. */
    | { kind: 'deadlocked'; webhook: string; nodes: readonly Node[] }
    /** The API server refuses the replacements of `missing` pods. */
    | { kind: 'refused'; refusal: Rejected; missing: number; drained?: Node }
    | { kind: 'stalled'; reason: string; refusal?: Rejected; waiting: UnschedulableReason | undefined; down: Node[] }
  );

export type ProblemOf<K extends Problem['kind']> = Extract<Problem, { kind: K }>;

/** Whether a drain leaves the pod Pending only until its node returns, while its workload keeps serving. */
export function isMild(problem: Problem): boolean {
  return problem.kind === 'pending' && problem.drained !== undefined && problem.fitsOnReturn && !problem.outOfService;
}

/** The plugin that keeps a pod waiting, where that is what the problem comes from. */
export function causeOf(problem: Problem): string {
  return (
    (problem.kind === 'pending' ? problem.unplaced : 'waiting' in problem ? problem.waiting : undefined)?.plugin ?? ''
  );
}

/** How one phase ended. */
export interface Ending {
  completes: boolean;
  /** Every pod left without a node, whether or not the run is to blame. */
  pendingAfter: number;
  problems: Problem[];
}

/** What one run did to one workload. */
export interface WorkloadOutcome {
  /** Its Ready pods before the run, at the lowest point, and at the end. */
  before: number;
  lowest: number;
  after: number;
  /** The pods that were evicted, preempted, deleted or on a lost node, each with that node. */
  lost: Map<Pod, Node>;
  /** The pods that the run placed and left in place. */
  placed: Map<Pod, Node>;
  /** What is Pending and why, and what blocked. */
  problems: Problem[];
}

export interface Outcome extends Ending {
  /** Oldest first. */
  preemptions: readonly Preempted[];
  /** The nodes that exist at the end and are not in the input. */
  nodesAdded: readonly Node[];
  /** Each change to a pod, oldest first. */
  changes: () => readonly PodChange[];
  /** Each workload that the run touched. It is worked out on first use, and outlives the undoing of the run. */
  workloads: () => ReadonlyMap<Workload, WorkloadOutcome>;
}

export const NOTHING: Outcome = {
  completes: true,
  pendingAfter: 0,
  problems: [],
  preemptions: [],
  nodesAdded: [],
  changes: () => [],
  workloads: () => new Map(),
};

function untouched(ready: number): WorkloadOutcome {
  return { before: ready, lowest: ready, after: ready, lost: new Map(), placed: new Map(), problems: [] };
}

function byWorkload(changes: readonly PodChange[]): Map<Workload, WorkloadOutcome> {
  const outcomes = new Map<Workload, WorkloadOutcome>();
  for (const { pod, placedOn, lostFrom, readyBefore, readyAfter } of changes) {
    const own = memo(outcomes, pod.template.workload, () => untouched(readyBefore));
    own.after = readyAfter;
    own.lowest = Math.min(own.lowest, readyAfter);
    if (lostFrom && !own.placed.delete(pod)) own.lost.set(pod, lostFrom);
    if (placedOn) own.placed.set(pod, placedOn);
  }
  return outcomes;
}

/** Call it with the cluster as the run left it. `since` is what `lastChange` was when the run began. */
export function outcomeOf(cluster: Cluster, since: PodChange | undefined, ending: Ending): Outcome {
  const last = cluster.lastChange;
  const ready = ending.problems.map(({ workload }) => workload.ready);
  const changes = (): PodChange[] => changesBetween(since, last);
  let outcomes: Map<Workload, WorkloadOutcome> | undefined;
  const workloads = (): Map<Workload, WorkloadOutcome> => {
    if (outcomes) return outcomes;
    outcomes = byWorkload(changes());
    for (const [at, problem] of ending.problems.entries())
      memo(outcomes, problem.workload, () => untouched(ready[at]!)).problems.push(problem);
    return outcomes;
  };
  return { ...ending, preemptions: preemptionsBetween(since, last), nodesAdded: cluster.added, changes, workloads };
}
