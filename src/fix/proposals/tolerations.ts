import { unique } from '../../model/collections.ts';
import type { Node } from '../../model/node.ts';
import { ROLE_PREFIX, type Taint, type Toleration } from '../../model/objects.ts';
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
import { Cost, editPod, type Proposal, type ProposalSummary, type WorkloadContext } from '../proposal.ts';

/** The tolerationSeconds that Kubernetes sets by default for the not-ready and unreachable taints. */
const EVICTION_SECONDS = 300;
const CONTROL_PLANE_ROLES = ['control-plane', 'master'].map((role) => ROLE_PREFIX + role);

function withTolerations(
  target: WorkloadContext,
  tolerations: Toleration[],
  wording: ProposalSummary,
): Proposal | undefined {
  return editPod(target, { tolerations: orNone(tolerations) }, wording);
}

/** Lists the taints on these nodes that the tolerations do not cover, apart from those for node conditions. */
function untoleratedCustomTaints(nodes: readonly Node[], tolerations: Toleration[] | undefined): Taint[] {
  const taints = nodes.flatMap((node) => barringTaints(tolerations, node.taints));
  return [
    ...new Map(taints.filter((each) => !isConditionTaint(each)).map((each) => [formatTaint(each), each])).values(),
  ];
}

function selectedNodes({ inputIndex, pod }: WorkloadContext): Node[] {
  const nodes = inputIndex.nodes.filter((node) => selectsNode(pod, node));
  return nodes.every(isArbiter) ? nodes : nodes.filter((node) => !isArbiter(node));
}

/**
 * The taints that usually go with the labels that the pod selects. A role's taint counts even where these nodes lack it,
 * as a compact cluster's do. A label of the user's own counts only where the input does not give the real nodes.
 */
function taintsForSelector({ pod, inputIndex }: WorkloadContext): Taint[] {
  const required = (requiredNodeTerms(pod) ?? []).flatMap(({ matchExpressions = [] }) => matchExpressions);
  const nodesUnknown = inputIndex.nodes.length === 0 || inputIndex.shape !== undefined;
  const keys = [
    ...Object.keys(pod.nodeSelector ?? {}),
    ...required.filter(({ operator }) => operator === 'In' || operator === 'Exists').map(({ key }) => key),
  ].filter((key) =>
    key.startsWith(ROLE_PREFIX) ? key !== `${ROLE_PREFIX}worker` : nodesUnknown && !/(kubernetes|k8s)\.io\//.test(key),
  );
  const roles = new Set(keys.flatMap((key) => (CONTROL_PLANE_ROLES.includes(key) ? CONTROL_PLANE_ROLES : key)));
  return [...roles].map((key) => ({ key, effect: 'NoSchedule' }));
}

/** Replaces each toleration without a key by the taints that it covers today, or else by those that its selector calls for. */
export function replaceKeylessTolerations(target: WorkloadContext): (Proposal | undefined)[] {
  const { tolerations = [] } = target.pod;
  const keyed = tolerations.filter(({ key }) => key);
  if (keyed.length === tolerations.length) return [];
  const isLost = (taint: Taint): boolean => tolerates(tolerations, taint) && !tolerates(keyed, taint);
  const met = untoleratedCustomTaints(selectedNodes(target), keyed).filter(isLost);
  const called = taintsForSelector(target)
    .filter(isLost)
    .map((taint) => met.find(({ key, effect }) => key === taint.key && effect === taint.effect) ?? taint);
  const replaceBy = (needed: Taint[], cost: number): Proposal | undefined =>
    withTolerations(target, [...keyed, ...needed.map(tolerationFor)], {
      summary:
        needed.length > 0
          ? `Replace the toleration without a key by one for ${listOf(needed.map(formatTaint))}`
          : 'Remove the toleration without a key',
      cost,
      tradeOff: 'Taints that it does not name now keep its pods off a node.',
    });
  const all = unique([...called, ...met]);
  return [all.length > 0 ? replaceBy(all, Cost.Correction) : undefined, replaceBy(called, Cost.Adjustment)];
}

