import { whyUnschedulable } from '../control-plane/unschedulable-reason.ts';
import type { World } from '../control-plane/world.ts';
import { groupBy } from '../model/collections.ts';
import type { Node } from '../model/node.ts';
import { activePods } from '../model/pod.ts';
import type { Workload } from '../model/pod.ts';
import { selectsNode } from '../model/selector.ts';
import { barringTaints, formatTaint, isConditionTaint } from '../model/taints.ts';
import { count, listOf } from '../model/words.ts';
import { adviceFor } from './shared/advice.ts';
import type { Rule, Violation } from './shared/rule.ts';

/** The lasting taints that stop the controller from making a pod on a node that it selects. */
function barrier(world: World, workload: Workload, node: Node): string | undefined {
  const spec = world.controllers.daemonSpec(workload);
  const taints = barringTaints(spec.tolerations, node.taints).filter((taint) => !isConditionTaint(taint));
  return taints.length > 0 && selectsNode(spec, node) ? listOf(taints.map(formatTaint)) : undefined;
}

function isStoragePlugin(world: World, workload: Workload): boolean {
  const { volumes = [] } = world.controllers.daemonSpec(workload);
  return volumes.some(({ hostPath }) => /\/plugins_registry\/?$/.test(hostPath?.path ?? ''));
}

/** The pods on a node that mount a CSI volume whose driver this plugin's socket folder names. */
function needersOn(world: World, workload: Workload, node: Node): number {
  const { storage } = world.cluster;
  const paths = (world.controllers.daemonSpec(workload).volumes ?? []).map(({ hostPath }) => hostPath?.path ?? '');
  const serves = (driver: string | undefined): boolean =>
    driver !== undefined && paths.some((path) => path.includes(`/${driver}`));
  return node.pods.filter((pod) =>
    pod.template.claims.some((use) => {
      const claim = storage.claimOf(pod, use);
      return claim && serves(storage.driverOf(claim));
    }),
  ).length;
}

function* gapsOf(world: World, workload: Workload): Generator<Violation> {
  const pods = groupBy(activePods(workload), (pod) => pod.pinnedTo);
  const plugin = isStoragePlugin(world, workload);
  let explained: Pick<Violation, 'message' | 'remedy'> | undefined;
  for (const node of world.cluster.nodes) {
    const [pod] = pods.get(node.name) ?? [];
    const shared = { about: workload, nodes: [node.name] };
    if (pod && !pod.node) {
      if (!explained) {
        const unplaced = whyUnschedulable(world, pod);
        const remedy = adviceFor(unplaced, workload);
        explained = {
          message: `Its pod for ${node.name} cannot be placed, and has no other node: ${unplaced.reason}.`,
          remedy,
        };
      }
      yield { ...shared, ...explained };
      continue;
    }
    const taints = (pod || plugin) && workload.spec && barrier(world, workload, node);
    const needers = taints && plugin ? needersOn(world, workload, node) : 0;
    if (!taints || (!pod && needers === 0)) continue;
    const state = pod ? `Its pod on ${node.name} runs, but would not come back` : `It has no pod on ${node.name}`;
    const need = needers > 0 ? `, and ${count(needers, 'pod')} there cannot mount volumes without it` : '';
    yield { ...shared, message: `${state}: it does not tolerate ${taints}${need}.`, remedy: 'Tolerate that taint.' };
  }
}

export const daemonsetGap: Rule = {
  name: 'daemonset-gap',
  severity: 'warning',
  summary: 'A DaemonSet pod is missing from a node that it targets, or would not come back there',
  needs: 'nodes',
  *check({ world, workloads }) {
    for (const workload of workloads) if (workload.controller.perNode) yield* gapsOf(world, workload);
  },
};
