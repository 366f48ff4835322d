// Checks the load on the control-plane nodes that remain after one of them is lost.
import { etcdQuorum } from '../../control-plane/etcd-quorum.ts';
import { CLUSTER_REF } from '../../model/document.ts';
import type { Node } from '../../model/node.ts';
import { amountOf, formatAmount } from '../../model/quantity.ts';
import { count } from '../../model/words.ts';
import { countNodes, isArbiter, isMaster } from '../../platforms/topology/roles.ts';
import type { RuleContext, Violation } from './rule.ts';

/** OpenShift's documented size of each control-plane node, for up to so many workers. */
const SIZING = [
  { workers: 24, cpu: 4, memory: 16 },
  { workers: 120, cpu: 8, memory: 32 },
  { workers: 252, cpu: 16, memory: 64 },
  { workers: Infinity, cpu: 16, memory: 96 },
];

/** A Node reports less than its machine has, and its allocatable less again. */
const REPORTED_SHARE = 0.85;

function sizeOf({ document }: Node, resource: string): number {
  const { capacity, allocatable } = document.object.status ?? {};
  return amountOf(resource, (capacity ?? allocatable)?.[resource]);
}

/** Masters that are too small to serve every worker once another is down. */
export function survivorLoadViolations({ cluster, platform }: Pick<RuleContext, 'cluster' | 'platform'>): Violation[] {
  const { masters, arbiters, workers } = countNodes(cluster.nodes);
  const needs = SIZING.find((row) => workers <= row.workers)!;
  // The first row is the minimum for any master, which matters here only if one is left to carry workers alone.
  const applies = needs !== SIZING[0] || (masters === 2 && workers > 0);
  if (masters < 2 || !applies || (platform.name !== 'OpenShift' && arbiters === 0)) return [];
  const small = cluster.nodes.filter((node) => {
    const share = node.document.generated ? 1 : REPORTED_SHARE;
    const lacks = sizeOf(node, 'cpu') < needs.cpu * 1000 * share || sizeOf(node, 'memory') < needs.memory * 1e9 * share;
    return isMaster(node) && node.sized && lacks;
  });
  const [first] = small;
  if (!first) return [];
  const serves = masters === 2 ? 'one API server serves' : `${masters - 1} API servers serve`;
  const has = `${formatAmount('cpu', sizeOf(first, 'cpu'))} CPUs and ${formatAmount('memory', sizeOf(first, 'memory'))}`;
  const size = `${needs.cpu} CPUs and ${needs.memory} GB`;
  return [
    {
      about: { ref: CLUSTER_REF, source: first.document.source },
      nodes: small.map(({ name }) => name),
      message: `With one master down, ${serves} ${count(workers, 'worker')}. The documented size for that many is ${size}, and ${first.name} has ${has}.`,
      remedy: `Give each master ${size} or more, and keep its use under ${masters === 2 ? 45 : 60}%, so that it can take on the load of another.`,
      certainty: 'always',
      anyPlacement: true,
    },
  ];
}

/** What an arbiter cluster is left with after the one loss that it survives. */
export function degradedViolations({ cluster, world }: RuleContext): Violation[] {
  const arbiter = cluster.nodes.find(isArbiter);
  const { members, left, needed } = etcdQuorum(world);
  if (!arbiter || members !== 3 || left !== members) return [];
  const message = [
    `Losing either master or the arbiter keeps etcd's quorum, with ${needed} of ${members} members and none to spare.`,
    'Without a master, one API server takes all the load, and second replicas that need a master stay Pending.',
    'Without the arbiter, both API servers carry on.',
    "Either way no other etcd node may be drained until it is back: the etcd guard's PodDisruptionBudget refuses the eviction, and a second loss stops the API.",
  ].join(' ');
  return [
    {
      about: { ref: CLUSTER_REF, source: arbiter.document.source },
      nodes: cluster.nodes.filter((node) => isMaster(node) || isArbiter(node)).map(({ name }) => name),
      severity: 'note',
      message,
      remedy:
        'No change is needed, as an arbiter topology works this way. Bring a lost node back before any maintenance or upgrade.',
      certainty: 'always',
      anyPlacement: true,
    },
  ];
}
