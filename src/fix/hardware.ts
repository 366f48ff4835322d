// Estimates how many more nodes would resolve a finding that no edit to a manifest fixes.
import type { Finding } from '../check/findings.ts';
import { bisect } from '../model/bisect.ts';
import { cloneNode } from '../model/clone-node.ts';
import { groupBy, memo, unique } from '../model/collections.ts';
import type { Document, Input } from '../model/document.ts';
import { allocatableOf } from '../model/node.ts';
import type { Node } from '../model/node.ts';
import { BETA_ZONE, ZONE } from '../model/objects.ts';
import type { NodeObject, ResourceList } from '../model/objects.ts';
import { podSpecOf } from '../model/pod.ts';
import { amountOf, formatAmount } from '../model/quantity.ts';
import { podRequests } from '../model/requests.ts';
import { selectsNode } from '../model/selector.ts';
import { barringTaints, isConditionTaint } from '../model/taints.ts';
import { count, listOf } from '../model/words.ts';
import { withShape } from '../platforms/shape.ts';
import { isArbiter, isMaster } from '../platforms/topology/roles.ts';
import type { Options } from '../prepare/prepare.ts';
import type { InputIndex } from './input-index.ts';
import type { CheckedReport, FixVerifier } from './verifier.ts';

/** Additional nodes that were verified to resolve a finding. */
export interface Hardware {
  nodes: number;
  /** The existing nodes that they are copies of, used in rotation. */
  like: string[];
  /** Whether each new node is in its own new zone. */
  newZones?: boolean;
  /** The pod's requests, given when they exceed the allocatable of every existing node. */
  room?: ResourceList;
}

interface NodeOption {
  like: Node[];
  newZones?: boolean;
  room?: Map<string, number>;
}

const CAPACITY_RULES = ['unschedulable', 'drain-blocked', 'drain-strands', 'rollout-stalls', 'no-failover-room'];
const FAILURE_DOMAIN_RULES = ['outage', 'quorum-lost', 'ineffective-spread'];
const MAX_NODE_KINDS = 3;
const MAX_ADDED_ZONES = 2;
const MAX_ADDED_NODES = 128;

function copyOf({ like, newZones, room }: NodeOption, at: number): Document {
  const { document, taints } = like[at % like.length]!;
  const { metadata } = document.object;
  const name = `added-node-${at + 1}`;
  const zone = `added-zone-${at + 1}`;
  const allocatable = { ...allocatableOf(document.object) };
  for (const [resource, amount] of room ?? []) {
    const total = amountOf(resource, allocatable[resource]) + amount;
    allocatable[resource] = resource === 'cpu' ? `${total}m` : total;
  }
  const zones = newZones ? { [ZONE]: zone, ...(metadata.labels?.[BETA_ZONE] && { [BETA_ZONE]: zone }) } : {};
  const { labels, annotations } = metadata;
  const model: NodeObject = {
    ...document.object,
    metadata: { name: metadata.name, labels, annotations },
    spec: { taints: [...taints] },
    status: { allocatable },
  };
  const object = cloneNode(model, name, { ...labels, ...zones });
  return { object, source: document.source, generated: document.generated };
}

export function describeHardware({ nodes, like, newZones, room }: Hardware): string {
  const amounts = Object.entries(room ?? {}).map(([resource, amount]) => `${amount} ${resource}`);
  const where = newZones ? `, ${nodes > 1 ? 'each ' : ''}in a new zone` : '';
  const size = room ? `, but larger: one pod needs ${listOf(amounts)}` : '';
  return `${count(nodes, 'more node')} like ${listOf(like)}${where}${size}`;
}

/** Finds how many more nodes would clear a finding, by adding copies of those that its pods can use. */
export class NodeEstimator {
  readonly #inputIndex: InputIndex;
  readonly #verifier: FixVerifier;
  readonly #input: Input;
  readonly #options: Options;
  readonly #reports = new Map<string, CheckedReport>();

  constructor(inputIndex: InputIndex, verifier: FixVerifier, input: Input, options: Options) {
    this.#inputIndex = inputIndex;
    this.#verifier = verifier;
    this.#input = input;
    this.#options = options;
  }

