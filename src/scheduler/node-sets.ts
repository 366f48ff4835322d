import type { Cluster } from '../model/cluster.ts';
import { memo } from '../model/collections.ts';
import { NodeState } from '../model/node.ts';
import type { Taint } from '../model/objects.ts';
import type { Template } from '../model/pod.ts';
import { barringTaints, CORDON_TAINT, LOST_NODE_TAINTS, tolerates } from '../model/taints.ts';
import { Selections } from './selections.ts';

/** The nodes that a template's selectors and tolerations allow. Templates that come out alike share one. */
export interface NodeSet {
  readonly id: number;
  /** By node index: 1 if the node selector and required node affinity match. */
  readonly selected: Uint8Array;
  /** By node index: 1 if the node's fixed taints are tolerated. */
  readonly tolerated: Uint8Array;
  /** The indexes of the nodes that are both. */
  readonly candidates: Int32Array;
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

  constructor(cluster: Cluster) {
    const lists = new Map<string, number>();
    this.selections = new Selections(cluster);
    this.taintListOf = Int32Array.from(cluster.nodes, ({ taints }) =>
      memo(lists, JSON.stringify(taints), () => this.taintLists.push(taints) - 1),
    );
  }

  of(template: Template): NodeSet {
    return this.#byTemplate.get(template) ?? memo(this.#byTemplate, template, () => this.#make(template));
  }

  #make({ spec }: Template): NodeSet {
    const { id, members: selected } = this.selections.ofSpec(spec);
    const lists = this.taintLists.map((taints) => Number(barringTaints(spec.tolerations, taints).length === 0));
    const barredBy =
      (tolerates(spec.tolerations, CORDON_TAINT) ? 0 : NodeState.Cordoned) |
      (barringTaints(spec.tolerations, LOST_NODE_TAINTS).length === 0 ? 0 : NodeState.Unreachable);
    return memo(this.#sets, `${id} ${barredBy} ${lists.join('')}`, () => {
      const tolerated = Uint8Array.from(this.taintListOf, (list) => lists[list]!);
      const candidates = Int32Array.from(selected.keys()).filter((node) => selected[node]! & tolerated[node]!);
      return { id: this.#sets.size, selected, tolerated, candidates, barredBy };
    });
  }
}
