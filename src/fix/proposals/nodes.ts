import type { Node } from '../../model/node.ts';
import { BETA_REGION, BETA_ZONE, HOSTNAME, REGION, ROLE_PREFIX, ZONE } from '../../model/objects.ts';
import type { KubeObject, NodeSelectorTerm, PodSpec, SelectorRequirement } from '../../model/objects.ts';
import { formatRequirement, labelOf, requiredNodeTerms } from '../../model/selector.ts';
import { listOf } from '../../model/words.ts';
import { ARBITER } from '../../platforms/topology/roles.ts';
import { Cost, edit, editPod } from '../proposal.ts';
import type { FixContext, Move, Subject } from '../proposal.ts';

/** Labels that mean the same, the current name first, and what people write for them by mistake. */
const SYNONYMS = [
  [`${ROLE_PREFIX}control-plane`, `${ROLE_PREFIX}master`, `${ROLE_PREFIX}controlplane`],
  [ZONE, BETA_ZONE, 'kubernetes.io/zone', 'zone'],
  [REGION, BETA_REGION, 'region'],
  [HOSTNAME, 'topology.kubernetes.io/hostname', 'hostname'],
  ...['os', 'arch'].map((name) => [`kubernetes.io/${name}`, `beta.kubernetes.io/${name}`]),
  ['node.kubernetes.io/instance-type', 'beta.kubernetes.io/instance-type'],
];

/** The key if some node has it, or else a label of the nodes that means the same. */
export function presentLabel(nodes: readonly Node[], key: string): string | undefined {
  const names = [key, ...(SYNONYMS.find((each) => each.includes(key)) ?? [])];
  return names.find((name) => nodes.some(({ labels }) => labelOf(labels, name) !== undefined));
}

function withRequiredTerms({ affinity }: PodSpec, nodeSelectorTerms: NodeSelectorTerm[]): PodSpec {
  const nodeAffinity = {
    ...affinity?.nodeAffinity,
    requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms },
  };
  return { affinity: { ...affinity, nodeAffinity } };
}

/** Selects the labels that have taken the place of those which no node has any more. */
export function renameLabels(subject: Subject): (Move | undefined)[] {
  const { pod, scene } = subject;
  const renamed = new Set<string>();
  const rename = (key: string): string => {
    const name = presentLabel(scene.nodes, key) ?? key;
    if (name !== key) renamed.add(`${name} in place of ${key}`);
    return name;
  };
  const entries = Object.entries(pod.nodeSelector ?? {}).map(([key, value]): [string, string] => {
    const name = rename(key);
    // Distributions differ in the value of a role's label.
    const role = name !== key && name.startsWith(ROLE_PREFIX);
    return [name, role ? scene.nodes.find(({ labels }) => name in labels)!.labels[name]! : value];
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
  return [editPod(subject, fields, { summary: `Select ${listOf([...renamed])}`, cost: Cost.Correction })];
}

/** A bare Pod's nodeName says where it runs, so only a template's is removed. */
export function useScheduler(subject: Subject): (Move | undefined)[] {
  const { nodeName } = subject.pod;
  if (nodeName === undefined || !subject.spec.controller) return [];
  return [
    editPod(
      subject,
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
export function confine(subject: Subject): (Move | undefined)[] {
  const { scene, finding, pod } = subject;
  const names = new Set(finding.nodes);
  const [first] = scene.nodes.filter(({ name }) => names.has(name));
  const marks = Object.entries(first?.labels ?? {}).filter(
    ([key, value]) =>
      key !== HOSTNAME && scene.nodes.every(({ name, labels }) => (labels[key] === value) === names.has(name)),
  );
  // A zone or a machine type may mark the pool today by chance.
  const mark =
    marks.find(([key]) => first!.taints.some((taint) => taint.key === key)) ??
    marks.find(([key]) => key.startsWith(ROLE_PREFIX) || !key.includes('kubernetes.io/'));
  if (!mark) return [];
  return [
    editPod(
      subject,
      { nodeSelector: { ...pod.nodeSelector, [mark[0]]: mark[1] } },
      {
        summary: `Select the pool by ${mark.join('=')}`,
        cost: Cost.Adjustment,
        tradeOff: 'Its pods wait when the pool has no room, rather than run elsewhere.',
      },
    ),
  ];
}

export function avoidArbiter(subject: Subject): (Move | undefined)[] {
  const absent: SelectorRequirement = { key: ARBITER, operator: 'DoesNotExist' };
  const terms = (requiredNodeTerms(subject.pod) ?? [{}]).map((term) => {
    const { matchExpressions = [] } = term;
    return matchExpressions.some(({ key }) => key === ARBITER)
      ? term
      : { ...term, matchExpressions: [...matchExpressions, absent] };
  });
  return [
    editPod(subject, withRequiredTerms(subject.pod, terms), {
      summary: `Require ${formatRequirement(absent)} of its nodes`,
      cost: Cost.Expense,
      tradeOff: 'It no longer runs on the arbiter.',
    }),
  ];
}

export function taintArbiter({ finding: { object }, scene, draft }: FixContext): (Move | undefined)[] {
  const document = scene.editable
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

/** For a DaemonSet: the input's own classes above its present one, lowest first, and then the one for node agents. */
export function raisePriority(subject: Subject): (Move | undefined)[] {
  const { scene, pod, workload } = subject;
  if (!workload.controller.perNode) return [];
  const classes = scene.editable
    .of<KubeObject & { value?: number; preemptionPolicy?: string }>('PriorityClass', 'scheduling.k8s.io')
    .map(({ object }) => object)
    .sort((a, b) => (a.value ?? 0) - (b.value ?? 0));
  const own = classes.find(({ metadata }) => metadata.name === pod.priorityClassName)?.value ?? 0;
  const higher = classes.filter(({ value = 0, preemptionPolicy }) => value > own && preemptionPolicy !== 'Never');
  const names = higher.map(({ metadata }) => metadata.name).filter((name) => !name.startsWith('system-'));
  return [...names.slice(0, 3), 'system-node-critical'].map((priorityClassName) =>
    editPod(
      subject,
      { priorityClassName, priority: undefined },
      {
        summary: `Give it the priority class ${priorityClassName}`,
        cost: Cost.Expense,
        tradeOff: 'Its pods displace those of lower priority from a full node.',
      },
    ),
  );
}
