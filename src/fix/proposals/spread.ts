// Proposes edits to topology spread constraints and pod anti-affinity.
import { TEMPLATE_HASH } from '../../model/controller.ts';
import { BETA_ZONE, HOSTNAME, ZONE } from '../../model/objects.ts';
import type { LabelSelector, PodAffinity, PodAffinityTerm, TopologySpreadConstraint } from '../../model/objects.ts';
import { selects } from '../../model/selector.ts';
import { Cost, editPod } from '../proposal.ts';
import type { Proposal, ProposalSummary, WorkloadContext } from '../proposal.ts';
import { presentLabel } from './nodes.ts';

type Constraint = TopologySpreadConstraint;
type Separation = Pick<PodAffinityTerm, 'labelSelector' | 'topologyKey'>;

function isHard({ whenUnsatisfiable }: Constraint): boolean {
  return whenUnsatisfiable === 'DoNotSchedule';
}

function ownSelector({ spec, labels }: WorkloadContext): LabelSelector {
  return spec.selector ?? { matchLabels: labels };
}

function editHard(
  target: WorkloadContext,
  change: (each: Constraint) => Partial<Constraint>,
  wording: ProposalSummary,
): Proposal | undefined {
  const constraints = target.pod.topologySpreadConstraints?.map((each) =>
    isHard(each) ? { ...each, ...change(each) } : each,
  );
  return editPod(target, { topologySpreadConstraints: constraints }, wording);
}

/** Only a Deployment's pods carry the hash, and the API server refuses a key that the selector has too. */
function revisionKeys({ spec }: WorkloadContext, keys: string[] | undefined): string[] | undefined {
  return spec.ref.kind !== 'Deployment' || keys?.includes(TEMPLATE_HASH) ? keys : [...(keys ?? []), TEMPLATE_HASH];
}

/** Makes a hard spread count only the nodes that the pod can use. */
export function countUsableNodes(target: WorkloadContext): (Proposal | undefined)[] {
  return [
    editHard(target, () => ({ nodeTaintsPolicy: 'Honor' }), {
      summary: 'Set nodeTaintsPolicy: Honor, so that the spread leaves out tainted and cordoned nodes',
      cost: Cost.Correction,
    }),
    editHard(target, ({ nodeAffinityPolicy }) => (nodeAffinityPolicy ? { nodeAffinityPolicy: 'Honor' } : {}), {
      summary: 'Set nodeAffinityPolicy: Honor, so that the spread leaves out nodes that the pod does not select',
      cost: Cost.Correction,
    }),
  ];
}

export function countOwnRevision(target: WorkloadContext): (Proposal | undefined)[] {
  return [
    editHard(target, ({ matchLabelKeys }) => ({ matchLabelKeys: revisionKeys(target, matchLabelKeys) }), {
      summary: `Add ${TEMPLATE_HASH} to matchLabelKeys, so that the spread does not count old pods in a rollout`,
      cost: Cost.Correction,
    }),
  ];
}

function softenAntiAffinity(target: WorkloadContext): Proposal | undefined {
  const { affinity } = target.pod;
  const {
    requiredDuringSchedulingIgnoredDuringExecution: required = [],
    preferredDuringSchedulingIgnoredDuringExecution: preferred = [],
  } = affinity?.podAntiAffinity ?? {};
  // Anti-affinity to another workload may exist for safety, so only terms between its own pods are relaxed.
  const own = required.filter(({ labelSelector }) => selects(labelSelector, target.labels));
  if (own.length === 0) return undefined;
  const podAntiAffinity: PodAffinity = {
    requiredDuringSchedulingIgnoredDuringExecution:
      own.length < required.length ? required.filter((term) => !own.includes(term)) : undefined,
    preferredDuringSchedulingIgnoredDuringExecution: [
      ...preferred,
      ...own.map((podAffinityTerm) => ({ weight: 100, podAffinityTerm })),
    ],
  };
  return editPod(
    target,
    { affinity: { ...affinity, podAntiAffinity } },
    {
      summary: 'Make the anti-affinity preferred',
      cost: Cost.Concession,
      softens: true,
      tradeOff: 'A hard rule is softened: replicas may share a node or zone, and then fail together.',
    },
  );
}

export function relaxConstraints(target: WorkloadContext): (Proposal | undefined)[] {
  const { topologySpreadConstraints: constraints = [] } = target.pod;
  // The API server refuses two constraints with the same key and whenUnsatisfiable.
  const softKeys = constraints.filter((each) => !isHard(each)).map(({ topologyKey }) => topologyKey);
  const softened = constraints
    .filter((each) => isHard(each) && !softKeys.includes(each.topologyKey))
    .map((hard) =>
      editHard(
        target,
        (each) => (each === hard ? { whenUnsatisfiable: 'ScheduleAnyway', minDomains: undefined } : {}),
        {
          summary: `Set whenUnsatisfiable: ScheduleAnyway on the spread over ${hard.topologyKey}`,
          cost: Cost.Concession,
          softens: true,
          tradeOff: 'A hard rule is softened: replicas may be spread unevenly.',
        },
      ),
    );
  const withoutMinDomains = editHard(target, () => ({ minDomains: undefined }), {
    summary: 'Remove minDomains from the spread',
    cost: Cost.Concession,
    softens: true,
    tradeOff: 'A hard rule is softened: replicas no longer wait for a domain that has no node yet.',
  });
  return [withoutMinDomains, ...softened, softenAntiAffinity(target)];
}

