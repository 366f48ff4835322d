import { existsSync, lstatSync, realpathSync, statSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { replaceFiles } from '../edit/replace-files.ts';
import { snapshotHeader } from '../input/dumps/snapshot.ts';
import { readCluster } from '../input/live/read.ts';
import type { ReadOptions } from '../input/live/read.ts';
import { count } from '../model/words.ts';
import { toJson, toYaml } from '../report/data/data.ts';
import { notify, write } from './io.ts';

export interface SnapshotFlags extends ReadOptions {
  output?: 'json' | 'yaml';
}

/** Writes a List one item at a time, because a large cluster does not fit in one string. */
function* listText(items: readonly unknown[], format: 'json' | 'yaml'): Generator<string> {
  yield format === 'json' ? '{"apiVersion":"v1","kind":"List","items":[\n' : 'apiVersion: v1\nkind: List\nitems:\n';
  for (const [at, item] of items.entries()) {
    const comma = at < items.length - 1 ? ',' : '';
    yield format === 'json' ? `${toJson(item).replace(/\n */g, '')}${comma}\n` : toYaml([item]);
  }
  if (format === 'json') yield ']}\n';
}

/** A pipe, a device, an open descriptor or a link to nothing is written to as it is: a rename would replace it. */
async function save(file: string, content: Iterable<string>): Promise<void> {
  if (!lstatSync(file, { throwIfNoEntry: false })) return replaceFiles([{ file, path: file, content }]);
  const isPlain = existsSync(file) && statSync(file).isFile() && !/^\/(dev\/(std|fd\/)|proc\/)/.test(file);
  return isPlain ? replaceFiles([{ file, path: realpathSync(file), content }]) : writeFile(file, content);
}

export async function runSnapshot(file: string | undefined, flags: SnapshotFlags): Promise<void> {
  const { documents, gaps, notices } = await readCluster(flags);
  notify([...notices, ...gaps]);
  const header = snapshotHeader(documents.length, gaps);
  const format = flags.output ?? (file?.endsWith('.json') ? 'json' : 'yaml');
  const pieces = listText([header, ...documents.map(({ object }) => object)], format);
  if (file === undefined || file === '-') {
    for (const piece of pieces) write(piece);
    return;
  }
  await save(file, pieces);
  notify([`saved ${count(documents.length, 'object')} to ${file}`]);
}
