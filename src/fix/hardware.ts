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
import type { Scene } from './input-index.ts';
import type { CheckedReport, FixVerifier } from './verifier.ts';

/** Nodes whose addition a check has shown to clear a finding. */
export interface Hardware {
  nodes: number;
  /** The nodes that they are copies of, in turn. */
  like: string[];
  /** Each lies in a zone of its own, which the cluster does not have yet. */
  newZones?: boolean;
  /** What each needs for the pod alone, where no present node has that much. */
  room?: ResourceList;
}

interface Offer {
  like: Node[];
  newZones?: boolean;
  room?: Map<string, number>;
}

const FOR_ROOM = ['unschedulable', 'drain-blocked', 'drain-strands', 'rollout-stalls', 'no-failover-room'];
const FOR_DOMAINS = ['outage', 'quorum-lost', 'ineffective-spread'];
const MOST_MODELS = 3;
const MOST_ZONES = 2;
const MOST_NODES = 128;

function copyOf({ like, newZones, room }: Offer, at: number): Document {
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
  readonly #scene: Scene;
  readonly #judge: FixVerifier;
  readonly #input: Input;
  readonly #options: Options;
  readonly #verdicts = new Map<string, CheckedReport>();

  constructor(scene: Scene, judge: FixVerifier, input: Input, options: Options) {
    this.#scene = scene;
    this.#judge = judge;
    this.#input = input;
    this.#options = options;
  }

  hardwareFor(finding: Finding): Hardware | undefined {
    let best: { offer: Offer; nodes: number } | undefined;
    for (const offer of this.#offers(finding)) {
      if (best && (offer.room || offer.newZones)) break;
      const replicas = this.#scene.workload(finding.object)!.replicas;
      const plenty = offer.newZones
        ? MOST_ZONES
        : Math.min(MOST_NODES, Math.max(replicas, this.#scene.nodes.length) + 1);
      const nodes = this.#fewest(finding, offer, best ? best.nodes - 1 : plenty);
      if (nodes) best = { offer, nodes };
    }
    if (!best) return undefined;
    const { like, newZones, room } = best.offer;
    const amounts = [...(room ?? [])].map(([resource, amount]) => [resource, formatAmount(resource, amount)] as const);
    return {
      nodes: best.nodes,
      like: like.slice(0, best.nodes).map(({ name }) => name),
      ...(newZones && { newZones }),
      ...(room && { room: Object.fromEntries(amounts) }),
    };
  }

  #offers({ rule, object, nodes: named }: Finding): Offer[] {
    const workload = this.#scene.workload(object);
    const forRoom = FOR_ROOM.includes(rule);
    if (!workload || workload.controller.perNode || !(forRoom || FOR_DOMAINS.includes(rule))) return [];
    const pod = podSpecOf(workload);
    const usable = this.#scene.nodes.filter(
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
    const models = [...kinds.values()].map(([node]) => node!).slice(0, MOST_MODELS);
    if (models.length === 0) return [];
    const first = models.slice(0, 1);
    const room = podRequests(pod);
    const tooSmall = ({ sized, document: { object: node } }: Node): boolean =>
      sized && [...room].some(([name, amount]) => amount > amountOf(name, allocatableOf(node)[name]));
    if (forRoom && pool.every(tooSmall)) return [{ like: first, room }];
    return [
      ...models.map((node) => ({ like: [node] })),
      ...(models.length > 1 ? [{ like: models }] : []),
      { like: first, newZones: true },
    ];
  }

  /** One node is the usual answer, so that is tried first; then the most, to learn whether any number will do. */
  #fewest(finding: Finding, offer: Offer, most: number): number | undefined {
    const clears = (nodes: number): boolean => {
      const verdict = this.#with(offer, nodes);
      return verdict !== undefined && !verdict.remains(finding);
    };
    if (most < 1) return undefined;
    if (clears(1)) return 1;
    if (!clears(most)) return undefined;
    return bisect(clears, { low: 1, high: most }, ({ low, high }) => Math.min(2 * low, (low + high) >> 1)).high;
  }

  #with(offer: Offer, nodes: number): CheckedReport | undefined {
    const key = JSON.stringify([nodes, offer.like.map(({ name }) => name), offer.newZones, [...(offer.room ?? [])]]);
    if (this.#judge.left <= 0) return this.#verdicts.get(key);
    return memo(this.#verdicts, key, () => {
      // A shape supplies nodes only to an input that has none, so it is expanded before any are added.
      const { documents } = withShape(this.#input.documents, this.#options);
      const added = Array.from({ length: nodes }, (_, at) => copyOf(offer, at));
      return this.#judge.check({ ...this.#input, documents: [...documents, ...added] });
    });
  }
}
