import { compareText, memo } from '../../model/collections.ts';
import type { Source } from '../../model/document.ts';
import { InputError } from '../../model/errors.ts';
import { MAX_NODES } from '../../model/limits.ts';

export interface Variable {
  value: unknown;
  source: Source;
}

export type Variables = Map<string, Variable>;

/** A host or a group. */
export interface InventoryEntry {
  name: string;
  source: Source;
  /** The variables written in the inventory itself. */
  variables: Variables;
  /** The variables from `group_vars` or `host_vars` files, which take precedence. */
  beside: Variables;
  parents: Set<InventoryEntry>;
}

const MAX_DEPTH = 100;

function newEntry(name: string, source: Source): InventoryEntry {
  return { name, source, variables: new Map(), beside: new Map(), parents: new Set() };
}

/** Ansible's hosts, groups and variables, whichever format they were written in. */
export class Inventory {
  readonly source: Source;
  readonly hosts = new Map<string, InventoryEntry>();
  readonly groups = new Map<string, InventoryEntry>();
  /** The groups that have a section of hosts or children. Any other is only mentioned. */
  readonly declared = new Set<InventoryEntry>();
  readonly #members = new Map<InventoryEntry, Set<InventoryEntry>>();
  readonly #depths = new Map<InventoryEntry, number>();

  constructor(source: Source) {
    this.source = source;
    this.#depths.set(this.group('all', source), 0);
    for (const name of ['all', 'ungrouped']) this.declared.add(this.group(name, source));
  }

  group(name: string, source: Source): InventoryEntry {
    return memo(this.groups, name, () => newEntry(name, source));
  }

  addHost(name: string, group: InventoryEntry, source: Source): InventoryEntry {
    const host = memo(this.hosts, name, () => newEntry(name, source));
    if (this.hosts.size > MAX_NODES) throw new InputError(`more than the limit of ${MAX_NODES} hosts`, source);
    host.parents.add(group);
    memo(this.#members, group, () => new Set()).add(host);
    return host;
  }

  /** Call this after everything has been read. It rejects a group that is its own ancestor. */
  close(): void {
    for (const group of this.groups.values()) this.#depthOf(group, 0);
  }

  /** A notice for each child group that is never declared, and so is empty. It rejects what cannot be such a group. */
  undeclaredChildren(): string[] {
    const undeclared = [...this.groups.values()].filter((group) => !this.declared.has(group));
    return undeclared.map(({ name, parents: [parent], source }) => {
      if (!parent) throw new InputError(`[${name}:vars] is for a group that is never declared`, source);
      const problem = `[${parent.name}:children] names ${name}, a group that is never declared`;
      // Taking a host for an empty group would drop a node from the cluster.
      if (this.hosts.has(name) || name.includes('.')) {
        throw new InputError(`${problem}; list hosts under [${parent.name}]`, source);
      }
      return `${source.file}:${source.line}: ${problem}, so it is taken to be empty; add a line [${name}] to declare it`;
    });
  }

  /** The hosts of a group and of its children, in the order written. */
  hostsOf(name: string): InventoryEntry[] {
    const groups = [...this.groups.values()].filter((group) => [...ancestry(group)].some((each) => each.name === name));
    return [...new Set(groups.flatMap((group) => [...(this.#members.get(group) ?? [])]))];
  }

  /** The definition of a variable that takes precedence for one host. */
  lookup(host: InventoryEntry, name: string): Variable | undefined {
    const priority = ({ variables }: InventoryEntry): number =>
      Number(variables.get('ansible_group_priority')?.value ?? 1);
    const groups = [...new Set([...ancestry(host), this.groups.get('all')!])]
      .filter((entry) => entry !== host && (entry.beside.has(name) || entry.variables.has(name)))
      .sort(
        (a, b) => this.#depthOf(b, 0) - this.#depthOf(a, 0) || priority(b) - priority(a) || compareText(b.name, a.name),
      );
    const layers = [
      host.beside,
      host.variables,
      ...groups.map(({ beside }) => beside),
      ...groups.map(({ variables }) => variables),
    ];
    return layers.find((layer) => layer.has(name))?.get(name);
  }

  #depthOf(group: InventoryEntry, depth: number): number {
    if (depth > MAX_DEPTH) throw new InputError(`the group ${group.name} is among its own children`, group.source);
    return memo(
      this.#depths,
      group,
      () => 1 + Math.max(0, ...[...group.parents].map((parent) => this.#depthOf(parent, depth + 1))),
    );
  }
}

/** The entry, and every group above it. */
function ancestry(entry: InventoryEntry): Set<InventoryEntry> {
  const found = new Set([entry]);
  for (const { parents } of found) for (const parent of parents) found.add(parent);
  return found;
}
