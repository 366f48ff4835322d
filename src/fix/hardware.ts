// Says what hardware would resolve a finding that no edit to a manifest fixes. The node count of a pool is that of `size`.
import type { Finding } from '../check/findings.ts';
import { leastThat } from '../model/bisect.ts';
import { groupBy, memo, unique } from '../model/collections.ts';
import { refKey } from '../model/document.ts';
import type { Input } from '../model/document.ts';
import { allocatableOf } from '../model/node.ts';
import type { Node } from '../model/node.ts';
import type { ResourceList } from '../model/objects.ts';
import { podSpecOf } from '../model/pod.ts';
import type { Workload } from '../model/pod.ts';
import { amountOf, formatAmount } from '../model/quantity.ts';
import { podRequests } from '../model/requests.ts';
import { selectsNode } from '../model/selector.ts';
import { barringTaints, isConditionTaint } from '../model/taints.ts';
import { count, listOf } from '../model/words.ts';
import { nodesInPool, poolOf } from '../platforms/node-pool.ts';
import { isArbiter, isMaster } from '../platforms/topology/roles.ts';
import { withNodesAdded } from '../size/added-nodes.ts';
import type { NodeCopies } from '../size/added-nodes.ts';
import { nodesToCopy } from '../size/cloned-pool.ts';
import { size } from '../size/index.ts';
import type { Sizing } from '../size/index.ts';
import type { Survive } from '../size/trial.ts';
import type { InputIndex } from './input-index.ts';
import type { CheckedReport, FixVerifier } from './verifier.ts';

/** Additional nodes that resolve a finding. */
export interface Hardware {
  nodes: number;
  /** The existing nodes that they are copies of, used in rotation. */
  like: string[];
  /** Whether each new node is in its own new zone. */
  newZones?: boolean;
  /** The pod's requests, given when they exceed the allocatable of every existing node. */
  room?: ResourceList;
  /** The question to which `size` gives this answer, and the pool's node count in it. */
  sizing?: { pool: string; survive: Survive; count: number };
  /** Set if that many are enough only as `size` counts them, with the running pods scheduled again. */
  rescheduled?: boolean;
}

/** The rules about what `size` counts, each with the loss that the pool has to survive. */
const SIZED_RULES: Record<string, Survive> = {
  unschedulable: 'none',
  'drain-blocked': 'node',
  'drain-strands': 'node',
  'no-failover-room': 'node',
};
const OTHER_RULES = ['preempts', 'rollout-stalls', 'outage', 'quorum-lost', 'ineffective-spread'];
const MOST = { kinds: 3, zones: 2, nodes: 128, sizings: 3 };

export function describeHardware({ nodes, like, newZones, room, sizing, rescheduled }: Hardware): string {
  const amounts = Object.entries(room ?? {}).map(([resource, amount]) => `${amount} ${resource}`);
  const where = newZones ? `, ${nodes > 1 ? 'each ' : ''}in a new zone` : '';
  const larger = room ? `, but larger: one pod needs ${listOf(amounts)}` : '';
  const sized = sizing
    ? ` \`stowage size --pool ${sizing.pool} --survive ${sizing.survive}\` gives ${count(sizing.count, 'node')} in all.`
    : '';
  if (nodes === 0) return `The pool has enough nodes if its running pods are scheduled again.${sized}`;
  const moved = rescheduled ? ', if the running pods are also scheduled again' : '';
  return `More nodes would fix it: ${count(nodes, 'more node')} like ${listOf(like)}${where}${larger}${moved}.${sized}`;
}

function isZoneLoss(finding: Finding | undefined): boolean {
  return finding?.rule === 'no-failover-room' && finding.message.includes('Losing zone ');
}

function usableNodes(workload: Workload, nodes: readonly Node[]): Node[] {
  const pod = podSpecOf(workload);
  const usable = nodes.filter(
    (node) =>
      !isArbiter(node) && selectsNode(pod, node) && barringTaints(pod.tolerations, node.taints).every(isConditionTaint),
  );
  // A copy of a control-plane node would be one more member of etcd.
  const workers = usable.filter((node) => !isMaster(node));
  return workers.length > 0 ? workers : usable;
}

