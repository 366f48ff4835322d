import { groupBy, memo, unique } from '../model/collections.ts';
import { aboutOf, refKey } from '../model/document.ts';
import type { Node } from '../model/node.ts';
import type { Taint } from '../model/objects.ts';
import { staysOnNode } from '../model/pod.ts';
import type { Template } from '../model/pod.ts';
import { allNodeTerms, requirementsOf } from '../model/selector.ts';
import { formatTaint, tolerates } from '../model/taints.ts';
import { count, listOf, shellWord } from '../model/words.ts';
import { OWN_POOL, SHARED_POOL } from '../placement/hosted-profile.ts';
import { isExclusiveTaint } from '../placement/pool.ts';
import { DedicatedPools, isPoolKey, isPoolTaint, toleratesByName } from './shared/dedicated-pools.ts';
import type { Rule, RuleContext, Violation } from './shared/rule.ts';

function drainCommand(nodes: readonly string[]): string {
  const name = shellWord(nodes[0]!);
  const rest = nodes.length > 1 ? `; then the same for ${listOf(nodes.slice(1))}, one at a time` : '';
  return `kubectl drain ${name} --ignore-daemonsets --delete-emptydir-data && kubectl uncordon ${name}${rest}`;
}

function poolName(taint: Taint): string {
  return isExclusiveTaint(taint) ? `the pool of Placement ${taint.value}` : `the pool tainted ${formatTaint(taint)}`;
}

/** The pool taints that some workload is meant to tolerate. Any other taint may only be there to take a node out of service. */
function claimedTaints({ cluster }: RuleContext, pools: DedicatedPools): Set<string> {
  const taints = new Map(
    cluster.nodes.flatMap((node) => node.taints.filter(isPoolTaint)).map((taint) => [formatTaint(taint), taint]),
  );
  const byKey = groupBy(
    pools.movable.flatMap(({ spec }) => spec.tolerations ?? []),
    ({ key }) => key,
  );
  const isClaimed = (taint: Taint): boolean =>
    isExclusiveTaint(taint) || [OWN_POOL, SHARED_POOL].includes(taint.key) || tolerates(byKey.get(taint.key), taint);
  return new Set([...taints].filter(([, taint]) => isClaimed(taint)).map(([key]) => key));
}

/** NoSchedule evicts nothing, so pods that came before the taint stay. */
function* leftoverPods({ cluster }: RuleContext, claimed: Set<string>): Generator<Violation> {
  const found = cluster.nodes.flatMap((node) => {
    const taints = node.taints.filter((taint) => taint.effect === 'NoSchedule' && claimed.has(formatTaint(taint)));
    return (taints.length > 0 ? node.pods : []).flatMap(({ template: { spec, workload }, terminating, nodeName }) => {
      const taint = taints.find((each) => !tolerates(spec.tolerations, each));
      const placedByHand = nodeName !== undefined && !workload.controller.bare;
      return taint && !terminating && !placedByHand && !staysOnNode(workload) ? { workload, node, taint } : [];
    });
  });
  for (const [workload, own] of groupBy(found, (each) => each.workload)) {
    const nodes = unique(own.map(({ node }) => node.name));
    const bare = workload.controller.bare
      ? ' This pod has no controller, so the drain needs --force, and nothing replaces it.'
      : '';
    yield {
      certainty: 'always',
      about: workload,
      nodes,
      restsOn: ['placement'],
      message: `It still has ${count(own.length, 'pod')} on ${listOf(nodes)}, in ${poolName(own[0]!.taint)}: a NoSchedule taint keeps new pods out, but evicts none.`,
      remedy: `Move the pods out with: ${drainCommand(nodes)}.${bare}`,
    };
  }
}

/** Workloads that tolerate the taint without being meant for the pool. */
function* unintendedWorkloads(
  { platform, documents }: RuleContext,
  pools: DedicatedPools,
  claimed: Set<string>,
): Generator<Violation> {
  const declared = new Set(documents.of('Placement', 'stowage.dev').map(({ object }) => object.metadata.name));
  for (const template of pools.movable) {
    const { workload, spec } = template;
    const eligible = pools.eligibleNodesOf(template);
    if (eligible.pools.length === 0 || platform.owns(workload)) continue;
    const isUnintended = (taint: Taint): boolean =>
      isExclusiveTaint(taint) && declared.has(taint.value ?? '')
        ? !toleratesByName(spec.tolerations, taint) ||
          pools.placementsOf(template).every((placement) => !placement.spec.nodes && !placement.spec.tolerations)
        : eligible.open.length > 0 && claimed.has(formatTaint(taint)) && !toleratesByName(spec.tolerations, taint);
    const entered = eligible.pools.filter(({ taint }) => isUnintended(taint));
    if (entered.length === 0) continue;
    const nodes = unique(entered.flatMap((pool) => pool.nodes.map(({ name }) => name)));
    const inside = new Set(nodes);
    const occupied = unique(
      [...workload.pods].flatMap(({ node, source }) => (source && node && inside.has(node.name) ? node.name : [])),
    );
    const { taint } = entered[0]!;
    const how = toleratesByName(spec.tolerations, taint)
      ? 'it tolerates the taint, though no Placement puts it there'
      : 'its toleration has no key, and so matches every taint';
    yield {
      certainty: 'always',
      about: pools.editable(workload),
      nodes,
      message: `It can be scheduled in ${poolName(taint)}, on ${listOf(nodes)}: ${how}.`,
      remedy: `Limit its tolerations to the taints that it needs, or admit it with a Placement of mode Allow.${occupied.length > 0 ? ` Then move the pods out with: ${drainCommand(occupied)}.` : ''}`,
    };
  }
}

