// Proposes edits to which nodes a pod can use: its node selector, node affinity, nodeName and priority.
import type { Node } from '../../model/node.ts';
import { BETA_REGION, BETA_ZONE, HOSTNAME, REGION, ROLE_PREFIX, ZONE } from '../../model/objects.ts';
import type { KubeObject, NodeSelectorTerm, PodSpec, SelectorRequirement } from '../../model/objects.ts';
import { formatRequirement, labelOf, requiredNodeTerms } from '../../model/selector.ts';
import { listOf } from '../../model/words.ts';
import { ARBITER } from '../../platforms/topology/roles.ts';
import { Cost, edit, editPod } from '../proposal.ts';
import type { FixContext, Proposal, WorkloadContext } from '../proposal.ts';

/** Groups of equivalent node labels: the current name first, then deprecated names and common mistakes. */
const SYNONYMS = [
  [`${ROLE_PREFIX}control-plane`, `${ROLE_PREFIX}master`, `${ROLE_PREFIX}controlplane`],
  [ZONE, BETA_ZONE, 'kubernetes.io/zone', 'zone'],
  [REGION, BETA_REGION, 'region'],
  [HOSTNAME, 'topology.kubernetes.io/hostname', 'hostname'],
  ...['os', 'arch'].map((name) => [`kubernetes.io/${name}`, `beta.kubernetes.io/${name}`]),
  ['node.kubernetes.io/instance-type', 'beta.kubernetes.io/instance-type'],
];

/** Returns the key if some node has that label, or else an equivalent label that some node has. */
export function presentLabel(nodes: readonly Node[], key: string): string | undefined {
  const names = [key, ...(SYNONYMS.find((each) => each.includes(key)) ?? [])];
  return names.find((name) => nodes.some(({ labels }) => labelOf(labels, name) !== undefined));
}

export function withRequiredTerms({ affinity }: PodSpec, nodeSelectorTerms: NodeSelectorTerm[]): PodSpec {
  const nodeAffinity = {
    ...affinity?.nodeAffinity,
    requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms },
  };
  return { affinity: { ...affinity, nodeAffinity } };
}

/** Replaces each selected label that no node has with its equivalent on the nodes. */
export function renameLabels(target: WorkloadContext): (Proposal | undefined)[] {
  const { pod, inputIndex } = target;
  const renamed = new Set<string>();
  const rename = (key: string): string => {
    const name = presentLabel(inputIndex.nodes, key) ?? key;
    if (name !== key) renamed.add(`${name} in place of ${key}`);
    return name;
  };
  const entries = Object.entries(pod.nodeSelector ?? {}).map(([key, value]): [string, string] => {
    const name = rename(key);
    // Distributions differ in the value of a role's label.
    const role = name !== key && name.startsWith(ROLE_PREFIX);
    return [name, role ? inputIndex.nodes.find(({ labels }) => name in labels)!.labels[name]! : value];
  });
  const terms = requiredNodeTerms(pod)?.map((term) => ({
    ...term,
    matchExpressions: term.matchExpressions?.map((each) => ({ ...each, key: rename(each.key) })),
  }));
  if (renamed.size === 0) return [];
  const fields = {
    ...(entries.length > 0 && { nodeSelector: Object.fromEntries(entries) }),
    ...(terms && withRequiredTerms(pod, terms)),
  };
  return [editPod(target, fields, { summary: `Select ${listOf([...renamed])}`, cost: Cost.Correction })];
}

/** A bare Pod's nodeName says where it runs, so only a template's is removed. */
export function useScheduler(target: WorkloadContext): (Proposal | undefined)[] {
  const { nodeName } = target.pod;
  if (nodeName === undefined || !target.spec.controller) return [];
  return [
    editPod(
      target,
      { nodeName: undefined },
      {
        summary: 'Remove nodeName, so that the scheduler places its pods',
        cost: Cost.Concession,
        tradeOff: `A hard rule is dropped: its pods may run elsewhere than on ${nodeName}.`,
      },
    ),
  ];
}

