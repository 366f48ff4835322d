// What an operator does for the pods of its custom resource, in terms that name no product.
import type { Cluster } from './cluster.ts';
import type { FieldPath } from './document.ts';
import type { Labels, LabelSelector, Volume } from './objects.ts';
import type { Pod } from './pod.ts';

/** The parts of a pod that a custom resource may set one by one. `resources` are those of the first container. */
export const POD_PARTS = [
  'resources',
  'nodeSelector',
  'affinity',
  'nodeAffinity',
  'podAffinity',
  'podAntiAffinity',
  'tolerations',
  'topologySpreadConstraints',
  'priorityClassName',
  'schedulerName',
  'terminationGracePeriodSeconds',
] as const;

export type PodPart = (typeof POD_PARTS)[number];

export interface Operated {
  /** Finds its running pods, and the workloads through which the operator makes them. Without it, owners alone do. */
  adopts?: LabelSelector;
  /** The object through which the resource owns its pods, if it does not own them itself. */
  through?: { kind: string; name: string };
  /** Where the resource sets each part of the pod. It has no field for the others. */
  parts: Partial<Record<PodPart, FieldPath>>;
  /** Where those others are set, if it is made from a resource that the input lacks. */
  setIn?: string;
  /** The workloads of a namespace that give the same `name` vote together. They need a majority, unless `needed` is set. */
  quorum?: {
    name: string;
    needed?: number;
    /** Why it is taken for a quorum, as a sentence, where that depends on how the application is used. */
    recognised?: string;
  };
  /** Other workloads serve in its place while its pod waits for its node. */
  redundant?: boolean;
  /** Where the operator answers an eviction itself: it starts a second pod first, or it refuses. */
  eviction?: 'migrates' | { cause: string; remedy: string };
  /** The field that decides that. */
  evictionPath?: FieldPath;
  /** Why it is not known whether its pods can be evicted. */
  evictionDoubt?: string;
  /** A default that is taken for granted. */
  assumes?: string;
  /** What to do in place of running more replicas, where there can be only one. */
  singleRemedy?: string;
  /** What else the loss of a pod with these labels means, as a sentence. */
  onLoss?: { labels: Labels; message: string };
}

/** A pod with a stable identity that differs from its fellows, or is not named after its ordinal. */
export interface Member {
  name: string;
  labels?: Labels;
  /** The claims that it has already. */
  volumes?: Volume[];
}

/** What is known of a PodDisruptionBudget that an operator keeps. */
export interface PdbOperator {
  /** Why it refuses an eviction, as a clause, where its numbers alone would mislead. */
  cause?: string;
  /** What to change in the custom resource if it allows no eviction even when every pod is healthy. */
  remedy: string;
  /**
   * Whether the operator lets this pod go now, though the numbers do not. It may read the pods of the same workload
   * or PodDisruptionBudget, and their nodes. The bounds leave such pods to the search.
   */
  lifts?: (pod: Pod, cluster: Cluster) => boolean;
  /**
   * For proofs: `lifts` holds while the pods that it protects are Ready on all but `most` nodes, the pod's own among
   * them. `among` names the nodes that count, where those are not just the ones that its own pods can use.
   */
  outAtOnce?: { most: number; among?: ReadonlySet<string> };
  /** The node labels that `lifts` reads, so that nodes which differ in them are not taken to be alike. */
  nodeLabels?: readonly string[];
}
