import { memo } from './collections.ts';
import type { Documents } from './document.ts';
import { InputError } from './errors.ts';
import { Journal } from './journal.ts';
import { MAX_NODES } from './limits.ts';
import { MostFree } from './most-free.ts';
import { type Launch, launchedNode, type NodeGroup, NodeGroups } from './node-group.ts';
import { allocatableOf, initialState, makeNode, type Node, NodeState, TopologyDomains } from './node.ts';
import type { NodeObject, Taint } from './objects.ts';
import { amountOf } from './quantity.ts';
import { CORDON_TAINT, LOST_NODE_TAINTS } from './taints.ts';

/** What a node of unknown size has of everything. A hundred times it is still an exact number. */
const BOUNDLESS = 2 ** 46;

/** One resource across all nodes, by node index. */
export interface Resource {
  readonly name: string;
  readonly allocatable: Float64Array;
  readonly requested: Float64Array;
  /** No node has ever had less free, so a request of no more than this fits them all. */
  leastFree: number;
  /** Nor has any ever been smaller. */
  smallest: number;
  readonly mostFree: MostFree;
}

/** Is told that the last node has come or gone. It is how a table by node index stays right. */
export type NodeFollower = (node: Node, by: 1 | -1) => void;

/**
 * The nodes of a cluster, with their state, size and topology. A scenario adds nodes at the end of the list, and undo
 * takes them off again, so an index always names the same node for as long as that exists.
 */
export class Nodes {
  readonly journal = new Journal();
  readonly nodeGroups: NodeGroups;
  /** How many of `nodes` the input has. */
  readonly given: number;
  /** The length of a table by node index, which leaves room for the nodes that may be added. */
  readonly slots: number;
  /** `NodeState` bits, by node index. */
  readonly state: Uint8Array;
  /** By node index, 1 while it has an upgrade's soft taint. */
  readonly outdated: Uint8Array;
  outdatedCount = 0;
  /** By node index, a count that rises whenever a pod comes or goes there, or a PodDisruptionBudget read for it changes. */
  readonly turnover: Float64Array;
  /** The nodes whose state is not 0. */
  readonly altered = new Set<Node>();
  readonly resources: Resource[] = [];
  /** The extended resources that a DeviceClass supplies. Devices are not counted, so a node that lists none has enough. */
  readonly deviceResources: ReadonlySet<string>;
  /** The zones that are lost as a whole, in which no node can be added. */
  lostZones: readonly string[] = [];
  /** Another object for each set of nodes that exist, as a key for what follows from them. */
  membership: object = {};
  /** The same for the nodes and their states. */
  condition: object = {};
  /** Told of each node whose pods or state change, undo included. */
  onChange: ((node: Node) => void) | undefined;

  readonly #nodes: Node[];
  readonly #byName: Map<string, Node>;
  readonly #topologies = new Map<string, TopologyDomains>();
  readonly #followers: NodeFollower[] = [];

