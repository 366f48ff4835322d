import type { Cluster } from '../model/cluster.ts';
import { memo, sum } from '../model/collections.ts';
import type { Node } from '../model/node.ts';
import type { Template } from '../model/pod.ts';
import { preferredNodeTerms, selectsNode, termMatches } from '../model/selector.ts';
import { formatTaint } from '../model/taints.ts';
import { count, listOf } from '../model/words.ts';
import { DedicatedPools, isPoolTaint, toleratesByName } from './shared/dedicated-pools.ts';
import type { Reach } from './shared/dedicated-pools.ts';
import type { Rule, RuleContext, Violation } from './shared/rule.ts';

type Verdict = Omit<Violation, 'about'>;

/** Whether something other than its node rules holds it: a device that only the pool has, or another pod. */
function isHeld(cluster: Cluster, { requests, spec }: Template, { open }: Reach): boolean {
  if (spec.affinity?.podAffinity?.requiredDuringSchedulingIgnoredDuringExecution?.length) return true;
  return requests.some(({ resource, amount }) =>
    open.every(({ index }) => cluster.resources[resource]!.allocatable[index]! < amount),
  );
}

function judge(template: Template, reach: Reach): Verdict | undefined {
  const { tolerations } = template.spec;
  const pools = reach.pools.filter(({ taint }) => toleratesByName(tolerations, taint));
  if (pools.length === 0) return undefined;
  const inside = [...new Set(pools.flatMap(({ nodes }) => nodes))];
  const preferred = preferredNodeTerms(template.spec);
  const pull = (node: Node): number =>
    sum(preferred, ({ weight, preference }) => (termMatches(preference, node) ? weight : 0));
  const weakest = reach.open.reduce((least, node) => Math.min(least, pull(node)), Infinity);
  const taints = listOf(pools.map(({ taint }) => formatTaint(taint)));
  const others = count(reach.open.length, 'other node');
  const nodes = inside.map(({ name }) => name);
  if (inside.some((node) => pull(node) > weakest)) {
    return {
      severity: 'note',
      nodes,
      message: `It prefers the nodes tainted ${taints}, but a preference is not a guarantee: when they are full or drained, or score lower, it lands on ${others} and stays there.`,
      remedy: 'If it must not spill, select those nodes: a node selector, or a Placement with mode: Require.',
    };
  }
  // It has chosen among the open nodes, so the pool is only its fallback.
  if (reach.open.some((node) => pull(node) > weakest)) return undefined;
  return {
    nodes,
    message: `It tolerates ${taints}, so it can run on ${listOf(nodes)}, but nothing draws it there: it may as well land on ${others}.`,
    remedy:
      'Label those nodes and select them, by hand or with a Placement of mode Require or Prefer. If "can" is all that is meant, say so with mode: Allow.',
  };
}

/** On a described cluster, a selector on the user's own label is taken as met, and so is not on the pod. */
function selectsAbsentLabel({ cluster }: RuleContext, { workload }: Template): boolean {
  const written = workload.spec?.template.spec ?? {};
  return Boolean(cluster.nodes[0]?.document.generated) && !cluster.nodes.some((node) => selectsNode(written, node));
}

export const notConfined: Rule = {
  name: 'not-confined',
  severity: 'warning',
  summary: 'A workload may enter a dedicated pool, yet nothing draws it there',
  needs: 'nodes',
  *check(context) {
    const { cluster, platform } = context;
    if (!cluster.nodes.some(({ taints }) => taints.some(isPoolTaint))) return;
    const pools = new DedicatedPools(context);
    const verdicts = new Map<Reach, Map<string, Verdict | null>>();
    for (const template of pools.movable) {
      const { workload, spec } = template;
      const reach = pools.reachOf(template);
      if (reach.dedicated.length === 0 || reach.open.length === 0 || platform.owns(workload)) continue;
      const alike = JSON.stringify([spec.tolerations, spec.affinity?.nodeAffinity]);
      const verdict = memo(
        memo(verdicts, reach, () => new Map()),
        alike,
        () => judge(template, reach) ?? null,
      );
      if (!verdict || isHeld(cluster, template, reach) || selectsAbsentLabel(context, template)) continue;
      if (pools.placementsOf(template).some((placement) => placement.spec.mode === 'Allow')) continue;
      yield { ...verdict, about: pools.editable(workload) };
    }
  },
};
