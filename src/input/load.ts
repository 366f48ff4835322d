import { readdir, readFile, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import yaml from 'js-yaml';
import type { Document, Input } from '../model/document.ts';
import { overlay } from '../model/overlay.ts';
import { toDocuments } from './objects.ts';

export interface LoadOptions {
  /** The namespace of objects that name none. The default is `default`. */
  namespace?: string;
  /** Documents that lie beneath the paths, such as those of a live cluster. */
  beneath?: Input;
}

/** One file's text, under the name that findings will give. */
export interface SourceText {
  file: string;
  text: string;
}

function documentsIn({ file, text: content }: SourceText, namespace = 'default'): Document[] {
  const values = content.startsWith('{')
    ? [JSON.parse(content)]
    : yaml.loadAll(content, undefined, { schema: yaml.CORE_SCHEMA, json: true });
  return values.flatMap((value) => toDocuments(value, { file, line: 1 }, namespace));
}

function joined(paths: Document[][], { beneath }: LoadOptions): Input {
  return {
    documents: overlay([beneath?.documents ?? [], ...paths]),
    gaps: beneath?.gaps ?? [],
    notices: beneath?.notices ?? [],
  };
}

/** Reads text that is already in memory. Each text counts as one path. */
export function parse(texts: string | readonly SourceText[], options: LoadOptions = {}): Input {
  const sources = typeof texts === 'string' ? [{ file: '<text>', text: texts }] : texts;
  return joined(
    sources.map((source) => documentsIn(source, options.namespace)),
    options,
  );
}

async function filesOf(path: string): Promise<string[]> {
  if (path === '-' || !(await stat(path)).isDirectory()) return [path];
  const names = await readdir(path, { recursive: true });
  return names
    .filter((name) => /\.(ya?ml|json)$/.test(name) && !name.includes('etcd_info'))
    .sort()
    .map((name) => join(path, name));
}

/** Reads files, folders and `-`. An object in a later path is applied over the earlier one. */
export async function load(paths: readonly string[], options: LoadOptions = {}): Promise<Input> {
  const all: Document[][] = [];
  for (const path of paths) {
    const documents: Document[] = [];
    for (const file of await filesOf(path)) {
      const content = file === '-' ? await text(process.stdin) : await readFile(file, 'utf8');
      for (const document of documentsIn({ file, text: content }, options.namespace)) documents.push(document);
    }
    all.push(documents);
  }
  return joined(all, options);
}
