import yaml from 'js-yaml';
import { isRecord } from '../../model/decode.ts';
import type { Source } from '../../model/document.ts';
import { InputError } from '../../model/errors.ts';
import type { Inventory, InventoryEntry, Variables } from '../../platforms/ansible/inventory.ts';
import { applyMerges, mergeWatcher } from '../parse/yaml-merge.ts';
import type { WrittenEntry } from '../parse/yaml-merge.ts';
import { expandHosts } from './host-pattern.ts';

/** An encrypted value is as unknown as a template, and is refused in the same way if it is needed. */
const SCHEMA = yaml.DEFAULT_SCHEMA.extend([
  new yaml.Type('!vault', { kind: 'scalar', construct: () => '{{ vault }}' }),
  new yaml.Type('!unsafe', { kind: 'scalar' }),
]);

/** To Ansible, a map's own keys win wherever they stand, and a later `<<` wins over an earlier one. */
function mergeAsAnsible(map: Record<string, unknown>, entries: WrittenEntry[]): void {
  applyMerges(map, [...entries.filter(({ merges }) => merges), ...entries.filter(({ merges }) => !merges)]);
}

/** A YAML map whose keys can be traced to the line on which they first appear. */
class YamlFile {
  readonly root: unknown;
  readonly #file: string;
  readonly #lines = new Map<string, number>();

  constructor(file: string, text: string) {
    this.#file = file;
    try {
      this.root = yaml.load(text, { schema: SCHEMA, json: true, listener: mergeWatcher(mergeAsAnsible) });
    } catch (error) {
      // The parser's own message quotes the text, which may hold a password.
      const line = error instanceof yaml.YAMLException ? (error.mark?.line ?? 0) + 1 : 0;
      throw new InputError('this is not valid YAML', { file, line });
    }
    for (const [at, line] of text.split('\n').entries()) {
      const [key = ''] = line.trim().split(/:(?:\s|$)/);
      if (!this.#lines.has(key)) this.#lines.set(key, at + 1);
    }
  }

  /** The entries of a map that may be empty. `within` is the place of its own key. */
  entries(value: unknown, within: Source = { file: this.#file, line: 1 }): [string, unknown, Source][] {
    if (value === null || value === undefined) return [];
    if (!isRecord(value)) throw new InputError('expected a map here', within);
    return Object.entries(value).map(([key, own]) => [
      key,
      own,
      { ...within, line: this.#lines.get(key) ?? within.line },
    ]);
  }

  assign(variables: Variables, map: unknown, within?: Source): void {
    for (const [key, value, source] of this.entries(map, within)) variables.set(key, { value, source });
  }
}

/** A file of `group_vars` or `host_vars`. */
export function readVariables(variables: Variables, file: string, text: string): void {
  const parsed = new YamlFile(file, text);
  parsed.assign(variables, parsed.root);
}

export function readYamlInventory(inventory: Inventory, file: string, text: string): void {
  const parsed = new YamlFile(file, text);
  // Through aliases, a group's definition can appear many times, or inside itself.
  const read = new Map<InventoryEntry, Set<unknown>>();
  const addGroups = (groups: unknown, parent?: InventoryEntry): void => {
    for (const [name, body, source] of parsed.entries(groups, parent?.source)) {
      const group = inventory.group(name, source);
      inventory.declared.add(group);
      if (parent) group.parents.add(parent);
      if (read.get(group)?.has(body)) continue;
      read.set(group, (read.get(group) ?? new Set()).add(body));
      const { hosts, vars, children } = Object.fromEntries(
        parsed.entries(body, source).map(([key, own]) => [key, own]),
      );
      parsed.assign(group.variables, vars, source);
      for (const [pattern, own, at] of parsed.entries(typeof hosts === 'string' ? { [hosts]: null } : hosts, source)) {
        for (const host of expandHosts(pattern, at))
          parsed.assign(inventory.addHost(host, group, at).variables, own, at);
      }
      addGroups(children, group);
    }
  };
  addGroups(parsed.root);
}
