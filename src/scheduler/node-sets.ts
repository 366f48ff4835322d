import type { Cluster } from '../model/cluster.ts';
import { memo } from '../model/collections.ts';
import type { GroupTemplate } from '../model/node-group.ts';
import { NodeState } from '../model/node.ts';
import type { Taint } from '../model/objects.ts';
import type { Template } from '../model/pod.ts';
import { barringTaints, CORDON_TAINT, LOST_NODE_TAINTS, tolerates } from '../model/taints.ts';
import { type Selection, Selections } from './selections.ts';

/** The nodes that a template's selectors and tolerations allow. Templates that come out alike share one. */
export interface NodeSet {
  readonly id: number;
  /** By node index: 1 if the node selector and required node affinity match. */
  readonly selected: Uint8Array;
  /** By node index: 1 if the node's fixed taints are tolerated. */
  readonly tolerated: Uint8Array;
  /** The indexes of the nodes that are both. */
  candidates: Int32Array;
  /** The templates of node groups whose nodes would be both. */
  readonly future: readonly GroupTemplate[];
  /** The `NodeState` bits that keep the pod off a node. */
  readonly barredBy: number;
}

/** Works out the filters that no scenario changes once per template, and mostly once per cluster. */
export class NodeSets {
  /** The distinct lists of taints, which are few, and the list of each node. */
  readonly taintLists: (readonly Taint[])[] = [];
  readonly taintListOf: Int32Array;
  readonly selections: Selections;
  readonly #byTemplate = new Map<Template, NodeSet>();

  readonly #sets = new Map<string, NodeSet>();
  readonly #cluster: Cluster;
  /** By the id of a node group's template. */
  readonly #futureLists: number[];

  constructor(cluster: Cluster) {
    const lists = new Map<string, number>();
    const listOf = ({ taints }: { taints: readonly Taint[] }): number =>
      memo(lists, JSON.stringify(taints), () => this.taintLists.push(taints) - 1);
    this.#cluster = cluster;
    this.selections = new Selections(cluster);
    this.taintListOf = new Int32Array(cluster.slots);
    this.taintListOf.set(cluster.nodes.map(listOf));
    this.#futureLists = cluster.nodeGroups.templates.map(listOf);
    cluster.follow(({ index, launch }) => (this.taintListOf[index] = this.#futureLists[launch!.template.id]!));
  }

  of(template: Template): NodeSet {
    return this.#byTemplate.get(template) ?? memo(this.#byTemplate, template, () => this.#make(template));
  }

  #make({ spec }: Template): NodeSet {
    const selection = this.selections.ofSpec(spec);
    const lists = this.taintLists.map((taints) => Number(barringTaints(spec.tolerations, taints).length === 0));
    const barredBy =
      NodeState.Deleted |
      (tolerates(spec.tolerations, CORDON_TAINT) ? 0 : NodeState.Cordoned) |
      (barringTaints(spec.tolerations, LOST_NODE_TAINTS).length === 0 ? 0 : NodeState.Unreachable);
    return memo(this.#sets, `${selection.id} ${barredBy} ${lists.join('')}`, () =>
      this.#follow(selection, lists, barredBy),
    );
  }

  /** `lists` says which lists of taints are tolerated. */
  #follow({ members: selected, future }: Selection, lists: readonly number[], barredBy: number): NodeSet {
    const { nodes, slots, nodeGroups } = this.#cluster;
    const [tolerated, indexes] = [new Uint8Array(slots), new Int32Array(slots)];
    let length = 0;
    const count = (index: number, by: 1 | -1): void => {
      tolerated[index] = lists[this.taintListOf[index]!]!;
      if (!(selected[index]! & tolerated[index])) return;
      if (by > 0) indexes[length] = index;
      length += by;
    };
    for (const { index } of nodes) count(index, 1);
    const set: NodeSet = {
      id: this.#sets.size,
      selected,
      tolerated,
      candidates: indexes.subarray(0, length),
      future: nodeGroups.templates.filter(({ id }) => future[id] && lists[this.#futureLists[id]!]),
      barredBy,
    };
    const before: Int32Array[] = [];
    this.#cluster.follow(({ index }, by) => {
      count(index, by);
      // Undo gives back the very same list, since callers key on it.
      if (by > 0) before.push(set.candidates);
      set.candidates = (by < 0 ? before.pop() : undefined) ?? indexes.subarray(0, length);
    });
    return set;
  }
}
