// Stowage's own annotations. A misspelt one would switch a check off in silence.
import { groupBy } from './collections.ts';
import { FieldError, isRecord, nearMiss } from './decode.ts';
import { refKey, refOf } from './document.ts';
import type { Document } from './document.ts';
import { valueAt } from './patch.ts';
import { listOf } from './words.ts';

const PREFIX = 'stowage.dev/';

/** Each annotation's name, with the values that it takes where those are limited. */
const OWN_ANNOTATIONS = new Map<string, { form: RegExp; expected: string } | undefined>([
  ['allow', undefined],
  ['applied', undefined],
  ['etcd', { form: /^(true|false)$/, expected: '"true" or "false"' }],
  ['pool', undefined],
  [
    'quorum',
    {
      form: /^(true|false|0*[1-9]\d*|(100|[1-9]\d?)%)$/,
      expected: '"true", "false", a number of replicas such as "3", or a percentage from "1%" to "100%"',
    },
  ],
  ['topologies', undefined],
]);
const NAMES = [...OWN_ANNOTATIONS.keys()];

/** Where an object and its pod template have annotations. */
const PLACES = [[], ['spec', 'template'], ['spec', 'jobTemplate', 'spec', 'template']].map((path) => [
  ...path,
  'metadata',
  'annotations',
]);

function problemWith(name: string, value: unknown): string | undefined {
  if (OWN_ANNOTATIONS.has(name)) {
    const values = OWN_ANNOTATIONS.get(name);
    return values && !values.form.test(String(value)) ? `expected ${values.expected}` : undefined;
  }
  if (name === 'tolerations') return 'this is a label of a Namespace, not an annotation';
  const meant = nearMiss(name, NAMES) ?? NAMES.find((each) => name.toLowerCase().startsWith(each.slice(0, 3)));
  if (meant) return `unknown annotation; did you mean ${PREFIX}${meant}?`;
  return `unknown annotation; those of ${PREFIX} are ${listOf(NAMES, NAMES.length)}`;
}

/** The mistakes in an object's `stowage.dev/` annotations. */
export function annotationFaults(object: unknown): FieldError[] {
  const faults: FieldError[] = [];
  for (const path of PLACES) {
    const annotations = valueAt(object, path);
    if (!isRecord(annotations)) continue;
    for (const key in annotations) {
      const problem = key.startsWith(PREFIX) && problemWith(key.slice(PREFIX.length), annotations[key]);
      if (problem) faults.push(new FieldError(problem, ...path, key));
    }
  }
  return faults;
}

/** One notice for each mistake in a cluster's objects. It is no error there, as the reader may not own them. */
export function annotationNotices(documents: readonly Document[]): string[] {
  const found = documents.flatMap(({ object }) =>
    annotationFaults(object).map(({ path, message }) => ({ object, problem: `${path.at(-1)}: ${message}` })),
  );
  return [...groupBy(found, ({ problem }) => problem)].map(([problem, own]) => {
    const names = new Set(own.map(({ object }) => refKey(refOf(object))));
    return `${listOf([...names])}: ${problem}`;
  });
}
