import type { World } from '../control-plane/world.ts';
import { aboutOf } from '../model/document.ts';
import type { Node } from '../model/node.ts';
import type { PodSpec } from '../model/objects.ts';
import { activePods } from '../model/pod.ts';
import type { Template, Workload } from '../model/pod.ts';
import { selectsNode } from '../model/selector.ts';
import { barringTaints, isConditionTaint } from '../model/taints.ts';
import { standingOf } from '../platforms/topology/arbiter.ts';
import { ARBITER, isArbiter, MASTER } from '../platforms/topology/roles.ts';
import type { Rule, RuleContext, Violation } from './shared/rule.ts';

/** Operators that the owner installs and configures, though their namespaces look like the platform's. */
const ADD_ON = /^openshift-(operators|logging|storage|local-storage|cnv|nfd|adp|compliance|file-integrity|nmstate)$/;
const OPT_IN = `or opt in: tolerate ${ARBITER} by key, or give it a Placement with mode: Allow on arbiter nodes`;
const RISK = 'An arbiter is sized for etcd alone, and other load there puts the quorum at risk.';

/** The master's taint alone is not enough: every control-plane operator and many agents tolerate it. */
function isTainted({ taints }: Node): boolean {
  return barringTaints([], taints).some((taint) => taint.key !== MASTER && !isConditionTaint(taint));
}

function fitsWhenEmpty({ cluster }: World, template: Template, node: Node): boolean {
  return template.requests.every(
    ({ resource, amount }) => amount <= cluster.resources[resource]!.allocatable[node.index]!,
  );
}

function matchesNode(spec: PodSpec, node: Node): boolean {
  return selectsNode(spec, node) && barringTaints(spec.tolerations, node.taints).length === 0;
}

function mayBeScheduled(world: World, workload: Workload, node: Node): boolean {
  const written = workload.spec?.template.spec;
  if (workload.controller.perNode) return written ? world.controllers.isTarget(workload, node) : false;
  if (written?.nodeName !== undefined) return false;
  const template = activePods(workload).at(-1)?.template;
  if (template) return fitsWhenEmpty(world, template, node) && matchesNode(template.spec, node);
  return workload.ref.kind === 'CronJob' && written ? matchesNode(written, node) : false;
}

function whyOnArbiter(world: World, workload: Workload, node: Node): Pick<Violation, 'message' | 'remedy'> | undefined {
  if (workload.spec?.template.spec?.nodeName === node.name) {
    return {
      message: `It sets nodeName: ${node.name}, which bypasses the scheduler and the arbiter's taint.`,
      remedy: `Remove nodeName, ${OPT_IN}.`,
    };
  }
  if (mayBeScheduled(world, workload, node)) {
    const effect = workload.controller.perNode ? 'runs a pod' : 'can be scheduled';
    return {
      message: `It tolerates the arbiter's taint without naming it, and so ${effect} on ${node.name}.`,
      remedy: `Give each of its tolerations a key, or require nodes without the label ${ARBITER}; ${OPT_IN}.`,
    };
  }
  if (!activePods(workload).some((pod) => pod.node === node)) return undefined;
  return {
    message: `Its pod is on ${node.name}, though a new one would not be scheduled there.`,
    remedy: `Delete that pod, ${OPT_IN}.`,
  };
}

function* unwantedWorkloads({ world, workloads, platform }: RuleContext, node: Node): Generator<Violation> {
  for (const workload of workloads) {
    const cause = standingOf(workload) === 'uninvited' ? whyOnArbiter(world, workload, node) : undefined;
    if (!cause) continue;
    const fixed = platform.owns(workload) && !ADD_ON.test(workload.ref.namespace);
    yield {
      about: workload,
      nodes: [node.name],
      certainty: 'always',
      message: `${cause.message} ${RISK}`,
      ...(fixed
        ? { severity: 'note', remedy: 'No change is needed from you: the platform manages this workload.' }
        : { remedy: cause.remedy }),
    };
  }
}

export const onArbiter: Rule = {
  name: 'on-arbiter',
  severity: 'error',
  summary: 'A pod that is neither essential nor opted in can be scheduled on an arbiter',
  needs: 'nodes',
  *check(context) {
    for (const node of context.cluster.nodes.filter(isArbiter)) {
      if (isTainted(node)) {
        yield* unwantedWorkloads(context, node);
        continue;
      }
      yield {
        about: aboutOf(node.document),
        nodes: [node.name],
        certainty: 'always',
        message: `The arbiter has lost its taint, so ordinary pods can be scheduled on it. ${RISK}`,
        remedy: `Taint it ${ARBITER}:NoSchedule again, then drain it to move the pods that already run there.`,
      };
    }
  },
};
