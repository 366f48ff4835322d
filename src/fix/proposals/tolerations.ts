import type { Node } from '../../model/node.ts';
import { ROLE_PREFIX } from '../../model/objects.ts';
import type { Taint, Toleration } from '../../model/objects.ts';
import { requiredNodeTerms, selectsNode } from '../../model/selector.ts';
import {
  barringTaints,
  CORDON_TAINT,
  formatTaint,
  isConditionTaint,
  matchesTaint,
  NOT_READY,
  tolerates,
  tolerationFor,
  UNHEALTHY,
  UNREACHABLE,
  UNSCHEDULABLE,
} from '../../model/taints.ts';
import { listOf } from '../../model/words.ts';
import { isArbiter } from '../../platforms/topology/roles.ts';
import { orNone } from '../edits.ts';
import { Cost, editPod } from '../proposal.ts';
import type { Move, Subject, Wording } from '../proposal.ts';

/** What Kubernetes gives a pod that says nothing. */
const EVICTION_SECONDS = 300;
const CONTROL_PLANE_ROLES = ['control-plane', 'master'].map((role) => ROLE_PREFIX + role);

function withTolerations(subject: Subject, tolerations: Toleration[], wording: Wording): Move | undefined {
  return editPod(subject, { tolerations: orNone(tolerations) }, wording);
}

/** The taints that people put on these nodes, and that these tolerations do not cover. */
function lastingTaints(nodes: readonly Node[], tolerations: Toleration[] | undefined): Taint[] {
  const taints = nodes.flatMap((node) => barringTaints(tolerations, node.taints));
  return [
    ...new Map(taints.filter((each) => !isConditionTaint(each)).map((each) => [formatTaint(each), each])).values(),
  ];
}

function selectedNodes({ scene, pod }: Subject): Node[] {
  const nodes = scene.nodes.filter((node) => selectsNode(pod, node));
  return nodes.every(isArbiter) ? nodes : nodes.filter((node) => !isArbiter(node));
}

/** Without nodes to go by, a pod that selects a role is taken to need that role's usual taint. */
function roleTaints({ pod }: Subject): Taint[] {
  const required = (requiredNodeTerms(pod) ?? []).flatMap(({ matchExpressions = [] }) => matchExpressions);
  const keys = [
    ...Object.keys(pod.nodeSelector ?? {}),
    ...required.filter(({ operator }) => operator === 'In' || operator === 'Exists').map(({ key }) => key),
  ].filter((key) => key.startsWith(ROLE_PREFIX) && key !== `${ROLE_PREFIX}worker`);
  const roles = new Set(keys.flatMap((key) => (CONTROL_PLANE_ROLES.includes(key) ? CONTROL_PLANE_ROLES : key)));
  return [...roles].map((key) => ({ key, effect: 'NoSchedule' }));
}

/** Replaces each toleration without a key by the taints that it covers today, or else by nothing. */
export function nameTaints(subject: Subject): (Move | undefined)[] {
  const { tolerations = [] } = subject.pod;
  const keyed = tolerations.filter(({ key }) => key);
  if (keyed.length === tolerations.length) return [];
  const met = subject.scene.nodes.length > 0 ? lastingTaints(selectedNodes(subject), keyed) : roleTaints(subject);
  const needed = met.filter((taint) => tolerates(tolerations, taint) && !tolerates(keyed, taint));
  const named = withTolerations(subject, [...keyed, ...needed.map(tolerationFor)], {
    summary: `Replace the toleration without a key by one for ${listOf(needed.map(formatTaint))}`,
    cost: Cost.Correction,
    tradeOff: 'Any other taint now keeps its pods off a node.',
  });
  const removed = withTolerations(subject, keyed, {
    summary: 'Remove the toleration without a key',
    cost: Cost.Adjustment,
    tradeOff: 'Taints that it does not name now keep its pods off a node.',
  });
  return needed.length > 0 ? [named, removed] : [removed];
}

