import { buffer } from 'node:stream/consumers';
import yaml from 'js-yaml';
import tar from 'tar-stream';
import type { Input } from '../../src/model/document.ts';

export const toYaml = (...objects: unknown[]) => objects.map((each) => yaml.dump(each, { noRefs: true })).join('---\n');
export const list = (items: unknown[], kind = 'List') => ({ apiVersion: 'v1', items, kind });

/** As the API server gives it back. */
export const exported = (object: any) => ({
  ...object,
  metadata: { ...object.metadata, uid: `uid-${object.metadata.name}`, creationTimestamp: '2026-01-01T00:00:00Z' },
});
export const kindless = ({ apiVersion: _version, kind: _kind, ...object }: any) => object;

export const names = ({ documents }: Input) => documents.map(({ object }) => `${object.kind} ${object.metadata.name}`);
export const objectsOf = ({ documents }: Input) => documents.map(({ object }) => object);
export const linesOf = ({ documents }: Input) => documents.map(({ source }) => source.line);

export function tarOf(files: Record<string, any>) {
  const pack = tar.pack();
  for (const [name, content] of Object.entries(files)) pack.entry({ name }, content);
  pack.finalize();
  return buffer(pack);
}