/** The name by which `size` knows a pool of only these nodes: a pool's own, or a label that they all have. */
function poolNameOf(usable: readonly Node[], nodes: readonly Node[]): string | undefined {
  const allowed = new Set(usable);
  const pools = [...groupBy(usable, poolOf)].sort(([, a], [, b]) => b.length - a.length).map(([name]) => name);
  const labels = Object.entries(usable[0]!.labels)
    .filter(([key, value]) => usable.every((node) => node.labels[key] === value))
    .filter(([, value]) => value !== usable[0]!.name);
  return [...pools, ...labels.map((entry) => entry.join('='))].find((name) => {
    const members = nodesInPool(nodes, name);
    return members.length > 0 && members.every((node) => node.sized && allowed.has(node));
  });
}

/** The nodes worth trying where `size` has no answer: each kind alone, all kinds together, and new zones. */
function copiesToTry(usable: readonly Node[], { nodes: named }: Finding): NodeCopies[] {
  const kinds = groupBy(
    unique([...usable.filter(({ name }) => named.includes(name)), ...usable]),
    ({ zone, roles, document }) => `${zone} ${roles.join()} ${document.object.status?.allocatable?.['cpu']}`,
  );
  const models = [...kinds.values()].map(([node]) => node!).slice(0, MOST.kinds);
  return [
    ...models.map((node) => ({ like: [node] })),
    ...(models.length > 1 ? [{ like: models }] : []),
    { like: models.slice(0, 1), newZones: true },
  ];
}

function keyOf({ like, newZones, room }: NodeCopies, nodes: number): string {
  return JSON.stringify([nodes, like.map(({ name }) => name), newZones, [...(room ?? [])]]);
}

function toHardware({ like, newZones, room }: NodeCopies, nodes: number): Hardware {
  const amounts = [...(room ?? [])].map(([resource, amount]) => [resource, formatAmount(resource, amount)] as const);
  return {
    nodes,
    like: unique(like.slice(0, nodes).map(({ name }) => name)),
    ...(newZones && { newZones }),
    ...(room && { room: Object.fromEntries(amounts) }),
  };
}

/** Advises on the nodes of one shape. A check with the nodes added confirms that they bear on the finding. */
export class HardwareAdvisor {
  readonly #inputIndex: InputIndex;
  readonly #verifier: FixVerifier;
  readonly #input: Input;
  readonly #reports = new Map<string, CheckedReport>();
  /** Thousands of findings ask about the same few sets of nodes. */
  readonly #usable = new Map<string, readonly Node[]>();
  readonly #pools = new Map<readonly Node[], { name: string | undefined }>();
  readonly #copies = new Map<string, NodeCopies>();
  readonly #sizings = new Map<string, Sizing>();

  constructor(inputIndex: InputIndex, verifier: FixVerifier, input: Input) {
    this.#inputIndex = inputIndex;
    this.#verifier = verifier;
    this.#input = input;
  }

