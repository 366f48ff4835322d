import type { Cluster } from '../model/cluster.ts';
import { unique } from '../model/collections.ts';
import type { Template } from '../model/pod.ts';
import type { ConflictKey, Declaration } from './declaration.ts';
import type { Plugin } from './framework.ts';

/** The plugins' declarations taken together: which pods can bear on each other, and which nodes are alike. */
export class Conflicts {
  readonly #cluster: Cluster;
  readonly #all: readonly Declaration[];
  readonly #wide: readonly Declaration[];
  /** A template joins more groups as they are made, so each entry notes how many it had. */
  readonly #held = new Map<Template, { groups: number; keys: ReadonlySet<ConflictKey> }>();

  constructor(cluster: Cluster, plugins: readonly Plugin[]) {
    this.#cluster = cluster;
    this.#all = plugins.map(({ declares }) => declares);
    this.#wide = this.#all.filter(({ scope }) => scope === 'domain' || scope === 'cluster');
  }

  /** Ask what the pods in question watch first: that can make new groups, which other pods then hold. */
  held(template: Template): ReadonlySet<ConflictKey> {
    const known = this.#held.get(template);
    if (known?.groups === template.groups.length) return known.keys;
    const keys = new Set(this.#all.flatMap(({ holds }) => holds(template, this.#cluster)));
    this.#held.set(template, { groups: template.groups.length, keys });
    return keys;
  }

  watched(template: Template): ConflictKey[] {
    return this.#keys(this.#all, template);
  }

  /** The watched keys whose holders matter beyond their own node. */
  watchedWidely(template: Template): ConflictKey[] {
    return this.#keys(this.#wide, template);
  }

  lingers(template: Template): boolean {
    return this.#all.some(({ lingers }) => lingers(template));
  }

  countsNodes(template: Template): boolean {
    return this.#all.some(({ countsNodes }) => countsNodes(template));
  }

  /** By node index, a text that is the same for nodes that no plugin can tell apart. */
  nodeKeys(): string[] {
    const readers = unique(this.#all.map(({ reads }) => reads)).map((reads) => reads(this.#cluster));
    return this.#cluster.nodes.map((node) => JSON.stringify(readers.map((read) => read(node))));
  }

  #keys(declarations: readonly Declaration[], template: Template): ConflictKey[] {
    const keys: ConflictKey[] = [];
    for (const { watches } of declarations) for (const key of watches(template, this.#cluster)) keys.push(key);
    return keys;
  }
}
