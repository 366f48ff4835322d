import { graceSeconds, staysSeconds } from '../control-plane/controllers/node-lifecycle.ts';
import { etcdQuorum } from '../control-plane/etcd-quorum.ts';
import type { World } from '../control-plane/world.ts';
import { unique } from '../model/collections.ts';
import { NodeState } from '../model/node.ts';
import type { Node } from '../model/node.ts';
import { staysOnNode } from '../model/pod.ts';
import type { Pod } from '../model/pod.ts';
import { duration } from '../model/words.ts';
import { whyNotReplaced } from '../scenario/loss.ts';
import type { Rule } from './shared/rule.ts';
import { zonesOf } from './shared/scenarios.ts';
import { degradedViolations } from './shared/survivor-load.ts';

/** Whether selectors, taints or a volume keep the pod's replacement off every surviving node. */
function hasNowhereElse(
  { cluster, scheduler, controllers }: World,
  pod: Pod,
  isLost: (node: Node) => boolean,
): boolean {
  const successor = controllers.admittedSuccessor(pod);
  if (!successor || successor.nodeName !== undefined) return true;
  const volumesReach = scheduler.volumesReach(successor);
  return !scheduler.candidates(successor).some((index) => {
    const node = cluster.nodes[index]!;
    return !isLost(node) && !cluster.is(node, NodeState.Unschedulable) && volumesReach(index);
  });
}

export function howLong(world: World, pod: Pod, isLost: (node: Node) => boolean): string {
  if (!etcdQuorum(world, isLost).holds) return 'until etcd has a quorum again';
  const reason = whyNotReplaced(world, pod);
  if (reason) return `indefinitely, as ${reason}`;
  if (hasNowhereElse(world, pod, isLost)) return 'indefinitely, as no other node can take it';
  return `for at least ${duration(graceSeconds(world) + (world.hooks.fenced ? 0 : staysSeconds(pod)))}`;
}

export const outage: Rule = {
  name: 'outage',
  severity: 'warning',
  summary: 'Losing one node or zone takes every replica',
  needs: 'pods',
  *check(context) {
    const { world, cluster, workloads } = context;
    yield* degradedViolations(context);
    const zoned = world.derived(zonesOf).length > 0;
    for (const workload of workloads) {
      const pods =
        staysOnNode(workload) || workload.controller.runsToCompletion
          ? []
          : [...workload.pods].filter((pod) => pod.ready);
      const nodes = unique(pods.map((pod) => pod.node!));
      const [first] = nodes;
      if (!first) continue;
      const oneNode = nodes.length === 1;
      if (!oneNode && !(zoned && first.zone !== undefined && nodes.every(({ zone }) => zone === first.zone))) continue;
      const isLost = (node: Node): boolean => (oneNode ? node === first : node.zone === first.zone);
      const place = oneNode ? first.name : `zone ${first.zone}`;
      const lasts = howLong(world, pods[0]!, isLost);
      const shared = { about: workload, nodes: nodes.map(({ name }) => name) };
      if (workload.replicas <= 1) {
        const message = `Its only replica${workload.spec ? '' : ' in the input'} is on ${place}. Losing that stops it ${lasts}.`;
        const limit = staysSeconds(pods[0]!) === Infinity ? ' Give its NoExecute toleration a tolerationSeconds.' : '';
        yield {
          ...shared,
          severity: 'note',
          message,
          remedy: `Run 2 replicas apart, if that gap matters.${limit}`,
          anyPlacement: true,
        };
        continue;
      }
      const key = oneNode ? 'kubernetes.io/hostname' : 'topology.kubernetes.io/zone';
      const running = pods.some((pod) => pod.source) ? ', then evict one replica: nothing moves running pods' : '';
      yield {
        ...shared,
        severity: cluster.nodes.length === 1 ? 'note' : 'warning',
        message: `Every ready replica is ${oneNode ? 'on' : 'in'} ${place}. Losing that stops it ${lasts}.`,
        remedy: `Keep replicas apart with a required spread or anti-affinity on ${key}${running}.`,
      };
    }
  },
};
