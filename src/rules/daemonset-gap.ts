import { whyUnschedulable } from '../control-plane/unschedulable-reason.ts';
import type { World } from '../control-plane/world.ts';
import { groupBy, sum } from '../model/collections.ts';
import { refKey } from '../model/document.ts';
import type { Node } from '../model/node.ts';
import { activePods, type Pod, type Workload } from '../model/pod.ts';
import { selectsNode } from '../model/selector.ts';
import { barringTaints, formatTaint, isConditionTaint } from '../model/taints.ts';
import { count, listOf } from '../model/words.ts';
import { type Confinement, describeConfinement } from '../placement/daemon-sets.ts';
import { adviceFor } from './shared/advice.ts';
import { pendingPremises } from './shared/premises.ts';
import type { Rule, Violation } from './shared/rule.ts';

/** The permanent taints that stop the controller from creating a pod on a node that it selects. */
function untoleratedTaints(world: World, workload: Workload, node: Node): string | undefined {
  const spec = world.controllers.daemonSpec(workload);
  const taints = barringTaints(spec.tolerations, node.taints).filter((taint) => !isConditionTaint(taint));
  return taints.length > 0 && selectsNode(spec, node) ? listOf(taints.map(formatTaint)) : undefined;
}

function isStoragePlugin(world: World, workload: Workload): boolean {
  const { volumes = [] } = world.controllers.daemonSpec(workload);
  return volumes.some(({ hostPath }) => /\/plugins_registry\/?$/.test(hostPath?.path ?? ''));
}

/** The pods on a node that mount a CSI volume whose driver this plugin's socket folder names. */
function dependentPodsOn(world: World, workload: Workload, node: Node): number {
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

type Explanation = Pick<Violation, 'message' | 'remedy' | 'restsOn'>;

function explainPending(world: World, pod: Pod, node: Node): Explanation {
  const unplaced = whyUnschedulable(world, pod);
  return {
    message: `Its pod for ${node.name} cannot be scheduled, and can run on no other node: ${unplaced.reason}.`,
    remedy: adviceFor(unplaced, pod.template.workload),
    restsOn: pendingPremises(unplaced),
  };
}

/** A taint matters where the pod already runs, or where other pods need this CSI plugin. */
function explainTaints(world: World, workload: Workload, node: Node, hasPod: boolean): Explanation | undefined {
  const taints = workload.spec && untoleratedTaints(world, workload, node);
  if (!taints) return undefined;
  const dependents = isStoragePlugin(world, workload) ? dependentPodsOn(world, workload, node) : 0;
  if (!hasPod && dependents === 0) return undefined;
  const state = hasPod ? `Its pod on ${node.name} runs, but would not be recreated` : `It has no pod on ${node.name}`;
  const need = dependents > 0 ? `, and ${count(dependents, 'pod')} there cannot mount volumes without it` : '';
  return {
    message: `${state}: it does not tolerate ${taints}${need}.`,
    remedy: "Add that taint to the DaemonSet's tolerations.",
  };
}

function* gapsOf(world: World, workload: Workload): Generator<Violation> {
  const pods = groupBy(activePods(workload), (pod) => pod.pinnedTo);
  const isPlugin = isStoragePlugin(world, workload);
  let pending: Explanation | undefined;
  for (const node of world.cluster.nodes) {
    const [pod] = pods.get(node.name) ?? [];
    const shared = { about: workload, certainty: 'always' as const, nodes: [node.name] };
    if (pod && !pod.node) {
      pending ??= explainPending(world, pod, node);
      yield { ...shared, ...pending };
    } else if (pod || isPlugin) {
      const tainted = explainTaints(world, workload, node, pod !== undefined);
      if (tainted) yield { ...shared, ...tainted };
    }
  }
}

/** The Placement asks for it, so it is a note unless the change is yet to be made, or other pods need this CSI plugin. */
function confinedBy(world: World, workload: Workload, confinement: Confinement): Violation {
  const { placement, nodes } = confinement;
  const lost = new Set(nodes);
  const needy = isStoragePlugin(world, workload) ? world.cluster.nodes.filter(({ name }) => lost.has(name)) : [];
  const dependents = sum(needy, (node) => dependentPodsOn(world, workload, node));
  const need = dependents > 0 ? `, and ${count(dependents, 'pod')} there cannot mount volumes without it` : '';
  return {
    about: workload,
    certainty: 'always',
    severity: dependents > 0 || workload.previous ? 'warning' : 'note',
    nodes,
    message: `Placement ${placement} ${describeConfinement(confinement)}${need}.`,
    remedy: `If those nodes need it, change spec.workloads.selector in Placement ${placement} so that it does not select this DaemonSet.`,
  };
}

export const daemonsetGap: Rule = {
  name: 'daemonset-gap',
  severity: 'warning',
  summary: 'A DaemonSet pod is missing from a node that it targets, or would not be recreated there',
  needs: 'nodes',
  *check({ world, workloads, confined }) {
    for (const workload of workloads.filter(({ controller }) => controller.perNode)) {
      yield* gapsOf(world, workload);
      const own = confined.filter(({ daemonSet }) => refKey(daemonSet) === refKey(workload.ref));
      yield* own.map((confinement) => confinedBy(world, workload, confinement));
    }
  },
};
