import type { Cluster } from '../model/cluster.ts';
import { memo } from '../model/collections.ts';
import type { NodeSelectorTerm, PodSpec, SelectorRequirement } from '../model/objects.ts';
import { meets, requiredNodeTerms, requirementsOf } from '../model/selector.ts';

/** A set of nodes. Equal sets are one object. */
export interface Selection {
  readonly id: number;
  /** By node index, 1 or 0. */
  readonly members: Uint8Array;
}

/**
 * Evaluates node selectors over all nodes at once. A requirement is tested per label value, not per node, and each
 * combination of sets is worked out once, so thousands of differently written selectors cost little more than one.
 */
export class Selections {
  readonly #cluster: Cluster;
  readonly #byMembers = new Map<string, Selection>();
  readonly #byRecipe = new Map<string, Selection>();

  constructor(cluster: Cluster) {
    this.#cluster = cluster;
  }

  /** The nodes that the node selector and the required node affinity both allow. */
  ofSpec(spec: PodSpec): Selection {
    const selected = requirementsOf({ matchLabels: spec.nodeSelector }).map((each) => this.#ofLabel(each));
    const terms = requiredNodeTerms(spec)?.map((term) => this.ofTerm(term));
    return this.#join('all', terms ? [...selected, this.#join('any', terms)] : selected);
  }

  /** An empty term matches nothing. */
  ofTerm({ matchExpressions = [], matchFields = [] }: NodeSelectorTerm): Selection {
    const parts = [
      ...matchExpressions.map((each) => this.#ofLabel(each)),
      ...matchFields.map((each) => this.#ofName(each)),
    ];
    return this.#join(parts.length > 0 ? 'all' : 'any', parts);
  }

  #ofLabel(requirement: SelectorRequirement): Selection {
    const { key, values, domainOf } = this.#cluster.topology(requirement.key);
    const verdicts = [undefined, ...values].map((value) => Number(meets(requirement, value)));
    return this.#make(`label ${key} ${verdicts.join('')}`, (node) => verdicts[domainOf[node]! + 1] === 1);
  }

  #ofName(requirement: SelectorRequirement): Selection {
    return this.#make(`name ${JSON.stringify(requirement)}`, (node) =>
      meets(requirement, this.#cluster.nodes[node]!.name),
    );
  }

  #join(how: 'all' | 'any', parts: readonly Selection[]): Selection {
    return this.#make(`${how} ${parts.map(({ id }) => id).join()}`, (node) =>
      how === 'all' ? parts.every(({ members }) => members[node]) : parts.some(({ members }) => members[node]),
    );
  }

  #make(recipe: string, has: (node: number) => boolean): Selection {
    return memo(this.#byRecipe, recipe, () => {
      const members = new Uint8Array(this.#cluster.nodes.length).map((_, node) => Number(has(node)));
      return memo(this.#byMembers, members.join(''), () => ({ id: this.#byMembers.size, members }));
    });
  }
}