  hardwareFor(finding: Finding): Hardware | undefined {
    let best: { option: NodeOption; nodes: number } | undefined;
    for (const option of this.#nodeOptions(finding)) {
      if (best && (option.room || option.newZones)) break;
      const replicas = this.#inputIndex.workload(finding.object)!.replicas;
      const plenty = option.newZones
        ? MAX_ADDED_ZONES
        : Math.min(MAX_ADDED_NODES, Math.max(replicas, this.#inputIndex.nodes.length) + 1);
      const nodes = this.#fewest(finding, option, best ? best.nodes - 1 : plenty);
      if (nodes) best = { option, nodes };
    }
    if (!best) return undefined;
    const { like, newZones, room } = best.option;
    const amounts = [...(room ?? [])].map(([resource, amount]) => [resource, formatAmount(resource, amount)] as const);
    return {
      nodes: best.nodes,
      like: like.slice(0, best.nodes).map(({ name }) => name),
      ...(newZones && { newZones }),
      ...(room && { room: Object.fromEntries(amounts) }),
    };
  }

  #nodeOptions({ rule, object, nodes: named }: Finding): NodeOption[] {
    const workload = this.#inputIndex.workload(object);
    const needsCapacity = CAPACITY_RULES.includes(rule);
    if (!workload || workload.controller.perNode || !(needsCapacity || FAILURE_DOMAIN_RULES.includes(rule))) return [];
    const pod = podSpecOf(workload);
    const usable = this.#inputIndex.nodes.filter(
      (node) =>
        !isArbiter(node) &&
        selectsNode(pod, node) &&
        barringTaints(pod.tolerations, node.taints).every(isConditionTaint),
    );
    // A copy of a control-plane node would be one more member of etcd.
    const workers = usable.filter((node) => !isMaster(node));
    const pool = workers.length > 0 ? workers : usable;
    const ordered = unique([...pool.filter(({ name }) => named.includes(name)), ...pool]);
    const kinds = groupBy(
      ordered,
      ({ zone, roles, document }) => `${zone} ${roles.join()} ${document.object.status?.allocatable?.['cpu']}`,
    );
    const models = [...kinds.values()].map(([node]) => node!).slice(0, MAX_NODE_KINDS);
    if (models.length === 0) return [];
    const first = models.slice(0, 1);
    const room = podRequests(pod);
    const tooSmall = ({ sized, document: { object: node } }: Node): boolean =>
      sized && [...room].some(([name, amount]) => amount > amountOf(name, allocatableOf(node)[name]));
    if (needsCapacity && pool.every(tooSmall)) return [{ like: first, room }];
    return [
      ...models.map((node) => ({ like: [node] })),
      ...(models.length > 1 ? [{ like: models }] : []),
      { like: first, newZones: true },
    ];
  }

  /** Tries one node first, as that is the usual answer, and then the maximum, to learn whether any number is enough. */
  #fewest(finding: Finding, option: NodeOption, most: number): number | undefined {
    const clears = (nodes: number): boolean => {
      const checked = this.#with(option, nodes);
      return checked !== undefined && !checked.remains(finding);
    };
    if (most < 1) return undefined;
    if (clears(1)) return 1;
    if (!clears(most)) return undefined;
    return bisect(clears, { low: 1, high: most }, ({ low, high }) => Math.min(2 * low, (low + high) >> 1)).high;
  }

  #with(option: NodeOption, nodes: number): CheckedReport | undefined {
    const key = JSON.stringify([nodes, option.like.map(({ name }) => name), option.newZones, [...(option.room ?? [])]]);
    if (this.#verifier.left <= 0) return this.#reports.get(key);
    return memo(this.#reports, key, () => {
      // `--shape` generates nodes only for an input that has none, so it is expanded before any are added.
      const { documents } = withShape(this.#input.documents, this.#options);
      const added = Array.from({ length: nodes }, (_, at) => copyOf(option, at));
      return this.#verifier.check({ ...this.#input, documents: [...documents, ...added] });
    });
  }
}