  hardwareFor(finding: Finding): Hardware | undefined {
    const { rule, object } = finding;
    const workload = this.#inputIndex.workload(object);
    if (!workload || workload.controller.perNode || !(rule in SIZED_RULES || OTHER_RULES.includes(rule)))
      return undefined;
    const { nodeSelector, affinity, tolerations } = podSpecOf(workload);
    const steering = JSON.stringify([nodeSelector, affinity?.nodeAffinity, tolerations]);
    const usable = memo(this.#usable, steering, () => usableNodes(workload, this.#inputIndex.nodes));
    if (usable.length === 0) return undefined;
    const room = podRequests(podSpecOf(workload));
    const tooSmall = ({ sized, document }: Node): boolean =>
      sized && [...room].some(([name, amount]) => amount > amountOf(name, allocatableOf(document.object)[name]));
    if (usable.every(tooSmall)) return this.#fewest(finding, [{ like: usable.slice(0, 1), room }]);
    // With a second node it would be another shape.
    if (this.#inputIndex.shape === 'single') return undefined;
    return this.#moreLike(finding, usable);
  }

  #moreLike(finding: Finding, usable: readonly Node[]): Hardware | undefined {
    const survive = isZoneLoss(finding) ? 'zone' : SIZED_RULES[finding.rule];
    const sized = survive ? this.#fromSize(finding, usable, survive) : this.#fromShortage(finding, usable);
    if (sized) return sized === 'no-help' ? undefined : sized;
    return this.#fewest(finding, copiesToTry(usable, finding));
  }

  /** What `size` says of the workload's pool, unless it leaves the workload out or counts something else. */
  #sizing({ object }: Finding, usable: readonly Node[], survive: Survive): (Sizing & { count: number }) | undefined {
    const { nodes, options } = this.#inputIndex;
    const { name: pool } = memo(this.#pools, usable, () => ({ name: poolNameOf(usable, nodes) }));
    if (pool === undefined || (survive === 'zone' && unique(nodes.flatMap(({ zone }) => zone ?? [])).length < 2))
      return undefined;
    const key = `${pool} ${survive}`;
    if (this.#verifier.left <= 0 && this.#sizings.size >= MOST.sizings && !this.#sizings.has(key)) return undefined;
    const sizing = memo(this.#sizings, key, () => size(this.#input, { ...options, pool, survive }));
    const total = sizing.count ?? sizing.countForTheRest;
    const isLeftOut = [...sizing.beyondHelp, ...sizing.leftOut].some((each) => refKey(each.object) === refKey(object));
    return total === undefined || isLeftOut ? undefined : { ...sizing, count: total };
  }

  /** A pool that is too small for its pods needs those nodes anyway, so no smaller count is given for another finding. */
  #fromShortage(finding: Finding, usable: readonly Node[]): Hardware | undefined {
    if (!this.#verifier.first.report.findings.some(({ rule }) => rule === 'unschedulable')) return undefined;
    const sized = this.#fromSize(finding, usable, 'none');
    return typeof sized === 'object' && !sized.rescheduled ? sized : undefined;
  }

  #fromSize(finding: Finding, usable: readonly Node[], survive: Survive): Hardware | 'no-help' | undefined {
    const sizing = this.#sizing(finding, usable, survive);
    if (!sizing) return undefined;
    const { nodes, prepared } = this.#inputIndex;
    const members = nodesInPool(nodes, sizing.pool!);
    if (members.length !== sizing.current) return undefined;
    const copies = (more: number): NodeCopies =>
      memo(this.#copies, `${sizing.pool} ${more}`, () => ({ like: nodesToCopy(prepared.world, members, more) }));
    const more = Math.max(0, sizing.count - sizing.current);
    const hardware = {
      ...toHardware(copies(more), more),
      sizing: { pool: sizing.pool!, survive, count: sizing.count },
    };
    const left = more > 0 ? this.#left(finding, copies(more), more) : finding;
    if (!left) return hardware;
    if (survive === 'node' && isZoneLoss(left)) return this.#fromSize(finding, usable, 'zone');
    const plenty = more + this.#plenty(finding);
    if (!this.#left(finding, copies(plenty), plenty)) return { ...hardware, rescheduled: true };
    if (more === 0) return undefined;
    // With no check left to tell, a shortage of capacity is still what `size` counts.
    return finding.rule === 'no-failover-room' &&
      !this.#reports.has(keyOf(copies(plenty), plenty)) &&
      /lack capacity/.test(finding.message)
      ? { ...hardware, rescheduled: true }
      : 'no-help';
  }

  #plenty({ object }: Finding): number {
    return Math.min(
      MOST.nodes,
      Math.max(this.#inputIndex.workload(object)!.replicas, this.#inputIndex.nodes.length) + 1,
    );
  }

  #fewest(finding: Finding, choices: readonly NodeCopies[]): Hardware | undefined {
    let best: Hardware | undefined;
    for (const copies of choices) {
      if (best && (copies.newZones || best.nodes === 1)) break;
      const most = best ? best.nodes - 1 : copies.newZones ? MOST.zones : this.#plenty(finding);
      const clears = (nodes: number): boolean => !this.#left(finding, copies, nodes);
      // One node is the usual answer, and the most tells whether any number is enough.
      const nodes = clears(1) || clears(most) ? leastThat(clears, { least: 1, most, start: 1 }) : undefined;
      if (nodes) best = toHardware(copies, nodes);
    }
    return best;
  }

  /** The finding as it is with the nodes added. Once the checks have run out, it is taken to remain. */
  #left(finding: Finding, copies: NodeCopies, nodes: number): Finding | undefined {
    const { options } = this.#inputIndex;
    const key = keyOf(copies, nodes);
    if (this.#verifier.left <= 0 && !this.#reports.has(key)) return finding;
    const checked = memo(this.#reports, key, () =>
      this.#verifier.check(withNodesAdded(this.#input, options, copies, nodes), [options.topology]),
    );
    return checked.unresolved(finding, this.#verifier.first);
  }
}
