// The options and the result of `size`, and what its three searches share.
import type { Waiver } from '../check/waivers.ts';
import { refKey } from '../model/document.ts';
import type { NotModelled, ObjectRef } from '../model/document.ts';
import type { KubernetesRelease } from '../platforms/kubernetes-release.ts';
import type { API_VERSION, Coverage, Options, Preparation, Prepared } from '../prepare/prepare.ts';
import type { Certainty } from '../verify/explore.ts';
import type { SizeRequirements } from './requirements.ts';
import { NO_NODE_LEFT, runTrial } from './trial.ts';
import type { PendingClassifier, Shortfall, Survive, Trial } from './trial.ts';

/** Give either `pool` or `fit`. */
export interface SizeOptions extends Options {
  /** A node group, a Topology's pool, a node role, or `LABEL=VALUE`. */
  pool?: string;
  /** A workload or HostedCluster, as `namespace/name` or `Kind/namespace/name`. */
  fit?: string;
  /** The default is `node`. */
  survive?: Survive;
  /** Keeps the pool's count, and finds the size of its nodes. */
  resources?: boolean;
  /** Finds the nodes that can be drained and removed, with the other pods left where they run. */
  shrink?: boolean;
  /** A workload needs no room for a shortage whose finding is waived. */
  waivers?: readonly Waiver[];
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
  /** The pool's node count, or how many more replicas or copies fit. Null if no node count is enough. */
  count: number | null;
  /** The nodes, replicas or copies that there are now. */
  current: number;
  /** What runs out at one node fewer, or at one replica more. */
  limitedBy: string;
  /** `always` if that is proved impossible, and `unknown` if the scheduler only failed to find a placement. */
  certainty: Certainty;
  /** The limit as a sentence, which names the workload and the loss that show it. */
  reason: string;
  /** Whether every pod is scheduled before any loss, and the answer survives the requested loss. */
  holds: boolean;
  /** With `resources`: each node's capacity and allocatable. */
  resources?: NodeSize & { allocatable: NodeSize };
  /** With `shrink`: the nodes to take out, in order, and how many that is in each zone. */
  remove?: string[];
  removeByZone?: Record<string, number>;
  /** With `shrink`: what is not modelled, and could keep one of those drains from completing. */
  assumptions?: NotModelled[];
  /** For an autoscaled group: the counts that are enough with every HorizontalPodAutoscaler at its minimum, and at its maximum. */
  minCount?: number | null;
  maxCount?: number | null;
  /** Workloads that stay Pending, or miss a Requirement, at any size. `countForTheRest` is the count if they are allowed to. */
  beyondHelp: Shortfall[];
  countForTheRest?: number;
  /** Workloads with a pod that stays Pending for a reason that does not depend on the size. */
  leftOut: Shortfall[];
  coverage: Coverage;
  /** The release whose behaviour it follows. */
  kubernetes?: KubernetesRelease;
  notModelled: NotModelled[];
}

/** The options with their defaults. */
export type SizeSettings = SizeOptions &
  Preparation & { survive: Survive; seed: number; requirements: SizeRequirements };

export type SizeAnswer = Omit<Sizing, 'apiVersion' | 'kind' | 'survive'>;

export function describeShortfall({ object, loss, reason, requirement }: Shortfall): string {
  if (requirement) return `${refKey(object)} misses its Requirement: ${reason.replace(/\.$/, '')}`;
  return `${loss === null ? '' : `after losing ${loss}, `}${refKey(object)} has a pod with no node: ${reason}`;
}

/** A trial, together with the caveats that the answer must report. */
export interface Attempt extends Trial {
  caveats: Pick<SizeAnswer, 'holds' | 'leftOut' | 'coverage' | 'kubernetes' | 'notModelled'>;
}

export function attemptOn(
  prepared: Prepared,
  { survive, seed, requirements }: SizeSettings,
  classify: PendingClassifier,
): Attempt {
  const { world, platform, coverage, notModelled } = prepared;
  const trial = runTrial(world, survive, seed, requirements.lenient(prepared, classify));
  const missed = requirements.failureIn(prepared);
  trial.failure ??= missed;
  const holds = trial.aside.every(({ loss }) => loss !== null);
  return {
    ...trial,
    caveats: { holds, leftOut: trial.aside, coverage, kubernetes: platform.kubernetes, notModelled: notModelled() },
  };
}

/** Explains why one step beyond the answer fails. `short` lists what the capacity bound proves insufficient there. */
export function explainLimit(
  step: string,
  failure: Shortfall,
  short: readonly string[],
): Pick<SizeAnswer, 'limitedBy' | 'certainty' | 'reason'> {
  // With no node left every resource is short, which says nothing.
  const isOwn = short.length === 0 || failure.limitedBy === NO_NODE_LEFT || short.includes(failure.limitedBy);
  return {
    limitedBy: isOwn ? failure.limitedBy : short[0]!,
    certainty: short.length > 0 ? 'always' : 'unknown',
    reason: `With ${step}, ${describeShortfall(failure)}.`,
  };
}
