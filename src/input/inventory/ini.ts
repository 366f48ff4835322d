import type { Source } from '../../model/document.ts';
import { InputError } from '../../model/errors.ts';
import type { Inventory, InventoryEntry, Variable } from '../../platforms/ansible/inventory.ts';
import { pythonLiteral } from '../../platforms/ansible/python-literal.ts';
import { expandHosts } from './host-pattern.ts';

// No error here quotes its line, which may hold a password.

const HEADER = /^\[([^:\]\s]+)(?::(\w+))?\]\s*(?:#.*)?$/;
const GROUP_NAME = /^([^:\]\s=#]+)\s*(?:#.*)?$/;

/** Splits a host line as a shell would. */
function shellWords(line: string, source: Source): string[] {
  const words: string[] = [];
  let word: string | undefined;
  let quote = '';
  for (let at = 0; at < line.length; at++) {
    const character = line.charAt(at);
    const escapes = character === '\\' && (quote === '' || (quote === '"' && /["\\]/.test(line.charAt(at + 1))));
    if (escapes) word = (word ?? '') + line.charAt(++at);
    else if (character === quote) quote = '';
    else if (quote) word += character;
    else if (character === '#') break;
    else if (character === '"' || character === "'") [quote, word] = [character, word ?? ''];
    else if (!/\s/.test(character)) word = (word ?? '') + character;
    else if (word !== undefined) word = void words.push(word);
  }
  if (quote) throw new InputError('a quote is not closed; a value cannot span lines', source);
  return word === undefined ? words : [...words, word];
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

export function readIni(inventory: Inventory, file: string, text: string): void {
  const declared = new Set(inventory.groups.keys());
  const mentioned = new Map<string, InputError>();
  let group = inventory.groups.get('ungrouped')!;
  let section = 'hosts';
  for (const [at, line] of text
    .split(/\r\n?|\n/)
    .map((raw) => raw.trim())
    .entries()) {
    if (line === '' || /^[#;]/.test(line)) continue;
    const source = { file, line: at + 1 };
    const header = HEADER.exec(line);
    if (header) {
      section = header[2] ?? 'hosts';
      if (!['hosts', 'vars', 'children'].includes(section))
        throw new InputError('a section is [group], [group:vars] or [group:children]', source);
      group = inventory.group(header[1]!, source);
      if (section !== 'vars') declared.add(group.name);
      else
        mentioned.set(group.name, new InputError(`[${group.name}:vars] is for a group that is never declared`, source));
    } else if (line.startsWith('[') && line.endsWith(']')) {
      throw new InputError('a [group] header must have no spaces in it', source);
    } else if (section === 'vars') {
      group.variables.set(...assignment(line, source, 'expected key=value; a value cannot span lines'));
    } else if (section === 'children') {
      const name = GROUP_NAME.exec(line)?.[1];
      const heading = `[${group.name}:children]`;
      if (!name)
        throw new InputError(
          `${heading} takes only names of groups, so Ansible refuses this line; list hosts under [${group.name}]`,
          source,
        );
      inventory.group(name, source).parents.add(group);
      mentioned.set(name, new InputError(`${heading} names a group here that is never declared`, source));
    } else {
      addHosts(inventory, group, line, source);
    }
  }
  for (const [name, error] of mentioned) if (!declared.has(name)) throw error;
}