  constructor(documents: Documents, groups: readonly NodeGroup[], deviceResources: ReadonlySet<string> = new Set()) {
    this.deviceResources = deviceResources;
    const nodes = documents.of<NodeObject>('Node');
    if (nodes.length > MAX_NODES) throw new InputError(`${nodes.length} nodes are more than the limit of ${MAX_NODES}`);
    this.nodeGroups = new NodeGroups(groups, this.journal);
    this.given = nodes.length;
    this.slots = nodes.length + this.nodeGroups.spareNodes(nodes.length);
    this.#nodes = nodes.map(makeNode);
    this.#byName = new Map(this.#nodes.map((node) => [node.name, node]));
    this.state = new Uint8Array(this.slots);
    this.outdated = new Uint8Array(this.slots);
    this.turnover = new Float64Array(this.slots);
    for (const node of this.#nodes) this.#putState(node, initialState(node.document.object));
    for (const name of ['cpu', 'memory', 'pods']) this.resourceIndex(name);
  }

  /** By index. A deleted node keeps its place. */
  get nodes(): readonly Node[] {
    return this.#nodes;
  }

  /** The nodes that are not deleted. */
  present(): readonly Node[] {
    const isDeleted = (node: Node): boolean => this.is(node, NodeState.Deleted);
    return [...this.altered].some(isDeleted) ? this.#nodes.filter((node) => !isDeleted(node)) : this.#nodes;
  }

  /** The nodes that scenarios have added, in order. */
  get added(): Node[] {
    return this.#nodes.slice(this.given);
  }

  node(name: string | undefined): Node | undefined {
    return name === undefined ? undefined : this.#byName.get(name);
  }

  topology(key: string): TopologyDomains {
    return memo(this.#topologies, key, () => new TopologyDomains(key, this.#nodes, this.slots));
  }

  resourceIndex(name: string): number {
    const known = this.resources.findIndex((resource) => resource.name === name);
    if (known >= 0) return known;
    const [allocatable, requested] = [new Float64Array(this.slots), new Float64Array(this.slots)];
    const resource = {
      name,
      allocatable,
      requested,
      leastFree: Infinity,
      smallest: Infinity,
      mostFree: new MostFree(allocatable, requested),
    };
    for (const node of this.#nodes) measure(resource, node, this.deviceResources);
    return this.resources.push(resource) - 1;
  }

  is(node: Node, state: number): boolean {
    return (this.state[node.index]! & state) !== 0;
  }

  /** Whether the node's kubelet answers. */
  isUp(node: Node): boolean {
    return node.ready && !this.is(node, NodeState.Unreachable | NodeState.Deleted);
  }

  taintsOf(node: Node): Taint[] {
    const cordon = this.is(node, NodeState.CordonTaint) ? [CORDON_TAINT] : [];
    return [...node.taints, ...cordon, ...(this.is(node, NodeState.Unreachable) ? LOST_NODE_TAINTS : [])];
  }

  setState(node: Node, state: number, on: boolean): void {
    const before = this.state[node.index]!;
    this.#putState(node, on ? before | state : before & ~state);
    this.journal.record(() => this.#putState(node, before));
    this.journal.assign(this, 'condition', {});
  }

  /** Gives the node a PreferNoSchedule taint that says it is yet to be updated, or takes that away. */
  setOutdated(node: Node, on: boolean): void {
    const before = this.outdated[node.index]!;
    this.outdated[node.index] = Number(on);
    this.journal.assign(this, 'outdatedCount', this.outdatedCount + Number(on) - before);
    this.journal.record(() => (this.outdated[node.index] = before));
  }

  loseZone(zone: string): void {
    this.journal.assign(this, 'lostZones', [...this.lostZones, zone]);
  }

  follow(follower: NodeFollower): void {
    this.#followers.push(follower);
  }

  /** Adds an empty, Ready node. It checks no limit of the group. */
  addNode(launch: Launch): Node {
    const index = this.#nodes.length;
    const { group } = launch.template;
    if (index >= this.slots)
      throw new InputError(`the pods need more than the limit of ${index - this.given} new nodes`, group.source);
    let name = `${group.name}-new-${index - this.given + 1}`;
    while (this.#byName.has(name)) name += 'x';
    const node = { ...makeNode(launchedNode(launch, name), index), launch };
    for (const resource of this.resources) measure(resource, node, this.deviceResources);
    this.turnover[index]!++;
    this.#nodes.push(node);
    this.#byName.set(name, node);
    this.#tell(node, 1);
    this.journal.record(() => {
      this.#nodes.pop();
      this.#byName.delete(name);
      this.#tell(node, -1);
    });
    this.nodeGroups.count(node, 1);
    this.journal.assign(this, 'condition', {});
    this.journal.assign(this, 'membership', {});
    return node;
  }

  /** Deletes the Node object. Its pods must be gone. */
  deleteNode(node: Node): void {
    this.setState(node, NodeState.Deleted, true);
    this.nodeGroups.count(node, -1);
    this.journal.assign(this, 'membership', {});
  }

  #tell(node: Node, by: 1 | -1): void {
    for (const topology of this.#topologies.values()) topology.count(node, by);
    for (const follower of this.#followers) follower(node, by);
  }

  #putState(node: Node, state: number): void {
    this.state[node.index] = state;
    if (state === 0) this.altered.delete(node);
    else this.altered.add(node);
    this.onChange?.(node);
  }
}

function measure(resource: Resource, { index, sized, document }: Node, unlisted: ReadonlySet<string>): void {
  const listed = amountOf(resource.name, allocatableOf(document.object)[resource.name]);
  const amount = !sized || (listed === 0 && unlisted.has(resource.name)) ? BOUNDLESS : listed;
  resource.allocatable[index] = amount;
  resource.smallest = Math.min(resource.smallest, amount);
  resource.mostFree.changed(index);
  resource.leastFree = Math.min(resource.leastFree, amount);
}
