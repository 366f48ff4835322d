import { describeRefusal, evictionRefusal } from '../control-plane/apiserver/eviction.ts';
import { groupBy, unique } from '../model/collections.ts';
import { aboutOf, type Documents, refKey } from '../model/document.ts';
import type { Node } from '../model/node.ts';
import type { Labels } from '../model/objects.ts';
import { type Pod, staysOnNode } from '../model/pod.ts';
import { amountOf, scaled } from '../model/quantity.ts';
import { listOf } from '../model/words.ts';
import type { ManagedGroup } from '../platforms/node-groups/group.ts';
import { driftBudgets, type NodePool } from '../platforms/node-groups/karpenter.ts';
import { refusesAlways } from './drain-blocked.ts';
import type { Rule, RuleContext, Severity, Violation } from './shared/rule.ts';

const DO_NOT_DISRUPT = 'karpenter.sh/do-not-disrupt';
const AUTOSCALER = 'cluster-autoscaler.kubernetes.io';

/** Why a pod holds its node, and how to release it. */
interface Pin {
  cause: string;
  remedy: string;
  /** Whether it ends by itself, or is reported as an error already. */
  mild?: boolean;
}

/** A template that was changed speaks for the pods that are to come. */
function annotationsOf(documents: Documents, { name, source, template: { workload, namespace } }: Pod): Labels {
  const own = source && !workload.document?.previous ? documents.named('Pod', '', namespace, name)?.object : undefined;
  return (own ?? workload.spec?.template)?.metadata?.annotations ?? {};
}

function budgetPin(pod: Pod): Pin | undefined {
  const refusal = evictionRefusal(pod);
  if (!refusal || !refusesAlways(refusal)) return undefined;
  return { cause: describeRefusal(refusal), remedy: 'Let its pods be evicted, as the drain-blocked finding says.' };
}

function karpenterPin(pod: Pod, annotations: Labels): Pin | undefined {
  if (annotations[DO_NOT_DISRUPT] !== 'true') return budgetPin(pod);
  return {
    cause: `its pods have the annotation ${DO_NOT_DISRUPT}`,
    remedy: `Remove ${DO_NOT_DISRUPT} from its pod template.`,
    mild: pod.template.workload.controller.runsToCompletion,
  };
}

function autoscalerPin(pod: Pod, annotations: Labels): Pin | undefined {
  const safe = annotations[`${AUTOSCALER}/safe-to-evict`];
  const remedy = `If its pods may be evicted, annotate them ${AUTOSCALER}/safe-to-evict: "true".`;
  if (safe === 'false') return { cause: `its pods have the annotation ${AUTOSCALER}/safe-to-evict: "false"`, remedy };
  const exempt = annotations[`${AUTOSCALER}/safe-to-evict-local-volumes`]?.split(',') ?? [];
  const local = pod.template.spec.volumes?.find(
    ({ name = '', hostPath, emptyDir }) => (hostPath ?? emptyDir) && !exempt.includes(name),
  );
  const pin = local
    ? { cause: `its volume ${local.name} is local storage`, remedy }
    : pod.template.workload.controller.bare
      ? { cause: 'it has no controller', remedy }
      : undefined;
  return budgetPin(pod) ?? (safe === 'true' ? undefined : pin);
}

/** A grace period lets Karpenter replace the node in the end. The cluster autoscaler never replaces one. */
function effectOf(
  { manager, upgrade, ref }: ManagedGroup,
  { mild }: Pin,
  nodes: string,
): { severity: Severity; effect: string; also: string } {
  if (manager !== 'Karpenter')
    return { severity: 'note', effect: `The cluster autoscaler does not scale down ${nodes}`, also: '' };
  if (mild || upgrade?.drainSeconds !== undefined)
    return { severity: 'note', effect: `Karpenter does not consolidate ${nodes}`, also: '' };
  const also = ` Or set spec.template.spec.terminationGracePeriod in ${refKey(ref)}, after which the pods are deleted.`;
  return { severity: 'warning', effect: `Karpenter never replaces ${nodes}, even after drift or expiry`, also };
}

function* podViolations(documents: Documents, group: ManagedGroup, pods: readonly Pod[]): Generator<Violation> {
  const pinOf = group.manager === 'Karpenter' ? karpenterPin : autoscalerPin;
  for (const [workload, own] of groupBy(pods, ({ template }) => template.workload)) {
    const pins = own.map((pod) => pinOf(pod, annotationsOf(documents, pod)));
    const pin = pins.find(Boolean);
    if (!pin) continue;
    const nodes = unique(own.filter((_, at) => pins[at]).map(({ node }) => node!.name));
    const { severity, effect, also } = effectOf(group, pin, listOf(nodes));
    yield {
      about: workload,
      severity,
      certainty: 'always',
      nodes,
      message: `${effect}, as ${pin.cause}.`,
      remedy: pin.remedy + also,
    };
  }
}

