import { TEMPLATE_HASH } from '../../model/controller.ts';
import { BETA_ZONE, HOSTNAME, ZONE } from '../../model/objects.ts';
import type { LabelSelector, PodAffinity, PodAffinityTerm, TopologySpreadConstraint } from '../../model/objects.ts';
import { selects } from '../../model/selector.ts';
import { Cost, editPod } from '../proposal.ts';
import type { Move, Subject, Wording } from '../proposal.ts';
import { presentLabel } from './nodes.ts';

type Constraint = TopologySpreadConstraint;
type Separation = Pick<PodAffinityTerm, 'labelSelector' | 'topologyKey'>;

function isHard({ whenUnsatisfiable }: Constraint): boolean {
  return whenUnsatisfiable === 'DoNotSchedule';
}

function ownSelector({ spec, labels }: Subject): LabelSelector {
  return spec.selector ?? { matchLabels: labels };
}

function editHard(
  subject: Subject,
  change: (each: Constraint) => Partial<Constraint>,
  wording: Wording,
): Move | undefined {
  const constraints = subject.pod.topologySpreadConstraints?.map((each) =>
    isHard(each) ? { ...each, ...change(each) } : each,
  );
  return editPod(subject, { topologySpreadConstraints: constraints }, wording);
}

/** Only a Deployment's pods carry the hash, and the API server refuses a key that the selector has too. */
function revisionKeys({ spec }: Subject, keys: string[] | undefined): string[] | undefined {
  return spec.ref.kind !== 'Deployment' || keys?.includes(TEMPLATE_HASH) ? keys : [...(keys ?? []), TEMPLATE_HASH];
}

/** Makes a hard spread count only the nodes that the pod can use. */
export function countUsableNodes(subject: Subject): (Move | undefined)[] {
  return [
    editHard(subject, () => ({ nodeTaintsPolicy: 'Honor' }), {
      summary: 'Set nodeTaintsPolicy: Honor, so that the spread leaves out tainted and cordoned nodes',
      cost: Cost.Correction,
    }),
    editHard(subject, ({ nodeAffinityPolicy }) => (nodeAffinityPolicy ? { nodeAffinityPolicy: 'Honor' } : {}), {
      summary: 'Set nodeAffinityPolicy: Honor, so that the spread leaves out nodes that the pod does not select',
      cost: Cost.Correction,
    }),
  ];
}

export function countOwnRevision(subject: Subject): (Move | undefined)[] {
  return [
    editHard(subject, ({ matchLabelKeys }) => ({ matchLabelKeys: revisionKeys(subject, matchLabelKeys) }), {
      summary: `Add ${TEMPLATE_HASH} to matchLabelKeys, so that the spread does not count old pods in a rollout`,
      cost: Cost.Correction,
    }),
  ];
}

function softenAntiAffinity(subject: Subject): Move | undefined {
  const { affinity } = subject.pod;
  const {
    requiredDuringSchedulingIgnoredDuringExecution: required = [],
    preferredDuringSchedulingIgnoredDuringExecution: preferred = [],
  } = affinity?.podAntiAffinity ?? {};
  // A rule against another workload may be there for safety, so only those between its own pods give way.
  const own = required.filter(({ labelSelector }) => selects(labelSelector, subject.labels));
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
    subject,
    { affinity: { ...affinity, podAntiAffinity } },
    {
      summary: 'Make the anti-affinity preferred',
      cost: Cost.Concession,
      tradeOff: 'A hard rule is softened: replicas may share a node or zone, and then fail together.',
    },
  );
}

