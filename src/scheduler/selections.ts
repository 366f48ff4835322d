import type { Cluster } from '../model/cluster.ts';
import { memo } from '../model/collections.ts';
import { labelsFor } from '../model/node-group.ts';
import type { NodeSelectorTerm, PodSpec, SelectorRequirement } from '../model/objects.ts';
import type { Profile } from '../model/profile.ts';
import { labelOf, meets, requiredNodeTerms, requirementsOf } from '../model/selector.ts';

/** Stands for the name of any new node, which no selector can know. */
const NEW_NAME = '(new)';

/** A set of nodes. Equal sets are one object. */
export interface Selection {
  readonly id: number;
  /** By node index, 1 or 0. */
  readonly members: Uint8Array;
  /** By the id of a node group's template, whether the nodes that are made from it are members. */
  readonly future: readonly boolean[];
}

/** The nodes that the required terms name, if every one of them names its nodes. */
export function nodesNamedBy(spec: PodSpec): string[] | undefined {
  const terms = requiredNodeTerms(spec);
  if (!terms?.length) return undefined;
  const names: string[] = [];
  for (const { matchFields = [] } of terms) {
    const lists = matchFields.filter(({ operator }) => operator === 'In').map(({ values = [] }) => values);
    if (lists.length === 0) return undefined;
    names.push(...lists.reduce((common, list) => common.filter((name) => list.includes(name))));
  }
  return names;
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
    cluster.follow(({ index, launch }) => {
      for (const { members, future } of this.#byMembers.values()) members[index] = Number(future[launch!.template.id]);
    });
  }

  /** The nodes that the node selector and the required node affinity both allow. */
  ofSpec(spec: PodSpec): Selection {
    const selected = requirementsOf({ matchLabels: spec.nodeSelector }).map((each) => this.#ofLabel(each));
    const terms = requiredNodeTerms(spec)?.map((term) => this.ofTerm(term));
    return this.#join('all', terms ? [...selected, this.#join('any', terms)] : selected);
  }

  /** The nodes that the profile's `addedAffinity` allows. */
  ofProfile({ args }: Profile): Selection {
    return this.ofSpec({ affinity: { nodeAffinity: args.addedAffinity } });
  }

  /** The nodes that the profile's NodeAffinity plugin allows. Without its filter, it still tries only named nodes. */
  underProfile(spec: PodSpec, profile: Profile): Selection {
    if (profile.noFilter.has('NodeAffinity')) {
      const values = profile.noPreFilter.has('NodeAffinity') ? undefined : nodesNamedBy(spec);
      return values ? this.#ofName({ key: 'metadata.name', operator: 'In', values }) : this.#join('all', []);
    }
    const own = this.ofSpec(spec);
    return profile.args.addedAffinity ? this.#join('all', [own, this.ofProfile(profile)]) : own;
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
    const future = this.#cluster.nodeGroups.templates.map((template) =>
      meets(requirement, labelOf(labelsFor(template, NEW_NAME), key)),
    );
    const recipe = `label ${key} ${verdicts.join('')} ${future.map(Number).join('')}`;
    return this.#make(
      recipe,
      (node) => verdicts[domainOf[node]! + 1] === 1,
      (id) => future[id]!,
    );
  }

  #ofName(requirement: SelectorRequirement): Selection {
    return this.#make(
      `name ${JSON.stringify(requirement)}`,
      (node) => meets(requirement, this.#cluster.nodes[node]!.name),
      () => meets(requirement, NEW_NAME),
    );
  }

  #join(how: 'all' | 'any', parts: readonly Selection[]): Selection {
    return this.#make(
      `${how} ${parts.map(({ id }) => id).join()}`,
      (node) =>
        how === 'all' ? parts.every(({ members }) => members[node]) : parts.some(({ members }) => members[node]),
      (id) => (how === 'all' ? parts.every(({ future }) => future[id]) : parts.some(({ future }) => future[id])),
    );
  }

  #make(recipe: string, has: (node: number) => boolean, willHave: (template: number) => boolean): Selection {
    return memo(this.#byRecipe, recipe, () => {
      const { nodes, given, slots, nodeGroups } = this.#cluster;
      const future = nodeGroups.templates.map(({ id }) => willHave(id));
      const members = new Uint8Array(slots);
      for (const { index, launch } of nodes) members[index] = Number(launch ? future[launch.template.id] : has(index));
      const key = members.subarray(0, given).join('') + future.map(Number).join('');
      return memo(this.#byMembers, key, () => ({ id: this.#byMembers.size, members, future }));
    });
  }
}