function removeTolerations(
  target: WorkloadContext,
  goes: (each: Toleration) => boolean,
  cost: number,
  tradeOff?: string,
): Proposal[] {
  const { tolerations = [] } = target.pod;
  const gone = tolerations.filter((each) => each.key && goes(each));
  const summary = `Remove the toleration of ${listOf([...new Set(gone.map(({ key }) => key!))], 6)}`;
  const kept = tolerations.filter((each) => !gone.includes(each));
  const proposal = withTolerations(target, kept, { summary, cost, tradeOff });
  return proposal ? [proposal] : [];
}

export function respectCordon(target: WorkloadContext): Proposal[] {
  return removeTolerations(
    target,
    (each) => each.key === UNSCHEDULABLE && matchesTaint(each, CORDON_TAINT),
    Cost.Correction,
  );
}

export function respectConditions(target: WorkloadContext): Proposal[] {
  return removeTolerations(
    target,
    ({ key, effect }) => UNHEALTHY.includes(key!) && (!effect || effect === 'NoSchedule'),
    Cost.Adjustment,
    'It no longer starts on a node in that state. Do not take this if it is what brings such a node up.',
  );
}

/** Stops tolerating the taints of the nodes that the finding names. */
export function leaveNodes(target: WorkloadContext): Proposal[] {
  const names = new Set(target.finding.nodes);
  const taints = untoleratedCustomTaints(
    target.inputIndex.nodes.filter(({ name }) => names.has(name)),
    undefined,
  );
  const called = taintsForSelector(target);
  const covers = (each: Toleration): boolean =>
    taints.some((taint) => matchesTaint(each, taint)) && called.every(({ key }) => key !== each.key);
  return removeTolerations(target, covers, Cost.Expense, 'It can no longer run on nodes with that taint.');
}

export function limitTolerationSeconds(target: WorkloadContext): (Proposal | undefined)[] {
  const tolerations = (target.pod.tolerations ?? []).map((each): Toleration => {
    const evicts = (each.key === NOT_READY || each.key === UNREACHABLE) && (each.effect || 'NoExecute') === 'NoExecute';
    return evicts
      ? { ...each, effect: 'NoExecute', tolerationSeconds: each.tolerationSeconds ?? EVICTION_SECONDS }
      : each;
  });
  return [
    withTolerations(target, tolerations, {
      summary: `Set tolerationSeconds: ${EVICTION_SECONDS}, so that its pods are evicted from a not-ready or unreachable node`,
      cost: Cost.Correction,
      tradeOff: 'A pod on a node that is only cut off is replaced too.',
    }),
  ];
}

function tolerate(target: WorkloadContext, nodes: readonly Node[], cost: number): Proposal | undefined {
  const { tolerations = [] } = target.pod;
  const taints = untoleratedCustomTaints(nodes, tolerations);
  return withTolerations(target, [...tolerations, ...taints.map(tolerationFor)], {
    summary: `Tolerate ${listOf(taints.map(formatTaint))}`,
    cost,
    tradeOff: `${taints.length > 1 ? 'Those taints no longer keep' : 'That taint no longer keeps'} its pods off a node.`,
  });
}

/**
 * When taints keep a pod off every node that it selects, tolerates those of the nodes that it selects or already runs
 * on. Other tainted nodes are reserved for other workloads, so they are not used as extra capacity.
 */
export function tolerateOwnNodes(target: WorkloadContext): (Proposal | undefined)[] {
  const { pod, workload } = target;
  const selected = selectedNodes(target);
  if (selected.some((node) => untoleratedCustomTaints([node], pod.tolerations).length === 0)) return [];
  const running = selected.filter((node) => node.pods.some(({ template }) => template.workload === workload));
  const chosen = pod.nodeSelector || requiredNodeTerms(pod) ? selected : [];
  return [running, chosen].map((nodes) => tolerate(target, nodes, Cost.Adjustment));
}

/** Tolerates the taints that keep a DaemonSet off the nodes that the finding names. */
export function tolerateNamedNodes(target: WorkloadContext): (Proposal | undefined)[] {
  const names = new Set(target.finding.nodes);
  return [
    tolerate(
      target,
      target.inputIndex.nodes.filter(({ name }) => names.has(name)),
      Cost.Adjustment,
    ),
  ];
}
