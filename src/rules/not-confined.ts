import type { Cluster } from '../model/cluster.ts';
import { memo, sum } from '../model/collections.ts';
import type { Node } from '../model/node.ts';
import type { Template } from '../model/pod.ts';
import { preferredNodeTerms, selectsNode, termMatches } from '../model/selector.ts';
import { formatTaint } from '../model/taints.ts';
import { count, listOf } from '../model/words.ts';
import { DedicatedPools, isPoolTaint, toleratesByName } from './shared/dedicated-pools.ts';
import type { EligibleNodes } from './shared/dedicated-pools.ts';
import type { Rule, RuleContext, Violation } from './shared/rule.ts';

type Diagnosis = Omit<Violation, 'about' | 'certainty'>;

/** Whether something other than node affinity keeps it in the pool: a resource that only the pool has, or pod affinity. */
function isConfinedOtherwise(cluster: Cluster, { requests, spec }: Template, { open }: EligibleNodes): boolean {
  if (spec.affinity?.podAffinity?.requiredDuringSchedulingIgnoredDuringExecution?.length) return true;
  return requests.some(({ resource, amount }) =>
    open.every(({ index }) => cluster.resources[resource]!.allocatable[index]! < amount),
  );
}

function diagnose(template: Template, eligible: EligibleNodes): Diagnosis | undefined {
  const { tolerations } = template.spec;
  const pools = eligible.pools.filter(({ taint }) => toleratesByName(tolerations, taint));
  if (pools.length === 0) return undefined;
  const inside = [...new Set(pools.flatMap(({ nodes }) => nodes))];
  const preferred = preferredNodeTerms(template.spec);
  const preferenceScore = (node: Node): number =>
    sum(preferred, ({ weight, preference }) => (termMatches(preference, node) ? weight : 0));
  const lowest = eligible.open.reduce((least, node) => Math.min(least, preferenceScore(node)), Infinity);
  const taints = listOf(pools.map(({ taint }) => formatTaint(taint)));
  const others = count(eligible.open.length, 'other node');
  const nodes = inside.map(({ name }) => name);
  if (inside.some((node) => preferenceScore(node) > lowest)) {
    return {
      severity: 'note',
      nodes,
      message: `It prefers the nodes tainted ${taints}, but a preference is not a guarantee: when they are full or drained, or score lower, it is scheduled on ${others} and stays there.`,
      remedy:
        'If it must run only on those nodes, select them with a nodeSelector, or use a Placement with mode: Require.',
    };
  }
  // It prefers some of the untainted nodes, so the pool is only its fallback.
  if (eligible.open.some((node) => preferenceScore(node) > lowest)) return undefined;
  return {
    nodes,
    message: `It tolerates ${taints}, so it can run on ${listOf(nodes)}, but it neither selects nor prefers those nodes, so it can also be scheduled on ${others}.`,
    remedy:
      'Label those nodes and select them, with a nodeSelector or with a Placement of mode Require or Prefer. If it is only meant to be allowed there, use a Placement with mode: Allow.',
  };
}

/** On nodes generated from a Topology, a selector on the user's own label is assumed to match, and is dropped from the pod. */
function selectsAbsentLabel({ cluster }: RuleContext, { workload }: Template): boolean {
  const written = workload.spec?.template.spec ?? {};
  return Boolean(cluster.nodes[0]?.document.generated) && !cluster.nodes.some((node) => selectsNode(written, node));
}

export const notConfined: Rule = {
  name: 'not-confined',
  severity: 'warning',
  summary: 'A workload tolerates the taint of a dedicated pool, but does not select its nodes',
  needs: 'nodes',
  *check(context) {
    const { cluster, platform } = context;
    if (!cluster.nodes.some(({ taints }) => taints.some(isPoolTaint))) return;
    const pools = new DedicatedPools(context);
    const diagnoses = new Map<EligibleNodes, Map<string, Diagnosis | null>>();
    for (const template of pools.movable) {
      const { workload, spec } = template;
      const eligible = pools.eligibleNodesOf(template);
      if (eligible.dedicated.length === 0 || eligible.open.length === 0 || platform.owns(workload)) continue;
      const key = JSON.stringify([spec.tolerations, spec.affinity?.nodeAffinity]);
      const diagnosis = memo(
        memo(diagnoses, eligible, () => new Map()),
        key,
        () => diagnose(template, eligible) ?? null,
      );
      if (!diagnosis || isConfinedOtherwise(cluster, template, eligible) || selectsAbsentLabel(context, template))
        continue;
      if (pools.placementsOf(template).some((placement) => placement.spec.mode === 'Allow')) continue;
      yield { ...diagnosis, about: pools.editable(workload), certainty: 'always' };
    }
  },
};