function* poolViolations({ document, members }: ManagedGroup): Generator<Violation> {
  const pool = document!.object as NodePool;
  const { replicas, limits, disruption } = pool.spec ?? {};
  const shared = { about: aboutOf(document!), certainty: 'always' as const, nodes: members, anyPlacement: true };
  const isZero = ({ nodes = 1, schedule }: { nodes?: string | number; schedule?: string }): boolean =>
    !schedule && scaled(nodes, 100, 'up') === 0;
  const remedy = 'Give the budget of 0 in spec.disruption.budgets a schedule and a duration, or allow one node.';
  if (driftBudgets(pool).some(isZero))
    yield {
      ...shared,
      message:
        'A disruption budget of 0 keeps Karpenter from replacing its nodes when they drift, as they do at an upgrade.',
      remedy,
    };
  else if (disruption?.budgets?.some(isZero))
    yield {
      ...shared,
      severity: 'note',
      message: 'A disruption budget of 0 keeps Karpenter from consolidating its nodes.',
      remedy,
    };
  if (replicas && limits?.['nodes'] !== undefined && amountOf('nodes', limits['nodes']) <= replicas)
    yield {
      ...shared,
      message: `Its limit leaves no room beside its ${replicas} static nodes, so Karpenter cannot start the replacement of one that has drifted.`,
      remedy: `Set spec.limits.nodes to ${replicas + 1} or more.`,
    };
}

function nodeViolations({ manager }: ManagedGroup, nodes: readonly Node[]): Violation[] {
  const isKarpenter = manager === 'Karpenter';
  const key = isKarpenter ? DO_NOT_DISRUPT : `${AUTOSCALER}/scale-down-disabled`;
  return nodes
    .filter(({ document }) => document.object.metadata.annotations?.[key] === 'true')
    .map(({ document, name }) => ({
      about: aboutOf(document),
      severity: isKarpenter ? 'warning' : 'note',
      certainty: 'always',
      nodes: [name],
      message: `Its annotation ${key} keeps ${isKarpenter ? 'Karpenter from replacing it when it drifts' : 'the cluster autoscaler from removing it'}.`,
      remedy: `Remove the annotation ${key} once it has served its purpose.`,
    }));
}

export const nodePinned: Rule = {
  name: 'node-pinned',
  severity: 'warning',
  summary: 'A pod or setting keeps an autoscaler from replacing or removing a node',
  needs: 'pods',
  *check({ cluster, documents, platform, workloads }) {
    const managed = platform.nodeGroups.groups.filter(({ manager, document, autoscaling, minCount = 0, members }) =>
      manager === 'Karpenter' ? document : autoscaling && members.length > minCount,
    );
    if (managed.length === 0) return;
    const movable = workloads
      .filter((workload) => !staysOnNode(workload))
      .flatMap(({ pods }) => [...pods].filter(({ node, terminating }) => node && !terminating));
    const byGroup = groupBy(movable, ({ node }) => cluster.nodeGroups.of(node!)?.ref);
    for (const group of managed) {
      yield* podViolations(documents, group, byGroup.get(group.ref) ?? []);
      if (workloads !== cluster.workloads) continue;
      yield* nodeViolations(
        group,
        group.members.map((name) => cluster.node(name)!),
      );
      if (group.manager === 'Karpenter') yield* poolViolations(group);
    }
  },
};

/** What keeps Karpenter from ever replacing the node, apart from a PodDisruptionBudget. */
export function whyNeverReplaced(
  { documents, platform }: Pick<RuleContext, 'documents' | 'platform'>,
  node: Node,
): { reason: string; remedy: string } | undefined {
  const group = platform.nodeGroups.groups.find(({ members }) => members.includes(node.name))!;
  const [own] = [...nodeViolations(group, [node]), ...(group.document ? poolViolations(group) : [])].filter(
    ({ severity }) => severity !== 'note',
  );
  if (own)
    return {
      reason:
        own.about.ref.kind === 'Node'
          ? `has the annotation ${DO_NOT_DISRUPT}`
          : "is held by its NodePool's budget or limit",
      remedy: own.remedy,
    };
  const holds = (pod: Pod): boolean =>
    annotationsOf(documents, pod)[DO_NOT_DISRUPT] === 'true' && !pod.template.workload.controller.runsToCompletion;
  const workload = group.upgrade?.drainSeconds === undefined ? node.pods.find(holds)?.template.workload : undefined;
  return (
    workload && {
      reason: `runs a pod with the annotation ${DO_NOT_DISRUPT}`,
      remedy: `Remove ${DO_NOT_DISRUPT} from the pod template of ${refKey(workload.ref)}, or set spec.template.spec.terminationGracePeriod in ${refKey(group.ref)}.`,
    }
  );
}
