import * as yaml from 'yaml';
import type { Loaded, LoadOptions, SourceText } from '../options.ts';
import { combinePaths, finishPath } from './combine.ts';
import { locatorFor } from './locate.ts';
import { Reading } from './reading.ts';
import { yamlEditorFor } from './edit-yaml.ts';

/** Reads text that is already in memory. Each text counts as one path. */
export function parse(texts: string | readonly SourceText[], options: LoadOptions = {}): Loaded {
  const sources = typeof texts === 'string' ? [{ file: '<text>', text: texts }] : texts;
  const reading = new Reading(
    options,
    locatorFor(() => yaml),
  );
  const paths = sources.map(({ file, text }) => {
    const stream = reading.open(file, { named: true });
    stream.write(text);
    stream.end();
    reading.texts?.set(file, text);
    return finishPath(reading);
  });
  const loaded = combinePaths(
    sources.map(({ file }) => file),
    paths,
    reading,
    options,
  );
  return { ...loaded, ...(options.keepOriginals && { editYaml: yamlEditorFor(() => yaml) }) };
}