function spreadOver(target: WorkloadContext, topologyKey: string): Proposal | undefined {
  const { pod, inputIndex, labels } = target;
  if (new Set(inputIndex.nodes.flatMap((node) => node.labels[topologyKey] ?? [])).size < 2) return undefined;
  const constraints = pod.topologySpreadConstraints ?? [];
  const onKey = constraints.filter((each) => each.topologyKey === topologyKey);
  const known = onKey.find(isHard) ?? onKey[0];
  const labelSelector = selects(known?.labelSelector, labels) ? known?.labelSelector : ownSelector(target);
  const matchLabelKeys = revisionKeys(target, known?.matchLabelKeys);
  const hard: Constraint = {
    ...known,
    maxSkew: 1,
    topologyKey,
    whenUnsatisfiable: 'DoNotSchedule',
    nodeTaintsPolicy: 'Honor',
    labelSelector,
    ...(matchLabelKeys && { matchLabelKeys }),
  };
  const topologySpreadConstraints = known
    ? constraints.map((each) => (each === known ? hard : each))
    : [...constraints, hard];
  return editPod(
    target,
    { topologySpreadConstraints },
    {
      summary: `Require an even spread over ${topologyKey}`,
      cost: Cost.Adjustment,
      tradeOff: `A replica stays Pending when the ${topologyKey === HOSTNAME ? 'node' : 'zone'} with the fewest replicas has no free capacity.`,
    },
  );
}

export function requireSpread(target: WorkloadContext): (Proposal | undefined)[] {
  // If an existing constraint has a wrong selector or key, correct that one rather than add another.
  if (target.workload.controller.bare || correctSelectors(target)[0] || correctKeys(target)[0]) return [];
  const zone = target.inputIndex.nodes.some(({ labels }) => ZONE in labels) ? ZONE : BETA_ZONE;
  return [zone, HOSTNAME].map((key) => spreadOver(target, key));
}

/** Applies the same change to every topology spread constraint and anti-affinity term. */
function editSeparations(
  target: WorkloadContext,
  change: (each: Separation) => Partial<Separation>,
  wording: ProposalSummary,
): Proposal | undefined {
  const { affinity, topologySpreadConstraints } = target.pod;
  const changed = <T extends Separation>(each: T): T => ({ ...each, ...change(each) });
  const anti = affinity?.podAntiAffinity;
  const podAntiAffinity: PodAffinity | undefined = anti && {
    requiredDuringSchedulingIgnoredDuringExecution: anti.requiredDuringSchedulingIgnoredDuringExecution?.map(changed),
    preferredDuringSchedulingIgnoredDuringExecution: anti.preferredDuringSchedulingIgnoredDuringExecution?.map(
      (each) => ({ ...each, podAffinityTerm: changed(each.podAffinityTerm) }),
    ),
  };
  const constraints = topologySpreadConstraints?.map(changed);
  const distinct = new Set(constraints?.map((each) => `${each.topologyKey} ${each.whenUnsatisfiable}`));
  if (distinct.size < (constraints?.length ?? 0)) return undefined;
  return editPod(
    target,
    { topologySpreadConstraints: constraints, affinity: affinity && { ...affinity, podAntiAffinity } },
    wording,
  );
}

export function correctSelectors(target: WorkloadContext): (Proposal | undefined)[] {
  const { inputIndex, labels, spec } = target;
  const all = inputIndex.workloadsIn(spec.ref.namespace).map((each) => each.spec?.template.metadata?.labels);
  const aim = (
    isWrong: (selector: LabelSelector | undefined) => boolean,
    cost: number,
    tradeOff?: string,
  ): Proposal | undefined =>
    editSeparations(
      target,
      ({ labelSelector }) => (isWrong(labelSelector) ? { labelSelector: ownSelector(target) } : {}),
      {
        summary: "Set the labelSelector to the pods' own labels",
        cost,
        tradeOff,
      },
    );
  return [
    aim((selector) => !all.some((each) => selects(selector, each)), Cost.Correction),
    aim(
      (selector) => !selects(selector, labels),
      Cost.Adjustment,
      'It no longer counts the pods that it selected before.',
    ),
  ];
}

/** Replaces a topologyKey that no node has by the label that it stands for, or else by the hostname. */
export function correctKeys(target: WorkloadContext): (Proposal | undefined)[] {
  const { nodes } = target.inputIndex;
  if (nodes.length === 0) return [];
  return [
    editSeparations(target, ({ topologyKey }) => ({ topologyKey: presentLabel(nodes, topologyKey) ?? topologyKey }), {
      summary: 'Correct the topologyKey to the label that the nodes have',
      cost: Cost.Correction,
    }),
    editSeparations(target, ({ topologyKey }) => ({ topologyKey: presentLabel(nodes, topologyKey) ?? HOSTNAME }), {
      summary: `Spread over ${HOSTNAME}, in place of a label that no node has`,
      cost: Cost.Concession,
      tradeOff: 'It keeps replicas on different nodes only, even if the nodes are given that label later.',
    }),
  ];
}
