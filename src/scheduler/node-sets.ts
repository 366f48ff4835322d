import type { Cluster } from '../model/cluster.ts';
import { memo } from '../model/collections.ts';
import type { GroupTemplate } from '../model/node-group.ts';
import { NodeState } from '../model/node.ts';
import type { Taint } from '../model/objects.ts';
import type { Template } from '../model/pod.ts';
import { DEFAULT_PROFILE } from '../model/profile.ts';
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
  /** By template id, whether such nodes would be selected. */
  readonly willSelect: readonly boolean[];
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

  readonly #asWritten = new Map<Template, NodeSet>();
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

  /** By the pod's own selectors and tolerations, whatever its profile adds or turns off. */
  asWritten(template: Template): NodeSet {
    if (template.profile === DEFAULT_PROFILE) return this.of(template);
    return memo(this.#asWritten, template, () => this.#make({ spec: template.spec, profile: DEFAULT_PROFILE }));
  }

  #make({ spec, profile }: Pick<Template, 'spec' | 'profile'>): NodeSet {
    const selection = this.selections.underProfile(spec, profile);
    const bars = (taints: readonly Taint[]): boolean =>
      !profile.noFilter.has('TaintToleration') && barringTaints(spec.tolerations, taints).length > 0;
    const lists = this.taintLists.map((taints) => Number(!bars(taints)));
    const heedsCordon = !profile.noFilter.has('NodeUnschedulable') && !tolerates(spec.tolerations, CORDON_TAINT);
    const barredBy =
      NodeState.Deleted |
      (heedsCordon ? NodeState.Unschedulable : 0) |
      (bars([CORDON_TAINT]) ? NodeState.CordonTaint : 0) |
      (bars(LOST_NODE_TAINTS) ? NodeState.Unreachable : 0);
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
      willSelect: future,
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
