import type { Cluster } from '../../model/cluster.ts';
import { compareText, unique } from '../../model/collections.ts';
import { refKey } from '../../model/document.ts';
import type { ObjectRef } from '../../model/document.ts';
import type { Node } from '../../model/node.ts';
import { someTemplate } from '../../model/pod.ts';
import type { Workload } from '../../model/pod.ts';
import { isEssential } from '../openshift/workloads.ts';
import { ARBITER, isArbiter, isMaster } from './roles.ts';

export type ArbiterStanding = 'essential' | 'opted-in' | 'uninvited';

/** What an arbiter runs, compared with a full control-plane node. Static pods are named without the node's suffix. */
export interface ArbiterPlan {
  nodes: string[];
  runs: { object: ObjectRef; standing: ArbiterStanding }[];
  /** On a master, and not on the arbiter. */
  leavesOut: ObjectRef[];
}

/** A workload opts in with a toleration that names the arbiter's taint, such as the one that a Placement adds. */
export function standingOf(workload: Workload): ArbiterStanding {
  if (isEssential(workload)) return 'essential';
  const specs = [workload.spec?.template.spec, someTemplate(workload)?.spec];
  return specs.some((spec) => spec?.tolerations?.some(({ key }) => key === ARBITER)) ? 'opted-in' : 'uninvited';
}

function workloadsOn(nodes: readonly Node[]): Map<string, { object: ObjectRef; workload: Workload }> {
  const entries = nodes.flatMap((node) =>
    unique(node.pods.map(({ template }) => template.workload)).map((workload) => {
      const { ref } = workload;
      const perNode = ref.kind === 'Pod' && ref.name.endsWith(`-${node.name}`);
      const object = perNode ? { ...ref, name: ref.name.slice(0, -node.name.length - 1) } : ref;
      return [refKey(object), { object, workload }] as const;
    }),
  );
  const order = ([, { object }]: (typeof entries)[number]): string => `${object.namespace} ${object.name}`;
  return new Map(entries.sort((a, b) => compareText(order(a), order(b))));
}

export function arbiterPlan({ nodes }: Cluster): ArbiterPlan | undefined {
  const arbiters = nodes.filter(isArbiter);
  if (arbiters.length === 0) return undefined;
  const onArbiters = workloadsOn(arbiters);
  return {
    nodes: arbiters.map(({ name }) => name),
    runs: [...onArbiters.values()].map(({ object, workload }) => ({ object, standing: standingOf(workload) })),
    leavesOut: [...workloadsOn(nodes.filter(isMaster))].flatMap(([key, { object }]) =>
      onArbiters.has(key) ? [] : object,
    ),
  };
}
