import type { Source } from '../../model/document.ts';
import { InputError } from '../../model/errors.ts';
import type { Inventory, InventoryEntry, Variable } from '../../platforms/ansible/inventory.ts';
import { pythonLiteral } from '../../platforms/ansible/python-literal.ts';
import { expandHosts } from './host-pattern.ts';

// No error here quotes its line, which may hold a password.

const HEADER = /^\[([^:\]\s]+)(?::(\w+))?\]\s*(?:#.*)?$/;
const GROUP_NAME = /^([^:\]\s=#]+)\s*(?:#.*)?$/;

/** A run of plain characters, an escaped character, a quoted string, white space, or an unclosed quote or a `#`. */
const TOKEN = /([^\s\\'"#]+)|\\(.?)|'([^']*)'|"([^"\\]*(?:\\.[^"\\]*)*)"|(\s+)|./gs;

/** Splits a host line as a shell would. */
function shellWords(line: string, source: Source): string[] {
  const words: (string | undefined)[] = [undefined];
  for (const [token, plain, escaped, single, double, space] of line.matchAll(TOKEN)) {
    const text = plain ?? escaped ?? single ?? double?.replace(/\\(["\\])/g, '$1');
    if (text !== undefined) words.push((words.pop() ?? '') + text);
    else if (space) words.push(undefined);
    else if (token === '#') break;
    else throw new InputError('a quote is not closed; a value cannot span lines', source);
  }
  return words.filter((word) => word !== undefined);
}

function assignment(text: string, source: Source, problem: string): [string, Variable] {
  const cut = text.indexOf('=');
  if (cut < 1) throw new InputError(problem, source);
  return [text.slice(0, cut).trim(), { value: pythonLiteral(text.slice(cut + 1).trim()), source }];
}

function addHosts(inventory: Inventory, group: InventoryEntry, line: string, source: Source): void {
  const [pattern = '', ...words] = shellWords(line, source);
  const names = expandHosts(pattern, source);
  const problem = 'after a host, each word must be key=value; put a value with spaces in quotes';
  const variables = words.map((word) => assignment(word, source, problem));
  for (const name of names) {
    const host = inventory.addHost(name, group, source);
    for (const [key, variable] of variables) host.variables.set(key, variable);
  }
}

interface Section {
  group: InventoryEntry;
  type: string;
}

/** The section that a line opens, or undefined if the line is not a header. */
function sectionOf(inventory: Inventory, line: string, source: Source): Section | undefined {
  const [, name, type = 'hosts'] = HEADER.exec(line) ?? [];
  if (name === undefined) {
    if (!line.startsWith('[') || !line.endsWith(']')) return undefined;
    throw new InputError('a [group] header must have no spaces in it', source);
  }
  if (!['hosts', 'vars', 'children'].includes(type)) {
    throw new InputError('a section is [group], [group:vars] or [group:children]', source);
  }
  return { group: inventory.group(name, source), type };
}

/** Adds a line of `[group:children]`. */
function addChild(inventory: Inventory, group: InventoryEntry, line: string, source: Source): void {
  const name = GROUP_NAME.exec(line)?.[1];
  if (!name) {
    throw new InputError(
      `[${group.name}:children] takes only names of groups, so Ansible refuses this line; list hosts under [${group.name}]`,
      source,
    );
  }
  inventory.group(name, source).parents.add(group);
}

export function readIni(inventory: Inventory, file: string, text: string): void {
  let section: Section = { group: inventory.groups.get('ungrouped')!, type: 'hosts' };
  const lines = text.split(/\r\n?|\n/).map((raw) => raw.trim());
  for (const [at, line] of lines.entries()) {
    if (line === '' || /^[#;]/.test(line)) continue;
    const source = { file, line: at + 1 };
    const opened = sectionOf(inventory, line, source);
    section = opened ?? section;
    const { group, type } = section;
    if (opened) {
      if (type !== 'vars') inventory.declared.add(group);
    } else if (type === 'vars') {
      group.variables.set(...assignment(line, source, 'expected key=value; a value cannot span lines'));
    } else if (type === 'children') {
      addChild(inventory, group, line, source);
    } else {
      addHosts(inventory, group, line, source);
    }
  }
}
