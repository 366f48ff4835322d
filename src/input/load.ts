import { createRequire } from 'node:module';
import type * as Yaml from 'yaml';
import { InputError } from '../model/errors.ts';
import { listOf } from '../model/words.ts';
import type { PathContents } from './dumps/dump-gaps.ts';
import { readPath } from './files/paths.ts';
import type { Loaded, LoadOptions } from './options.ts';
import { combinePaths, finishPath, nothingToCheck } from './parse/combine.ts';
import { locatorFor } from './parse/locate.ts';
import { Reading } from './parse/reading.ts';
import { yamlEditorFor } from './parse/edit-yaml.ts';
import { readRendered, renderableAt } from './files/rendered.ts';

export type { Loaded, LoadOptions, Original, SourceText } from './options.ts';

/** The `yaml` package is loaded on first use, because only an error in a field needs it. */
const library = (): typeof Yaml => createRequire(import.meta.url)('yaml') as typeof Yaml;

function refuseStrayValues(paths: readonly string[], { chart: { values = [], set = [] } = {} }: LoadOptions): void {
  if (values.length + set.length > 0 && !paths.some((path) => renderableAt(path)?.tool === 'helm'))
    throw new InputError('--values and --set go with a Helm chart, and no path is a folder with a Chart.yaml');
}

/** `earlier` are the documents of the paths before it. */
async function readOne(
  reading: Reading,
  path: string,
  options: LoadOptions,
  earlier: readonly Pick<PathContents, 'documents'>[],
): Promise<PathContents> {
  const kept = reading.originals?.length;
  const renderable = renderableAt(path);
  if (renderable)
    readRendered(
      reading,
      renderable,
      options,
      earlier.flatMap(({ documents }) => documents),
    );
  const collection = renderable ? undefined : await readPath(reading, path, options.onProgress ?? (() => {}));
  const held = finishPath(reading, collection, options.skipInvalid);
  if (held.dump === 'must-gather')
    for (const original of reading.originals?.slice(kept) ?? []) original.gathered = true;
  return held;
}

/** Reads files, folders, archives, charts, kustomizations and `-`. An object in a later path is applied over the earlier one. */
export async function load(paths: readonly string[], options: LoadOptions = {}): Promise<Loaded> {
  const reading = new Reading(options, locatorFor(library));
  refuseStrayValues(paths, options);
  const contents: PathContents[] = [];
  const names = paths.map((path) => (path === '-' ? 'standard input' : path));
  const empty: string[] = [];
  for (const [at, path] of paths.entries()) {
    const before = reading.objects;
    const held = await readOne(reading, path, options, [options.beneath ?? [], contents].flat());
    // An empty List is an answer: the cluster has no objects of that kind.
    if (reading.objects === before && held.lists.size + held.damage.length === 0) empty.push(names[at]!);

    contents.push(held);
  }
  // A failed `helm template` leaves an empty file or pipe. That must be an error, whatever else is given.
  if (paths.length > 0 && reading.objects === 0) throw nothingToCheck(names, reading);
  if (empty.length > 0) {
    throw new InputError(
      `${listOf(empty)} ${empty.length === 1 ? 'holds' : 'hold'} no Kubernetes objects. If a command such as helm template wrote that input, see whether it failed`,
    );
  }
  return {
    ...combinePaths(names, contents, reading, options),
    ...(options.keepOriginals && { editYaml: yamlEditorFor(library) }),
  };
}
