// Puts into words how a minimum of Ready pods is missed, for Requirements and for the quorum annotation.
import { neededBy, type ReadyMinimum, wantedPods } from '../../control-plane/requirements.ts';
import { sum } from '../../model/collections.ts';
import { refKey } from '../../model/document.ts';
import type { ScenarioKind } from '../../model/requirement.ts';
import { count, duration, listOf } from '../../model/words.ts';
import { type Dip, readyIn } from '../../verify/min-ready.ts';
import type { SingleScenario } from '../../verify/single-scenario.ts';
import type { Violation } from './rule.ts';

/** It is about each member. */
export type Missed = Omit<Violation, 'about'> & Required<Pick<Violation, 'breach'>>;

function spareOf(minimum: ReadyMinimum): number {
  return sum(minimum.members, wantedPods) - neededBy(minimum);
}

const spreadOver = (unit: string, key: string) => (minimum: ReadyMinimum) =>
  spareOf(minimum) > 0
    ? `Keep at most ${count(spareOf(minimum), 'pod')} in each ${unit}, with topologySpreadConstraints (DoNotSchedule) on ${key}, or raise spec.replicas.`
    : `Raise spec.replicas, as it has no pod to spare, and spread them with topologySpreadConstraints (DoNotSchedule) on ${key}.`;

function budgetRemedy(minimum: ReadyMinimum): string {
  const budget = `a PodDisruptionBudget with minAvailable: ${neededBy(minimum)}`;
  return spareOf(minimum) > 0 ? `Give its pods ${budget}.` : `Raise spec.replicas, and then give its pods ${budget}.`;
}

function rolloutRemedy(minimum: ReadyMinimum): string {
  const spare = spareOf(minimum);
  if (minimum.members.some(({ controller }) => controller.stableIdentity))
    return 'Raise spec.replicas, as a rollout stops a pod before it starts the replacement.';
  return `Use the RollingUpdate strategy, with maxUnavailable: ${spare}${spare > 0 ? ' or less' : ' and a maxSurge of at least 1'}.`;
}

const REMEDIES: Record<ScenarioKind, (minimum: ReadyMinimum) => string> = {
  NodeLoss: spreadOver('node', 'kubernetes.io/hostname'),
  ZoneLoss: spreadOver('zone', 'topology.kubernetes.io/zone'),
  Drain: budgetRemedy,
  Rollout: rolloutRemedy,
  Upgrade: budgetRemedy,
};

const CAUSES: Record<ScenarioKind, (label: string) => string> = {
  NodeLoss: (label) => label.replace('lose', 'Losing'),
  ZoneLoss: (label) => label.replace('lose', 'Losing'),
  Drain: (label) => label.replace('drain', 'Draining'),
  Rollout: (label) => `A ${label}`,
  Upgrade: () => 'The upgrade',
};

function demandOf(minimum: ReadyMinimum, who: string): string {
  const { minReady, members } = minimum;
  const written = typeof minReady === 'number' ? '' : ` (${minReady === 'Majority' ? 'a majority' : minReady})`;
  const among = members.length > 1 ? ` among ${listOf(members.map(({ ref }) => refKey(ref)))}` : '';
  return `${who} needs ${neededBy(minimum)}${written}${among}`;
}

/** `who` asks for the minimum, such as `Requirement checkout`. */
export function missedAtRest(minimum: ReadyMinimum, who: string): Missed {
  const [lowest, needed] = [readyIn(minimum), neededBy(minimum)];
  const isScaledBelow = spareOf(minimum) < 0;
  return {
    certainty: 'always',
    anyPlacement: isScaledBelow,
    message: `It has only ${count(lowest, 'Ready pod')} with nothing failing, and ${demandOf(minimum, who)}.`,
    remedy: isScaledBelow ? `Raise spec.replicas above ${needed}.` : 'Get its other pods scheduled and Ready.',
    restsOn: isScaledBelow ? [] : ['scheduling', 'nodes'],
    breach: { lowest, needed },
  };
}

export function missedIn(
  minimum: ReadyMinimum,
  who: string,
  { kind, label, nodes }: Pick<SingleScenario, 'kind' | 'label' | 'nodes'>,
  { lowest, seconds, certainty, events }: Dip,
): Missed {
  const lasts = seconds === undefined ? '' : seconds === null ? ' for good' : ` for about ${duration(seconds)}`;
  const allowed = seconds === undefined ? '' : ` again within ${duration(minimum.maxDowntimeSeconds!)}`;
  const holds = ({ pods }: (typeof nodes)[number]): boolean =>
    pods.some(({ template }) => minimum.members.includes(template.workload));
  const preempted = events.some(({ action }) => action === 'preempt');
  return {
    certainty,
    events,
    anyPlacement: kind === 'Rollout' && !preempted,
    nodes: kind === 'Upgrade' ? [] : nodes.filter(holds).map(({ name }) => name),
    message: `${CAUSES[kind](label)} leaves ${lowest} of its ${count(readyIn(minimum), 'pod')} Ready${lasts}, and ${demandOf(minimum, who)}${allowed}.`,
    remedy: preempted
      ? 'Add capacity, or set its priorityClassName as high as that of the pods which preempt it.'
      : REMEDIES[kind](minimum),
    restsOn:
      kind === 'Rollout' ? [] : kind === 'Drain' || kind === 'Upgrade' ? ['placement', 'eviction'] : ['placement'],
    breach: {
      through: kind,
      scenario: label,
      lowest,
      needed: neededBy(minimum),
      ...(seconds !== undefined && { downSeconds: seconds }),
    },
  };
}
