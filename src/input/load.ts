import { createRequire } from 'node:module';
import type * as Yaml from 'yaml';
import type { PathContents } from './dumps/dump-gaps.ts';
import { readPath } from './files/paths.ts';
import type { Loaded, LoadOptions } from './options.ts';
import { combinePaths, finishPath, nothingToCheck } from './parse/combine.ts';
import { locatorFor } from './parse/locate.ts';
import { Reading } from './parse/reading.ts';

export type { Loaded, LoadOptions, Original, SourceText } from './options.ts';

/** The `yaml` package is loaded on first use, because only an error in a field needs it. */
const locate = locatorFor(() => createRequire(import.meta.url)('yaml') as typeof Yaml);

/** Reads files, folders, archives and `-`. An object in a later path is applied over the earlier one. */
export async function load(paths: readonly string[], options: LoadOptions = {}): Promise<Loaded> {
  const reading = new Reading(options, locate);
  const contents: PathContents[] = [];
  for (const path of paths) {
    contents.push(finishPath(reading, await readPath(reading, path, options.onProgress ?? (() => {}))));
  }
  const names = paths.map((path) => (path === '-' ? 'standard input' : path));
  // A failed `helm template` leaves an empty pipe. That must be an error, even if a cluster or a topology is also
  // given.
  if (paths.length > 0 && reading.objects === 0) throw nothingToCheck(names, reading);
  return combinePaths(names, contents, reading, options);
}
