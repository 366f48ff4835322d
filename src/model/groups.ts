import { memo, tally } from './collections.ts';
import type { Node, TopologyDomains } from './node.ts';
import type { Labels, LabelSelector, PodAffinityTerm } from './objects.ts';
import type { Pdb } from './pdb.ts';
import type { Pod, Template } from './pod.ts';
import { requirementsOf, selects } from './selector.ts';

/** A pod matches by its labels, and by being in a listed or a selected namespace. */
export interface Clause {
  selector: LabelSelector | undefined;
  namespaces: readonly string[];
  namespaceSelector?: LabelSelector;
}

/** The pods that match some clauses, counted by node as they come and go. */
export class PodGroup {
  readonly clauses: readonly Clause[];
  /** Terminating pods included, as pod affinity counts. */
  readonly placed = new Map<Node, number>();
  /** Terminating pods left out, as topology spread counts. */
  readonly active = new Map<Node, number>();
  readonly templates: Template[] = [];
  /** The affinity terms and PodDisruptionBudgets that select with this group. */
  readonly terms: AffinityTerm[] = [];
  readonly pdbs: Pdb[] = [];

  constructor(clauses: readonly Clause[]) {
    this.clauses = clauses;
  }

  count(pod: Pod, node: Node, by: 1 | -1): void {
    tally(this.placed, node, by);
    if (!pod.terminating) tally(this.active, node, by);
  }
}

/** One pod affinity or anti-affinity term, shared by every template that has it. */
export interface AffinityTerm {
  readonly written: PodAffinityTerm;
  readonly group: PodGroup;
  readonly topology: TopologyDomains;
  readonly anti: boolean;
  readonly required: boolean;
  /** Of a preferred term. */
  readonly weight: number;
  /** The placed pods that have this term, by node. */
  readonly holders: Map<Node, number>;
}

interface Bucket {
  templates: Template[];
  groups: PodGroup[];
}

const newBucket = (): Bucket => ({ templates: [], groups: [] });

/**
 * Pairs groups with templates, whichever comes first. A group watches the smallest bucket that must hold all its
 * templates, so neither side is ever compared with the whole of the other.
 */
export class GroupIndex {
  readonly #namespaceLabels: (namespace: string) => Labels;
  readonly #groups = new Map<string, PodGroup>();
  readonly #everything = newBucket();
  readonly #byNamespace = new Map<string, Bucket>();
  readonly #byLabel = new Map<string, Map<string, Bucket>>();

  constructor(namespaceLabels: (namespace: string) => Labels) {
    this.#namespaceLabels = namespaceLabels;
  }

  matches({ selector, namespaces, namespaceSelector }: Clause, template: Template): boolean {
    const inNamespace =
      namespaces.includes(template.namespace) ||
      (namespaceSelector !== undefined && selects(namespaceSelector, this.#namespaceLabels(template.namespace)));
    return inNamespace && selects(selector, template.labels);
  }

  add(template: Template): void {
    const buckets = [this.#everything, memo(this.#byNamespace, template.namespace, newBucket)];
    for (const key in template.labels) buckets.push(this.#labelBucket(key, template.labels[key]!));
    for (const bucket of buckets) {
      bucket.templates.push(template);
      for (const group of bucket.groups) this.#join(group, template);
    }
  }

  /** The pods that match every clause. */
  group(...clauses: Clause[]): PodGroup {
    return memo(this.#groups, JSON.stringify(clauses), () => {
      const group = new PodGroup(clauses);
      if (clauses.some((clause) => !clause.selector)) return group;
      for (const bucket of this.#narrowest(clauses[0]!)) {
        bucket.groups.push(group);
        for (const template of bucket.templates) this.#join(group, template);
      }
      return group;
    });
  }

  #labelBucket(key: string, value: string): Bucket {
    return memo(
      memo(this.#byLabel, key, () => new Map()),
      value,
      newBucket,
    );
  }

  #narrowest({ selector = {}, namespaces, namespaceSelector }: Clause): Bucket[] {
    const choices = requirementsOf(selector)
      .filter(({ operator }) => operator === 'In')
      .map(({ key, values }) => [...new Set(values)].map((value) => this.#labelBucket(key, value)));
    if (!namespaceSelector)
      choices.push([...new Set(namespaces)].map((each) => memo(this.#byNamespace, each, newBucket)));
    const size = (buckets: Bucket[]): number => buckets.reduce((total, { templates }) => total + templates.length, 0);
    return choices.reduce((best, next) => (size(next) < size(best) ? next : best), choices[0] ?? [this.#everything]);
  }

  #join(group: PodGroup, template: Template): void {
    if (!group.clauses.every((clause) => this.matches(clause, template))) return;
    group.templates.push(template);
    template.groups.push(group);
    template.pdbs.push(...group.pdbs);
    for (const pod of template.placed) group.count(pod, pod.node!, 1);
  }
}
