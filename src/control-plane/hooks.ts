import type { Cluster } from '../model/cluster.ts';
import type { NodeGroup } from '../model/node-group.ts';
import type { Features } from '../model/features.ts';
import type { Node } from '../model/node.ts';
import type { Labels, PodSpec } from '../model/objects.ts';
import type { Workload } from '../model/pod.ts';
import type { WorkloadKinds } from '../model/workload-kinds.ts';
import type { Plugin, Scoring } from '../scheduler/framework.ts';

/** A pod on its way through admission. */
export interface PodDraft {
  namespace: string;
  labels: Labels;
  spec: PodSpec;
}

/** The API server's refusal to create a pod. */
export interface Rejected {
  rejected: string;
  /** What to change, where that is more than the pod template. */
  remedy?: string;
  /** Whether the pod would be admitted once another is deleted. */
  forRoom?: boolean;
}

/** How a platform differs from plain Kubernetes. Every hook is optional. */
export interface Hooks {
  /** What the release does. The default is that of 1.34. */
  features?: Features;
  scoring?: Scoring;
  /** The platform's other schedulers, by `schedulerName`. */
  schedulers?: Record<string, Scoring>;
  /** The scheduler's plugins, where they are not the default ones. */
  plugins?: readonly Plugin[];
  nodeGroups?: readonly NodeGroup[];
  /** The kinds that make pods. The default is those of Kubernetes itself. */
  workloadKinds?: WorkloadKinds;
  /**
   * The platform's own admission plugins, in place of PodNodeSelector. It must be idempotent, as it also runs on a
   * running pod's spec to make its replacement, and must return the same object when it changes nothing.
   */
  admit?: (pod: PodDraft) => PodSpec | Rejected;
  /** The values of the PriorityClasses that the platform brings. */
  priorityClasses?: Record<string, number>;
  /** Whether its pods are admitted only under a ResourceQuota that is scoped to their PriorityClass. */
  needsPriorityQuota?: (namespace: string, priorityClassName: string) => boolean;
  /** Whether its pods are tied to one node by design, as guards and installers are. */
  isNodeBound?: (workload: Workload) => boolean;
  /** Whether it is running before the user's workloads arrive. Such workloads are placed first, once. */
  isPreinstalled?: (workload: Workload) => boolean;
  /** Whether it needs a majority of its replicas. */
  isQuorum?: (workload: Workload) => boolean;
  /** Why it looks as if it did, as a sentence. */
  recognisesQuorum?: (workload: Workload) => string | undefined;
  /** The nodes that hold the members of the cluster's etcd; empty if they lie elsewhere. */
  etcdNodes?: (cluster: Cluster) => Node[];
  /** Two nodes with fencing: the survivor powers its peer off, and carries on alone. */
  fenced?: boolean;
  /** The fenced node gets no out-of-service taint, so its pods leave as those of any lost node do. */
  fencingLeavesPods?: boolean;
  /** The platform never drains its nodes, as on a single node. */
  neverDrains?: boolean;
  nodeMonitorGraceSeconds?: number;
  defaultTolerationSeconds?: number;
}

export function fencingFreesPods({ fenced, fencingLeavesPods }: Hooks): boolean {
  return fenced === true && !fencingLeavesPods;
}
