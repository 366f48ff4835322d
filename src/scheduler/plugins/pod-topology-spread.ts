import type { Cluster } from '../../model/cluster.ts';
import { memo } from '../../model/collections.ts';
import type { TopologyDomains } from '../../model/node.ts';
import { HOSTNAME, ZONE } from '../../model/objects.ts';
import type { Spread, Template } from '../../model/pod.ts';
import { defaultSelector } from '../../model/template.ts';
import { readsLabels } from '../declaration.ts';
import { outside, sumByDomain } from '../framework.ts';
import type { Context, DomainScores, FilterPlugin, Plugin, ScorePlugin } from '../framework.ts';
import { countByDomain, isHard, leastCount } from '../spread-domains.ts';

const SKEWED = "node(s) didn't match pod topology spread constraints";

function filter({ spreadDomains }: Context): FilterPlugin {
  return ({ template }) => {
    const hard = template.spread.filter(isHard);
    if (hard.length === 0) return undefined;
    const rules = hard.map((spread) => {
      const domains = spreadDomains.of(template, spread, hard);
      const counts = countByDomain(spread, domains);
      const least = leastCount(spread, domains, counts);
      const closed = new Uint8Array(spread.topology.values.length + 1).fill(1, 0, 1);
      for (const [domain, count] of counts)
        closed[domain + 1] = Number(count + spread.self - least > spread.constraint.maxSkew);
      return { spread, domains, counts, least, closed, domainOf: spread.topology.domainOf };
    });
    const broken = (node: number): (typeof rules)[number] | undefined => {
      for (const rule of rules) if (rule.closed[rule.domainOf[node]! + 1] === 1) return rule;
      return undefined;
    };
    return {
      passes: (node) => broken(node) === undefined,
      narrow: (nodes) => rules.reduce((left, { domainOf, closed }) => outside(left, domainOf, closed), nodes),
      likeness: hard.every(({ topology }) => topology.complete) ? 'all' : undefined,
      reject: ({ index }) => {
        const { spread, domains, counts, least, domainOf } = broken(index)!;
        const { key, values } = spread.topology;
        const domain = domainOf[index]!;
        if (domain < 0) {
          const details = (): string[] => [`the node has no ${key} label`];
          return { reasons: [`${SKEWED} (missing required label)`], resolvable: false, details };
        }
        const details = (): string[] => {
          const emptiest = values.find((_, other) => domains.has(other) && (counts.get(other) ?? 0) === least);
          const floor = emptiest === undefined ? 'there are fewer domains than minDomains' : `${emptiest} has ${least}`;
          return [
            `${key}=${values[domain]} has ${counts.get(domain)} matching and ${floor}; maxSkew is ${spread.constraint.maxSkew}`,
          ];
        };
        return { reasons: [SKEWED], resolvable: true, details };
      },
    };
  };
}

/** A pod with no constraints of its own is spread from the others of its controller and Services. */
function systemDefaults(cluster: Cluster, template: Template): Spread[] {
  const { namespace, profile } = template;
  const selector = profile.args.defaultingType === 'List' ? undefined : defaultSelector(cluster, template);
  if (!selector) return [];
  const group = cluster.groups.group({ selector, namespaces: [namespace] });
  return Object.entries({ [HOSTNAME]: 3, [ZONE]: 5 }).map(([topologyKey, maxSkew]) => ({
    constraint: { topologyKey, maxSkew, whenUnsatisfiable: 'ScheduleAnyway' },
    topology: cluster.topology(topologyKey),
    group,
    self: 1,
  }));
}

/** The raw score of a node that lacks a label. Adding to it leaves it so. */
const IGNORED = -Infinity;

function score({ cluster, spreadDomains }: Context): ScorePlugin {
  const soft = new Map<Template, Spread[]>();
  // Scratch space, by node or by domain, plus one; the first slot stands for "no such label".
  const tables: Float64Array[] = [];
  const seen = new Uint8Array(cluster.slots + 1);

  const domainsAmong = (nodes: Int32Array, { topology }: Spread): number => {
    const { domainOf, values, complete } = topology;
    const most = values.length + Number(!complete);
    let size = 0;
    seen.fill(0, 0, values.length + 1);
    for (let at = 0; at < nodes.length && size < most; at++) {
      const slot = domainOf[nodes[at]!]! + 1;
      if (seen[slot] === 1) continue;
      seen[slot] = 1;
      size++;
    }
    return size;
  };

  // Hosts are counted node by node, even where two nodes carry the same label.
  const hosts = new Map<TopologyDomains, Int32Array>();
  const hostsOf = (topology: TopologyDomains): Int32Array =>
    memo(hosts, topology, () => topology.domainOf.map((domain, node) => (domain < 0 ? domain : node)));

  return {
    weight: 2,
    score: ({ template }, nodes, out) => {
      const explicit = template.spread.length > 0;
      const spreads = memo(soft, template, () =>
        explicit ? template.spread.filter((spread) => !isHard(spread)) : systemDefaults(cluster, template),
      );
      if (spreads.length === 0) return undefined;
      if (spreads.every(({ group, topology }) => topology.complete && !group?.active.size)) return 100;
      const together = explicit ? spreads : [];
      const scored = together.reduce(
        (left, { topology: { complete, domainOf } }) => (complete ? left : left.filter((node) => domainOf[node]! >= 0)),
        nodes,
      );
      const parts = spreads.map((spread, at): DomainScores => {
        const { topology, constraint, group } = spread;
        const byNode = topology.key === HOSTNAME;
        const weight = Math.log((byNode ? scored.length : domainsAmong(scored, spread)) + 2);
        const offset = constraint.maxSkew - 1;
        const table = (tables[at] ??= new Float64Array(cluster.slots + 1));
        table.fill(offset, 1, (byNode ? cluster.nodes : topology.values).length + 1);
        table[0] = explicit ? IGNORED : 0;
        if (byNode) for (const [{ index }, pods] of group?.active ?? []) table[index + 1] = pods * weight + offset;
        else
          for (const [domain, pods] of countByDomain(spread, spreadDomains.of(template, spread, together)))
            table[domain + 1] = pods * weight + offset;
        return { domainOf: byNode ? hostsOf(topology) : topology.domainOf, table };
      });
      const { least, most } = sumByDomain(out, nodes, parts);
      return invert(out, nodes.length, Math.floor(least + 0.5), Math.floor(most + 0.5));
    },
  };
}

/** Rounds the raw scores, and gives the lowest 100. */
function invert(out: Float64Array, length: number, lowest: number, highest: number): Float64Array {
  // Most nodes share a few raw scores, so the last is kept.
  let last = IGNORED;
  let score = 0;
  for (let at = 0; at < length; at++) {
    const raw = out[at]!;
    if (raw !== last) {
      last = raw;
      const above = Math.floor(raw + 0.5) - lowest;
      score = raw === IGNORED ? 0 : highest === 0 ? 100 : Math.floor((100 * (highest - above)) / highest);
    }
    out[at] = score;
  }
  return out;
}

export const podTopologySpread: Plugin = {
  name: 'PodTopologySpread',
  filter,
  score,
  declares: {
    // The emptiest domain sets the limit for all the others.
    scope: 'cluster',
    holds: ({ groups }) => groups,
    watches: ({ spread }) => spread.filter(isHard).flatMap(({ group }) => group ?? []),
    constraints: ({ template }) => template.spread.filter(isHard).map((spread) => ({ kind: 'skew', spread })),
    reads: readsLabels,
    lingers: () => false,
    countsNodes: ({ spread }) => spread.some((each) => isHard(each) && each.constraint.nodeTaintsPolicy === 'Honor'),
  },
};