function removeTolerations(
  subject: Subject,
  goes: (each: Toleration) => boolean,
  cost: number,
  tradeOff?: string,
): Move[] {
  const { tolerations = [] } = subject.pod;
  const gone = tolerations.filter((each) => each.key && goes(each));
  const summary = `Remove the toleration of ${listOf([...new Set(gone.map(({ key }) => key!))], 6)}`;
  const kept = tolerations.filter((each) => !gone.includes(each));
  const move = withTolerations(subject, kept, { summary, cost, tradeOff });
  return move ? [move] : [];
}

export function respectCordon(subject: Subject): Move[] {
  return removeTolerations(
    subject,
    (each) => each.key === UNSCHEDULABLE && matchesTaint(each, CORDON_TAINT),
    Cost.Correction,
  );
}

export function respectConditions(subject: Subject): Move[] {
  return removeTolerations(
    subject,
    ({ key, effect }) => UNHEALTHY.includes(key!) && (!effect || effect === 'NoSchedule'),
    Cost.Adjustment,
    'It no longer starts on a node in that state. Do not take this if it is what brings such a node up.',
  );
}

/** Stops tolerating the taints of the nodes that the finding names. */
export function leaveNodes(subject: Subject): Move[] {
  const names = new Set(subject.finding.nodes);
  const taints = lastingTaints(
    subject.scene.nodes.filter(({ name }) => names.has(name)),
    undefined,
  );
  const covers = (each: Toleration): boolean => taints.some((taint) => matchesTaint(each, taint));
  return removeTolerations(subject, covers, Cost.Expense, 'It can no longer run on nodes with that taint.');
}

export function limitStay(subject: Subject): (Move | undefined)[] {
  const tolerations = (subject.pod.tolerations ?? []).map((each): Toleration => {
    const evicts = (each.key === NOT_READY || each.key === UNREACHABLE) && (each.effect || 'NoExecute') === 'NoExecute';
    return evicts
      ? { ...each, effect: 'NoExecute', tolerationSeconds: each.tolerationSeconds ?? EVICTION_SECONDS }
      : each;
  });
  return [
    withTolerations(subject, tolerations, {
      summary: `Leave a node that does not answer after ${EVICTION_SECONDS} s`,
      cost: Cost.Correction,
      tradeOff: 'A pod on a node that is only cut off is replaced too.',
    }),
  ];
}

function tolerate(subject: Subject, nodes: readonly Node[], cost: number): Move | undefined {
  const { tolerations = [] } = subject.pod;
  const taints = lastingTaints(nodes, tolerations);
  return withTolerations(subject, [...tolerations, ...taints.map(tolerationFor)], {
    summary: `Tolerate ${listOf(taints.map(formatTaint))}`,
    cost,
    tradeOff: `${taints.length > 1 ? 'Those taints no longer keep' : 'That taint no longer keeps'} its pods off a node.`,
  });
}

/**
 * For a pod whose every node is tainted against it, and which selects those nodes or runs there already. Other
 * tainted nodes are someone else's, and are no answer to a lack of room.
 */
export function tolerateOwnNodes(subject: Subject): (Move | undefined)[] {
  const { pod, workload } = subject;
  const selected = selectedNodes(subject);
  if (selected.some((node) => lastingTaints([node], pod.tolerations).length === 0)) return [];
  const running = selected.filter((node) => node.pods.some(({ template }) => template.workload === workload));
  const chosen = pod.nodeSelector || requiredNodeTerms(pod) ? selected : [];
  return [running, chosen].map((nodes) => tolerate(subject, nodes, Cost.Adjustment));
}

/** For a DaemonSet: tolerates what keeps it off the nodes that the finding names. */
export function tolerateNamedNodes(subject: Subject): (Move | undefined)[] {
  const names = new Set(subject.finding.nodes);
  return [
    tolerate(
      subject,
      subject.scene.nodes.filter(({ name }) => names.has(name)),
      Cost.Adjustment,
    ),
  ];
}
