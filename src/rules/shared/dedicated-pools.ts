import { memo } from '../../model/collections.ts';
import { aboutOf } from '../../model/document.ts';
import type { Node } from '../../model/node.ts';
import type { Taint, Toleration } from '../../model/objects.ts';
import { staysOnNode } from '../../model/pod.ts';
import type { Template, Workload } from '../../model/pod.ts';
import { formatTaint, matchesTaint } from '../../model/taints.ts';
import { placementsIn } from '../../placement/placement.ts';
import type { Placement } from '../../placement/placement.ts';
import { isLasting } from '../../placement/pool.ts';
import { selectsWorkload } from '../../model/selector.ts';
import { labelsOf } from '../../placement/target.ts';
import { controlPlaneNamespace, hostedClustersIn } from '../../platforms/hypershift/hosted-cluster.ts';
import { selectsHostedCluster } from '../../platforms/hypershift/reconcile.ts';
import type { NodeSet } from '../../scheduler/node-sets.ts';
import type { RuleContext, Violation } from './rule.ts';

/** Pods tolerate these in order to run anywhere, and not because they belong there. Arbiters have their own rule. */
const NOT_POOLS =
  /^node-role\.kubernetes\.io\/(master|control-?plane|etcd|arbiter)$|^CriticalAddonsOnly$|(^|\/)(arch|os)$|spot|preemptible|scalesetpriority|gke-managed-components$/i;

export function isPoolKey(key: string): boolean {
  return isLasting({ key, effect: 'NoSchedule' }) && !NOT_POOLS.test(key);
}

/** Whether the taint reserves its nodes for some pods. */
export function isPoolTaint(taint: Taint): boolean {
  return taint.effect !== 'PreferNoSchedule' && isPoolKey(taint.key);
}

export function toleratesByName(tolerations: readonly Toleration[] | undefined, taint: Taint): boolean {
  return tolerations?.some((toleration) => toleration.key && matchesTaint(toleration, taint)) ?? false;
}

/** The nodes that some pods can be scheduled on, split by whether a taint reserves them. */
export interface EligibleNodes {
  dedicated: Node[];
  open: Node[];
  /** The pool taints among them, each with its nodes. */
  pools: { taint: Taint; nodes: Node[] }[];
}

/** What `not-confined` and `not-exclusive` both need to know. */
export class DedicatedPools {
  /** A template of each workload whose pods the scheduler places and can move. */
  readonly movable: Template[];
  readonly #context: RuleContext;
  readonly #eligible = new Map<NodeSet, EligibleNodes>();
  readonly #hosted;

  constructor(context: RuleContext) {
    this.#context = context;
    this.#hosted = new Map(
      hostedClustersIn(context.documents).map((each) => [controlPlaneNamespace(each.object), each]),
    );
    this.movable = context.cluster.workloads.flatMap((workload) => {
      if (staysOnNode(workload)) return [];
      const newest = [...workload.pods].findLast((pod) => !pod.terminating && pod.nodeName === undefined);
      return newest?.template ?? [];
    });
  }

  eligibleNodesOf(template: Template): EligibleNodes {
    const { world, cluster } = this.#context;
    const set = world.scheduler.nodeSets.of(template);
    return memo(this.#eligible, set, () => {
      const [dedicated, open]: [Node[], Node[]] = [[], []];
      const pools = new Map<string, EligibleNodes['pools'][number]>();
      for (const index of set.candidates) {
        const node = cluster.nodes[index]!;
        const taints = node.taints.filter(isPoolTaint);
        (taints.length > 0 ? dedicated : open).push(node);
        for (const taint of taints) memo(pools, formatTaint(taint), () => ({ taint, nodes: [] })).nodes.push(node);
      }
      return { dedicated, open, pools: [...pools.values()] };
    });
  }

  placementsOf({ workload, namespace, labels }: Template): Placement[] {
    const hosted = this.#hosted.get(namespace)?.object;
    const all = [labels, ...(workload.spec ? labelsOf(workload.spec) : [])];
    return placementsIn(this.#context.documents)
      .map(({ object }) => object)
      .filter(({ spec }) => selectsWorkload(spec, namespace, ...all) || (hosted && selectsHostedCluster(spec, hosted)));
  }

  /** The object that the user edits. For a component generated from a HostedCluster, that is the HostedCluster. */
  editable(workload: Workload): Violation['about'] {
    const hosted = workload.document?.generated && this.#hosted.get(workload.ref.namespace);
    return hosted ? aboutOf(hosted) : workload;
  }
}