/** Selects the nodes that the finding names, by a label that they all have and no other node has. */
export function confine(target: WorkloadContext): (Proposal | undefined)[] {
  const { inputIndex, finding, pod } = target;
  const names = new Set(finding.nodes);
  const [first] = inputIndex.nodes.filter(({ name }) => names.has(name));
  const marks = Object.entries(first?.labels ?? {}).filter(
    ([key, value]) =>
      key !== HOSTNAME && inputIndex.nodes.every(({ name, labels }) => (labels[key] === value) === names.has(name)),
  );
  // Prefer a taint key, role or custom label, since a zone or instance type may match the pool only by coincidence.
  const mark =
    marks.find(([key]) => first!.taints.some((taint) => taint.key === key)) ??
    marks.find(([key]) => key.startsWith(ROLE_PREFIX) || !key.includes('kubernetes.io/'));
  if (!mark) return [];
  return [
    editPod(
      target,
      { nodeSelector: { ...pod.nodeSelector, [mark[0]]: mark[1] } },
      {
        summary: `Select the pool by ${mark.join('=')}`,
        cost: Cost.Adjustment,
        tradeOff: 'Its pods stay Pending when the pool has no free capacity, rather than run elsewhere.',
      },
    ),
  ];
}

export function avoidArbiter(target: WorkloadContext): (Proposal | undefined)[] {
  const absent: SelectorRequirement = { key: ARBITER, operator: 'DoesNotExist' };
  const terms = (requiredNodeTerms(target.pod) ?? [{}]).map((term) => {
    const { matchExpressions = [] } = term;
    return matchExpressions.some(({ key }) => key === ARBITER)
      ? term
      : { ...term, matchExpressions: [...matchExpressions, absent] };
  });
  return [
    editPod(target, withRequiredTerms(target.pod, terms), {
      summary: `Require ${formatRequirement(absent)} of its nodes`,
      cost: Cost.Expense,
      tradeOff: 'It no longer runs on the arbiter.',
    }),
  ];
}

export function taintArbiter({ finding: { object }, inputIndex, draft }: FixContext): (Proposal | undefined)[] {
  const document = inputIndex.editable
    .of('Node')
    .find((each) => object.kind === 'Node' && each.object.metadata.name === object.name);
  const taints = document && draft.objectOf<Node['document']['object']>(document).spec?.taints;
  if (!document || taints?.some(({ key, effect }) => key === ARBITER && effect === 'NoSchedule')) return [];
  return [
    edit(document, [{ op: 'append', path: ['spec', 'taints'], value: { key: ARBITER, effect: 'NoSchedule' } }], {
      summary: `Taint the arbiter with ${ARBITER}:NoSchedule`,
      cost: Cost.Correction,
    }),
  ];
}

/** Proposes higher PriorityClasses for a DaemonSet: those in the input, lowest first, then system-node-critical. */
export function raisePriority(target: WorkloadContext): (Proposal | undefined)[] {
  const { inputIndex, pod, workload } = target;
  if (!workload.controller.perNode) return [];
  const classes = inputIndex.editable
    .of<KubeObject & { value?: number; preemptionPolicy?: string }>('PriorityClass', 'scheduling.k8s.io')
    .map(({ object }) => object)
    .sort((a, b) => (a.value ?? 0) - (b.value ?? 0));
  const own = classes.find(({ metadata }) => metadata.name === pod.priorityClassName)?.value ?? 0;
  const higher = classes.filter(({ value = 0, preemptionPolicy }) => value > own && preemptionPolicy !== 'Never');
  const names = higher.map(({ metadata }) => metadata.name).filter((name) => !name.startsWith('system-'));
  return [...names.slice(0, 3), 'system-node-critical'].map((priorityClassName) =>
    editPod(
      target,
      { priorityClassName, priority: undefined },
      {
        summary: `Give it the priority class ${priorityClassName}`,
        cost: Cost.Expense,
        tradeOff: 'Its pods preempt those of lower priority on a full node.',
      },
    ),
  );
}