/** The taints that a workload expects on the nodes that it selects: it has a toleration with the label's key or value. */
function expectedTaints({ spec }: Template): [label: string, Taint][] {
  const wanted = requirementsOf({
    matchLabels: spec.nodeSelector,
    matchExpressions: allNodeTerms(spec).flatMap((term) => term.matchExpressions ?? []),
  });
  return wanted.flatMap(({ key: label, operator, values = [''] }) => {
    if ((operator !== 'In' && operator !== 'Exists') || !isPoolKey(label)) return [];
    return values.flatMap((value) => {
      const distinctive = !['', 'true', 'yes'].includes(value);
      const paired = spec.tolerations?.find((each) => each.key === label || (distinctive && each.value === value));
      if (!paired?.key || !isPoolKey(paired.key) || paired.effect === 'PreferNoSchedule') return [];
      const taint: Taint = { key: paired.key, value: paired.value ?? value, effect: paired.effect || 'NoSchedule' };
      return [[`${label}=${value}`, taint] satisfies [string, Taint]];
    });
  });
}

/** For each label that reserves nodes for some pods: those nodes, and the taint that they should have. */
function labelledPools({ cluster, platform }: RuleContext, pools: DedicatedPools): [string, Node[], Taint][] {
  const expected = new Map(pools.movable.filter(({ workload }) => !platform.owns(workload)).flatMap(expectedTaints));
  const labelled = new Map<string, Node[]>();
  for (const node of cluster.nodes) {
    for (const [key, value] of Object.entries(node.labels)) {
      const label = `${key}=${value}`;
      if (key === OWN_POOL || label === `${SHARED_POOL}=true`)
        expected.set(label, { key, value, effect: 'NoSchedule' });
      if (expected.has(label)) memo(labelled, label, () => []).push(node);
    }
  }
  return [...labelled].map(([label, nodes]) => [label, nodes, expected.get(label)!]);
}

function isOpen(node: Node): boolean {
  return node.taints.every(({ effect }) => effect === 'PreferNoSchedule');
}

/** Nodes that are labelled for some pods, but lack the taint that would keep the others out. */
function* untainted(context: RuleContext, pools: DedicatedPools): Generator<Violation> {
  const { cluster, world } = context;
  const labelled = labelledPools(context, pools);
  if (labelled.length === 0) return;
  const openNodes = cluster.nodes.filter(isOpen).length;
  const bySet = [...groupBy(pools.movable, (template) => world.scheduler.nodeSets.of(template))];
  for (const [label, members, taint] of labelled) {
    // Where the label is on every untainted node, other pods have nowhere else to be.
    if (openNodes > 0 && members.filter(isOpen).length === openNodes) continue;
    const bare = members.filter((node) => !node.taints.some((each) => each.key === taint.key && isPoolTaint(each)));
    // A tainted node is exposed only if it is reserved for one hosted control plane, as the others tolerate the shared taint.
    const exposed = bare.filter((node) => isOpen(node) || taint.key === OWN_POOL);
    const outsider = bySet
      .filter(([set]) => exposed.some(({ index }) => set.selected[index] && set.tolerated[index]))
      .flatMap(([, templates]) => templates.find(({ spec }) => !tolerates(spec.tolerations, taint)) ?? [])[0];
    const nodes = outsider ? exposed : exposed.filter(isOpen);
    if (nodes.length === 0) continue;
    const names = nodes.map(({ name }) => name);
    const occupied = nodes.filter(({ pods }) =>
      pods.some(
        ({ source, template }) =>
          source && !staysOnNode(template.workload) && !tolerates(template.spec.tolerations, taint),
      ),
    );
    const such = outsider ? `, such as those of ${refKey(outsider.workload.ref)},` : '';
    const clear =
      occupied.length > 0 ? ` Then move the pods out with: ${drainCommand(occupied.map(({ name }) => name))}.` : '';
    yield {
      certainty: 'always',
      about: aboutOf(nodes[0]!.document),
      nodes: names,
      message: `The label ${label} reserves ${listOf(names)}, but only a taint keeps pods out: other pods${such} can be scheduled there.`,
      remedy: `Use a Placement with exclusive: true, or run: kubectl taint nodes -l ${shellWord(label)} ${shellWord(formatTaint(taint))} --overwrite.${clear}`,
    };
  }
}

export const notExclusive: Rule = {
  name: 'not-exclusive',
  severity: 'warning',
  summary: 'Other pods can be scheduled in a dedicated pool, or still run there',
  needs: 'nodes',
  *check(context) {
    const pools = new DedicatedPools(context);
    const claimed = claimedTaints(context, pools);
    if (claimed.size > 0) yield* [...leftoverPods(context, claimed), ...unintendedWorkloads(context, pools, claimed)];
    yield* untainted(context, pools);
  },
};
