import { refKey } from '../model/document.ts';
import type { NotModelled, ObjectRef } from '../model/document.ts';
import type { API_VERSION, Coverage, Options, Prepared } from '../prepare/prepare.ts';
import type { Certainty } from '../verify/explore.ts';
import { runTrial } from './trial.ts';
import type { PendingClassifier, Shortfall, Survive, Trial } from './trial.ts';

/** Give either `pool` or `fit`. */
export interface SizeOptions extends Options {
  /** A Topology's pool, a node role, or `LABEL=VALUE`. */
  pool?: string;
  /** A workload or HostedCluster, as `namespace/name` or `Kind/namespace/name`. */
  fit?: string;
  /** The default is `node`. */
  survive?: Survive;
  /** Keeps the pool's count, and finds the size of its nodes. */
  resources?: boolean;
}

/** Quantities, such as `7500m` and `24Gi`. */
export interface NodeSize {
  cpu: string;
  memory: string;
}

export interface Sizing {
  apiVersion: typeof API_VERSION;
  kind: 'Sizing';
  pool?: string;
  fit?: ObjectRef;
  survive: Survive;
  /** The pool's nodes, or how many more replicas or copies fit. Null if no number of nodes will do. */
  count: number | null;
  /** The nodes, replicas or copies that there are now. */
  current: number;
  /** What runs out at one node fewer, or at one replica more. */
  limitedBy: string;
  /** `always` if that one is proved impossible, and `unknown` if the scheduler only did not manage it. */
  certainty: Certainty;
  /** The same in words, with the workload and the loss that show it. */
  reason: string;
  /** Whether every pod has a node at the start, and the answer meets the terms. */
  holds: boolean;
  /** With `resources`: each node's capacity, and the part of it that pods can have. */
  resources?: NodeSize & { allocatable: NodeSize };
  /** Workloads that no size helps, and the count if they are allowed to wait. */
  beyondHelp: Shortfall[];
  countForTheRest?: number;
  /** Workloads with a pod that stays Pending for reasons that the size does not touch. */
  leftOut: Shortfall[];
  coverage: Coverage;
  notModelled: NotModelled[];
}

/** The options with their defaults. */
export type Terms = SizeOptions & { survive: Survive; seed: number };

export type SizeAnswer = Omit<Sizing, 'apiVersion' | 'kind' | 'survive'>;

export function describe({ object, loss, reason }: Shortfall): string {
  return `${loss === null ? '' : `after losing ${loss}, `}${refKey(object)} has a pod with no node: ${reason}`;
}

/** A trial, with what it has to say besides its verdict. */
export interface Attempt extends Trial {
  caveats: Pick<SizeAnswer, 'holds' | 'leftOut' | 'coverage' | 'notModelled'>;
}

export function attemptOn(
  { world, coverage, notModelled }: Prepared,
  { survive, seed }: Terms,
  judge: PendingClassifier,
): Attempt {
  const trial = runTrial(world, survive, seed, judge);
  const holds = trial.aside.every(({ loss }) => loss !== null);
  return { ...trial, caveats: { holds, leftOut: trial.aside, coverage, notModelled: notModelled() } };
}

/** `short` is what capacity alone shows to run out at the step that failed. */
export function limitOf(
  step: string,
  failure: Shortfall,
  short: readonly string[],
): Pick<SizeAnswer, 'limitedBy' | 'certainty' | 'reason'> {
  return {
    limitedBy: short.length === 0 || short.includes(failure.limitedBy) ? failure.limitedBy : short[0]!,
    certainty: short.length > 0 ? 'always' : 'unknown',
    reason: `With ${step}, ${describe(failure)}.`,
  };
}