export function soften(subject: Subject): (Move | undefined)[] {
  const { topologySpreadConstraints: constraints = [] } = subject.pod;
  // The API server refuses two constraints with the same key and whenUnsatisfiable.
  const softKeys = constraints.filter((each) => !isHard(each)).map(({ topologyKey }) => topologyKey);
  const softened = constraints
    .filter((each) => isHard(each) && !softKeys.includes(each.topologyKey))
    .map((hard) =>
      editHard(
        subject,
        (each) => (each === hard ? { whenUnsatisfiable: 'ScheduleAnyway', minDomains: undefined } : {}),
        {
          summary: `Set whenUnsatisfiable: ScheduleAnyway on the spread over ${hard.topologyKey}`,
          cost: Cost.Concession,
          tradeOff: 'A hard rule is softened: replicas may be spread unevenly.',
        },
      ),
    );
  const floorless = editHard(subject, () => ({ minDomains: undefined }), {
    summary: 'Remove minDomains from the spread',
    cost: Cost.Concession,
    tradeOff: 'A hard rule is softened: replicas no longer wait for a domain that has no node yet.',
  });
  return [floorless, ...softened, softenAntiAffinity(subject)];
}

function spreadOver(subject: Subject, topologyKey: string): Move | undefined {
  const { pod, scene, labels } = subject;
  if (new Set(scene.nodes.flatMap((node) => node.labels[topologyKey] ?? [])).size < 2) return undefined;
  const constraints = pod.topologySpreadConstraints ?? [];
  const onKey = constraints.filter((each) => each.topologyKey === topologyKey);
  const known = onKey.find(isHard) ?? onKey[0];
  const labelSelector = selects(known?.labelSelector, labels) ? known?.labelSelector : ownSelector(subject);
  const matchLabelKeys = revisionKeys(subject, known?.matchLabelKeys);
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
    subject,
    { topologySpreadConstraints },
    {
      summary: `Require an even spread over ${topologyKey}`,
      cost: Cost.Adjustment,
      tradeOff: `A replica waits when the ${topologyKey === HOSTNAME ? 'node' : 'zone'} that is due one has no room.`,
    },
  );
}

export function keepApart(subject: Subject): (Move | undefined)[] {
  // A new rule must not paper over one that is there, but misspelt.
  if (subject.workload.controller.bare || correctSelectors(subject)[0] || correctKeys(subject)[0]) return [];
  const zone = subject.scene.nodes.some(({ labels }) => ZONE in labels) ? ZONE : BETA_ZONE;
  return [zone, HOSTNAME].map((key) => spreadOver(subject, key));
}

/** Changes every spread constraint and anti-affinity term alike. */
function editSeparations(
  subject: Subject,
  change: (each: Separation) => Partial<Separation>,
  wording: Wording,
): Move | undefined {
  const { affinity, topologySpreadConstraints } = subject.pod;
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
    subject,
    { topologySpreadConstraints: constraints, affinity: affinity && { ...affinity, podAntiAffinity } },
    wording,
  );
}

export function correctSelectors(subject: Subject): (Move | undefined)[] {
  const { scene, labels, spec } = subject;
  const all = scene.workloadsIn(spec.ref.namespace).map((each) => each.spec?.template.metadata?.labels);
  const aim = (
    isWrong: (selector: LabelSelector | undefined) => boolean,
    cost: number,
    tradeOff?: string,
  ): Move | undefined =>
    editSeparations(
      subject,
      ({ labelSelector }) => (isWrong(labelSelector) ? { labelSelector: ownSelector(subject) } : {}),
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
export function correctKeys(subject: Subject): (Move | undefined)[] {
  const { nodes } = subject.scene;
  if (nodes.length === 0) return [];
  return [
    editSeparations(subject, ({ topologyKey }) => ({ topologyKey: presentLabel(nodes, topologyKey) ?? topologyKey }), {
      summary: 'Correct the topologyKey to the label that the nodes have',
      cost: Cost.Correction,
    }),
    editSeparations(subject, ({ topologyKey }) => ({ topologyKey: presentLabel(nodes, topologyKey) ?? HOSTNAME }), {
      summary: `Spread over ${HOSTNAME}, in place of a label that no node has`,
      cost: Cost.Concession,
      tradeOff: 'It keeps replicas on different nodes only, even if the nodes are given that label later.',
    }),
  ];
}
