import { unique } from '../model/collections.ts';
import { type Preempted, preemptionsBetween } from '../model/history.ts';
import { type Pod, podName } from '../model/pod.ts';
import { count, listOf } from '../model/words.ts';
import { type Cascade, cascadesOf, evictsOnlyPlaceholders } from '../scenario/cascades.ts';
import { rollingStrategy } from '../scenario/rollout/rollout.ts';
import { rolloutMayPreempt } from '../verify/bounds/rollout.ts';
import { usesDefaultScheduler } from './shared/advice.ts';
import type { Described, Rule } from './shared/rule.ts';
import type { Workload } from '../model/pod.ts';

const MOST_NAMED = 10;

function victimsOf(preemptions: readonly Preempted[]): Pod[] {
  return unique(preemptions.flatMap(({ victims }) => victims));
}

function named(pods: readonly Pod[]): string {
  return listOf(unique(pods.map(podName)), MOST_NAMED);
}

/** A pod keeps the priority that it was admitted with, so a new default class makes a workload outrank itself. */
function outrankedByOwnReplacement(preemptions: readonly Preempted[]): Pod | undefined {
  return preemptions
    .flatMap(({ victims, replacements }) =>
      victims.filter(({ template: old }) =>
        replacements.some(({ template }) => template.workload === old.workload && template.priority > old.priority),
      ),
    )
    .at(0);
}

function remedyFor({ workload, own, following }: Cascade): string {
  const all = [...own, ...following];
  if (evictsOnlyPlaceholders(all)) return 'No change is needed if those pods are there to hold spare capacity.';
  const stale = outrankedByOwnReplacement(all)?.template;
  if (stale) {
    const { kind, namespace, name } = stale.workload.ref;
    return `The running pods of ${kind} ${namespace}/${name} have priority ${stale.priority}, which is less than its new pods get. Add capacity, then set its priorityClassName and roll it out, so that all its pods have one priority.`;
  }
  if (workload.controller.perNode)
    return 'No change is needed if it must run on every node and those pods can move. Otherwise lower its resources.requests, or free capacity on those nodes first.';
  return 'Add capacity, or lower its resources.requests. If it should wait instead, set its priorityClassName to a class with preemptionPolicy: Never.';
}

/** `when` starts the sentence, as in "When it is placed". */
export function preemptionViolation(cascade: Cascade, when: string): Described {
  const { workload, own, following } = cascade;
  const [first, later] = [victimsOf(own), victimsOf(following)];
  const { priority } = own[0]!.pod.template;
  const more = later.length > 0 ? ` Their replacements preempt ${later.length} more in turn: ${named(later)}.` : '';
  return {
    about: workload,
    severity: evictsOnlyPlaceholders([...own, ...following]) ? 'note' : 'warning',
    nodes: unique([...own, ...following].map(({ node }) => node.name)),
    victims: unique([...first, ...later].map(podName)),
    message: `${when}, it preempts ${count(first.length, 'running pod')} with a priority below its own of ${priority}: ${named(first)}.${more}`,
    remedy: remedyFor(cascade),
    // The scheduler preempts before an autoscaler adds a node.
    restsOn: ['scheduling', 'placement'],
  };
}

/** A node agent has no other way onto a full node, and does no lasting harm if each victim runs again elsewhere. */
function onlyMovesPods({ workload, own, following }: Cascade): boolean {
  const isMadeGood = ({ victims, replacements }: Preempted): boolean =>
    replacements.length === victims.length && replacements.every(({ ready }) => ready);
  return workload.controller.perNode && following.length === 0 && own.every(isMadeGood);
}

function surgeAdvice({ severity }: Described, { controller }: Workload): string {
  return severity === 'note' || controller.stableIdentity
    ? ''
    : ' If a surge pod does it, set maxSurge: 0 and maxUnavailable: 1 in its rollingUpdate strategy.';
}

export const preempts: Rule = {
  name: 'preempts',
  severity: 'warning',
  summary: 'A workload evicts running pods when it is placed, drained or rolled out',
  needs: 'pods',
  *check({ world, cluster, workloads, scenarios }) {
    const asked = new Set(workloads.filter(usesDefaultScheduler));
    // All that led to this state counts, as node agents are placed before the other pods.
    for (const cascade of cascadesOf(preemptionsBetween(undefined, cluster.lastChange))) {
      if (!asked.has(cascade.workload)) continue;
      const violation = preemptionViolation(cascade, 'When it is placed');
      yield { ...violation, ...(onlyMovesPods(cascade) && { severity: 'note' }), certainty: 'always' };
    }
    for (const { node, certainty, events, ...cascade } of scenarios.drainCascades()) {
      if (asked.has(cascade.workload))
        yield { ...preemptionViolation(cascade, `When ${node.name} is drained`), certainty, events };
    }
    for (const workload of asked) {
      // A workload with a Pending pod has preempted all that it can.
      const rolls = rollingStrategy(workload) && [...workload.pods].every(({ node }) => node);
      const cascade = rolls && rolloutMayPreempt(world, workload) && scenarios.rolloutCascade(workload);
      if (!cascade) continue;
      const { certainty, events } = cascade;
      const violation = preemptionViolation(cascade, 'In its next rollout');

      yield { ...violation, remedy: violation.remedy + surgeAdvice(violation, workload), certainty, events };
    }
  },
};
