// Reads an openshift-ansible inventory, with its group_vars and host_vars, as a cluster.
import { existsSync } from 'node:fs';
import { readdir, stat } from 'node:fs/promises';
import { basename, dirname, join, sep } from 'node:path';
import type { Input } from '../../model/document.ts';
import { InputError } from '../../model/errors.ts';
import { listOf } from '../../model/words.ts';
import { clusterOf } from '../../platforms/ansible/cluster.ts';
import { Inventory } from '../../platforms/ansible/inventory.ts';
import type { InventoryEntry } from '../../platforms/ansible/inventory.ts';
import { textOf } from '../files/bytes.ts';
import { isIniInventory, isInventory } from './detect.ts';
import { readIni } from './ini.ts';
import { readVariables, readYamlInventory } from './yaml.ts';

export { isInventory };

interface InventoryText {
  file: string;
  text: string;
}

/** A larger file is a dump, and is not read twice just to learn that. */
const LARGEST = 4 * 2 ** 20;
/** The files that Ansible itself ignores in an inventory folder. */
const IGNORED = /^\.|(~|\.(orig|bak|swp|retry|cfg|md|txt|rst|pyc|pyo|rpm))$/;
const VARIABLE_FILE = /^[^.]+$|\.(ya?ml|json)$/;

function inventoryOf(texts: readonly InventoryText[]): Inventory {
  const inventory = new Inventory({ file: texts[0]!.file, line: 1 });
  for (const { file, text } of texts) (isIniInventory(text) ? readIni : readYamlInventory)(inventory, file, text);
  return inventory;
}

/** An inventory that is already in memory, and so has no variables beside it. */
export function parseInventory(text: InventoryText): Input {
  return clusterOf(inventoryOf([text]));
}

async function inventoriesAmong(files: readonly string[]): Promise<InventoryText[]> {
  const found: InventoryText[] = [];
  for (const file of files.filter((each) => existsSync(each))) {
    const stats = await stat(file);
    const text = stats.isFile() && stats.size <= LARGEST ? textOf(file) : '';
    if (isInventory(text)) found.push({ file, text });
  }
  return found;
}

/** Reads `NAME`, `NAME.yml` or the files under `NAME/` for each entry. It returns the files that are encrypted. */
async function readBeside(folder: string, entries: ReadonlyMap<string, InventoryEntry>): Promise<string[]> {
  const encrypted: string[] = [];
  for (const name of existsSync(folder) ? (await readdir(folder, { recursive: true })).sort() : []) {
    const [top = '', ...below] = name.split(sep);
    const entry = entries.get(top) ?? entries.get(top.replace(/\.(ya?ml|json)$/, ''));
    const file = join(folder, name);
    if (!entry || below.some((part) => IGNORED.test(part) || !VARIABLE_FILE.test(part)) || !(await stat(file)).isFile())
      continue;
    const text = textOf(file);
    if (text.startsWith('$ANSIBLE_VAULT')) encrypted.push(file);
    else readVariables(entry.beside, file, text);
  }
  return encrypted;
}

/** The cluster that a file or folder describes, with `group_vars` and `host_vars`; undefined if it is no inventory. */
export async function readInventory(path: string): Promise<Input | undefined> {
  const isFolder = (await stat(path)).isDirectory();
  const names = isFolder ? (await readdir(path)).filter((name) => !IGNORED.test(name)).sort() : [];
  const texts = await inventoriesAmong(isFolder ? names.map((name) => join(path, name)) : [path]);
  if (texts.length === 0) return undefined;
  // Ansible would merge them, but several complete inventories in a folder describe different clusters.
  const whole = texts.filter(({ text }) => /^\[masters\]|^ *masters:\s+hosts:/m.test(text));
  if (whole.length > 1) {
    const problem = `holds ${whole.length} inventories, ${listOf(whole.map(({ file }) => basename(file)))}; name one of them`;
    throw new InputError(problem, { file: path, line: 0 });
  }
  const inventory = inventoryOf(texts);
  const folder = isFolder ? path : dirname(path);
  const encrypted = [
    ...(await readBeside(join(folder, 'group_vars'), inventory.groups)),
    ...(await readBeside(join(folder, 'host_vars'), inventory.hosts)),
  ];
  const cluster = clusterOf(inventory);
  const unread = encrypted.map((file) => `${file} is encrypted, so its variables are not read.`);
  return { ...cluster, gaps: [...cluster.gaps, ...unread] };
}
