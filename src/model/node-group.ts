// A set of like nodes that something can add to, shrink or replace. Every platform's own form becomes this one.
import { memo, sum } from './collections.ts';
import type { Document, ObjectRef, Source } from './document.ts';
import type { Journal } from './journal.ts';
import { MAX_NODES } from './limits.ts';
import type { Node } from './node.ts';
import { HOSTNAME } from './objects.ts';
import type { Labels, NodeObject, ResourceList, Taint } from './objects.ts';
import type { Edit } from './patch.ts';
import { amountOf } from './quantity.ts';

/** One size of machine. */
export interface MachineSize {
  /** The instance type, where it is known. */
  name?: string;
  capacity: ResourceList;
  allocatable: ResourceList;
}

/** What a new node looks like once it is Ready. A group has one for each zone, and for each choice that a selector can tell apart. */
export interface NodeTemplate {
  labels: Labels;
  /** Without the taints that go when the node has started. */
  taints: readonly Taint[];
  /** Smallest first. It is empty where the size is not known. */
  sizes: readonly MachineSize[];
  /** The labels, besides the hostname, that hold the node's own name. */
  nameLabels?: readonly string[];
  /** A node of the input whose CSI drivers it has too. */
  like?: string;
}

/** A ceiling on growth. Groups that share one list the same object. */
export interface NodeLimit {
  /** `nodes`, or a resource of the nodes' capacity. */
  resource: string;
  /** In the scheduler's units. */
  most: number;
  /** What the nodes of the input use of it. */
  used: number;
  /** Where it is set, such as `spec.limits.cpu` of a NodePool. */
  object: ObjectRef;
  field: string;
  /** The edit that sets it to another amount. Absent if it is set outside the cluster. */
  raise?: (most: number) => { document: Document; edit: Edit };
}

export interface Autoscaling {
  limits: readonly NodeLimit[];
  /** The groups of a higher weight are tried first. */
  weight?: number;
  /** A pod of a lower priority gets no new node. */
  minPriority?: number;
  /** Whether it replaces a deleted node only for Pending pods, as it keeps no count of nodes. */
  onDemand?: boolean;
  /** Whether it adds nodes so as to meet preferred anti-affinity and soft spread constraints. */
  honorsPreferences?: boolean;
}

export interface NodeGroup {
  name: string;
  /** The object that a person edits. */
  ref: ObjectRef;
  source: Source;
  /** The names of its nodes in the input. */
  members: readonly string[];
  templates: readonly NodeTemplate[];
  minCount?: number;
  /** How long after a node is lost its platform deletes it. Absent if the Node object stays. */
  repairSeconds?: number;
  /** Absent if nothing adds nodes for Pending pods. */
  autoscaling?: Autoscaling;
  /** Where the labels and sizes of its new nodes are declared, as a remedy names the place after "in". */
  declaredIn?: { labels?: string; sizes?: string };
}

/** A template with its group. `id` is its place in `NodeGroups.templates`. */
export interface GroupTemplate extends NodeTemplate {
  readonly id: number;
  readonly group: NodeGroup;
}

/** Where a node that a scenario added came from. */
export interface Launch {
  template: GroupTemplate;
  size: MachineSize;
}

/** Beyond doubling the cluster, one scenario may add this many nodes. */
const SPARE_NODES = 5000;

/** How much of a limit a node of this size uses. */
export function chargeOf({ resource }: Pick<NodeLimit, 'resource'>, capacity: ResourceList): number {
  return resource === 'nodes' ? 1 : amountOf(resource, capacity[resource]);
}

/** The labels of a node that is made from the template. */
export function labelsFor({ labels, nameLabels = [] }: NodeTemplate, name: string): Labels {
  return { ...labels, ...Object.fromEntries([HOSTNAME, ...nameLabels].map((key) => [key, name])) };
}

export function launchedNode({ template, size }: Launch, name: string): Document<NodeObject> {
  const object = {
    apiVersion: 'v1',
    kind: 'Node',
    metadata: { name, labels: labelsFor(template, name) },
    spec: { taints: [...template.taints] },
    status: { capacity: size.capacity, allocatable: size.allocatable },
  };
  return { object, source: template.group.source, generated: true };
}

/** A cluster's node groups, and how much of their limits is used as nodes come and go. */
export class NodeGroups {
  readonly all: readonly NodeGroup[];
  readonly templates: readonly GroupTemplate[];
  /** Those of the groups that grow for Pending pods. */
  readonly autoscaled: readonly GroupTemplate[];
  readonly #journal: Journal;
  readonly #byMember = new Map<string, NodeGroup>();
  readonly #used = new Map<NodeLimit, number>();

  constructor(groups: readonly NodeGroup[], journal: Journal) {
    this.all = groups;
    this.#journal = journal;
    this.templates = groups
      .flatMap((group) => group.templates.map((template) => ({ ...template, group })))
      .map((template, id) => ({ ...template, id }));
    this.autoscaled = this.templates.filter(({ group }) => group.autoscaling);
    for (const group of groups) for (const name of group.members) memo(this.#byMember, name, () => group);
  }

  /** How many nodes may be added to a cluster of this many. A group that is not autoscaled can still replace each member, with a surge. */
  spareNodes(nodes: number): number {
    const fixed = sum(this.all, ({ members }) => members.length + 1);
    return Math.min(MAX_NODES - nodes, this.autoscaled.length > 0 ? nodes + SPARE_NODES : 3 * fixed);
  }

  of(node: Node): NodeGroup | undefined {
    return node.launch?.template.group ?? this.#byMember.get(node.name);
  }

  left(limit: NodeLimit): number {
    return limit.most - (this.#used.get(limit) ?? limit.used);
  }

  /** Counts a node that comes or goes against its group's limits. */
  count(node: Node, by: 1 | -1): void {
    const { capacity, allocatable = {} } = node.document.object.status ?? {};
    for (const limit of this.of(node)?.autoscaling?.limits ?? []) {
      const used = limit.most - this.left(limit) + by * chargeOf(limit, capacity ?? allocatable);
      this.#journal.set(this.#used, limit, used);
    }
  }
}
