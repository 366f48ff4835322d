import type { World } from '../control-plane/world.ts';
import { aboutOf } from '../model/document.ts';
import type { Node } from '../model/node.ts';
import { activePods } from '../model/pod.ts';
import type { Workload } from '../model/pod.ts';
import { selectsNode } from '../model/selector.ts';
import { barringTaints, isConditionTaint } from '../model/taints.ts';
import { standingOf } from '../platforms/topology/arbiter.ts';
import { ARBITER, isArbiter, MASTER } from '../platforms/topology/roles.ts';
import type { Rule, RuleContext, Violation } from './shared/rule.ts';

/** Operators that the owner installs and configures, though their namespaces look like the platform's. */
const ADD_ON = /^openshift-(operators|logging|storage|local-storage|cnv|nfd|adp|compliance|file-integrity|nmstate)$/;
const OPT_IN = `or opt in: tolerate ${ARBITER} by key, or give it a Placement with mode: Allow on arbiter nodes`;
const STAKES = 'An arbiter is sized for etcd alone, and other load there puts the quorum at risk.';

/** The master's taint alone does not do: every control-plane operator and many agents tolerate it. */
function isGuarded({ taints }: Node): boolean {
  return barringTaints([], taints).some((taint) => taint.key !== MASTER && !isConditionTaint(taint));
}

function mayBeScheduled({ cluster, controllers }: World, workload: Workload, node: Node): boolean {
  const written = workload.spec?.template.spec;
  const template = activePods(workload).at(-1)?.template;
  if (workload.controller.perNode && written) return controllers.isTarget(workload, node);
  const spec = template?.spec ?? (workload.ref.kind === 'CronJob' ? written : undefined);
  if (!spec || written?.nodeName !== undefined || workload.controller.perNode) return false;
  const fits = (template?.requests ?? []).every(
    ({ resource, amount }) => amount <= cluster.resources[resource]!.allocatable[node.index]!,
  );
  return fits && selectsNode(spec, node) && barringTaints(spec.tolerations, node.taints).length === 0;
}

function wayIn(world: World, workload: Workload, node: Node): Pick<Violation, 'message' | 'remedy'> | undefined {
  if (workload.spec?.template.spec?.nodeName === node.name) {
    return {
      message: `It names ${node.name} as its node, which skips the scheduler and the arbiter's taint.`,
      remedy: `Remove nodeName, ${OPT_IN}.`,
    };
  }
  if (mayBeScheduled(world, workload, node)) {
    const lands = workload.controller.perNode ? 'puts a pod' : 'can land';
    return {
      message: `It tolerates the arbiter's taint without naming it, and so ${lands} on ${node.name}.`,
      remedy: `List the taints that it needs by key, or require nodes without the label ${ARBITER}; ${OPT_IN}.`,
    };
  }
  if (!activePods(workload).some((pod) => pod.node === node)) return undefined;
  return {
    message: `Its pod is on ${node.name}, though a new one would not be placed there.`,
    remedy: `Delete that pod, ${OPT_IN}.`,
  };
}

function* intruders({ world, workloads, platform }: RuleContext, node: Node): Generator<Violation> {
  for (const workload of workloads) {
    const way = standingOf(workload) === 'uninvited' ? wayIn(world, workload, node) : undefined;
    if (!way) continue;
    const fixed = platform.owns(workload) && !ADD_ON.test(workload.ref.namespace);
    yield {
      about: workload,
      nodes: [node.name],
      message: `${way.message} ${STAKES}`,
      ...(fixed ? { severity: 'note', remedy: 'None: the platform manages this workload.' } : { remedy: way.remedy }),
    };
  }
}

export const onArbiter: Rule = {
  name: 'on-arbiter',
  severity: 'error',
  summary: 'A pod that is neither essential nor opted in can land on an arbiter',
  needs: 'nodes',
  *check(context) {
    for (const node of context.cluster.nodes.filter(isArbiter)) {
      if (isGuarded(node)) {
        yield* intruders(context, node);
        continue;
      }
      yield {
        about: aboutOf(node.document),
        nodes: [node.name],
        message: `The arbiter has lost its taint, so ordinary pods can land on it. ${STAKES}`,
        remedy: `Taint it ${ARBITER}:NoSchedule again, then drain it to clear the pods that have landed.`,
      };
    }
  },
};
