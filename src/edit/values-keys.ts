// Guesses which keys of a chart's values give an edit of a rendered object. Only a render can confirm a guess.
import { isRecord } from '../model/decode.ts';
import type { Document, FieldPath } from '../model/document.ts';
import { applyEdits, type Edit, sameValue, valueAt } from '../model/patch.ts';

/** The fields that charts expose, with the other names that they give them. */
const FIELDS: Record<string, string[]> = {
  replicas: ['replicaCount'],
  strategy: ['updateStrategy', 'deploymentStrategy'],
  updateStrategy: ['strategy'],
  ...Object.fromEntries(
    [
      'minAvailable',
      'maxUnavailable',
      'unhealthyPodEvictionPolicy',
      'minReplicas',
      'maxReplicas',
      'affinity',
      'topologySpreadConstraints',
      'tolerations',
      'nodeSelector',
      'priorityClassName',
    ].map((name) => [name, []]),
  ),
};
const MOST_GUESSES = 8;

type Values = Record<string, unknown>;

export function mergedValues(base: unknown, over: unknown): unknown {
  if (!isRecord(base) || !isRecord(over)) return over === undefined ? base : over;
  return Object.fromEntries(Object.keys({ ...base, ...over }).map((key) => [key, mergedValues(base[key], over[key])]));
}

function* mapsIn(values: Values, path: string[] = []): Generator<[string[], Values]> {
  yield [path, values];
  for (const [key, value] of Object.entries(values)) if (isRecord(value)) yield* mapsIn(value, [...path, key]);
}

/** A value that must change: its field in the object, the keys below that, and what it must be. */
export interface Wanted {
  field: FieldPath;
  below: FieldPath;
  value: unknown;
}

/** Helm replaces a list whole, so an edit inside one sets all of it. Undefined if a chart is unlikely to expose some field. */
export function wantedValues({ object }: Document, edits: readonly Edit[]): Wanted[] | undefined {
  const after = applyEdits(object, edits);
  const wanted = edits.flatMap(({ path }) => {
    const at = path.findIndex((step) => Object.hasOwn(FIELDS, step));
    const list = path.findIndex((step, index) => index > at && typeof step === 'number');
    const whole = list < 0 ? path : path.slice(0, list);
    return at < 0 ? [] : { field: path.slice(0, at + 1), below: whole.slice(at + 1), value: valueAt(after, whole) };
  });
  return wanted.length === edits.length ? wanted : undefined;
}

export function hasWanted({ object }: Document, wanted: readonly Wanted[]): boolean {
  return wanted.every(({ field, below, value }) => sameValue(valueAt(object, [...field, ...below]), value));
}

function keyIn(map: Values, { field }: Wanted): string | undefined {
  const name = String(field.at(-1));
  return [name, ...FIELDS[name]!].find((each) => Object.hasOwn(map, each));
}

/** The edits of the user's values that may do it, likeliest first. A default can only be taken away by a null. */
export function guessedEdits(
  document: Document,
  wanted: readonly Wanted[],
  { defaults, own, all }: Record<'defaults' | 'own' | 'all', Values>,
): Edit[][] {
  const { object, source } = document;
  const words = `${object.metadata.name} ${source.file}`.toLowerCase().replaceAll('-', '');
  const scored = [...mapsIn(all)].flatMap(([path, map]) => {
    const isPdb = object.kind === 'PodDisruptionBudget' && /^(pdb|podDisruptionBudget)$/.test(path.at(-1) ?? '');
    if (!isPdb && !wanted.some((each) => keyIn(map, each))) return [];
    const isNow = wanted.some(
      (each) =>
        valueAt(object, each.field) !== undefined &&
        sameValue(map[keyIn(map, each) ?? ''], valueAt(object, each.field)),
    );
    const named = path.filter((key) => words.includes(key.toLowerCase().replace(/-|spec$/g, ''))).length;
    const edits = wanted.map((each): Edit => {
      const at = [...path, keyIn(map, each) ?? each.field.at(-1)!, ...each.below];
      return each.value === undefined && valueAt(defaults, at) === undefined
        ? { op: 'remove', path: at }
        : { op: 'set', path: at, value: each.value ?? null };
    });
    return {
      edits,
      score: 3 * Number(isNow) + 2 * Number(valueAt(own, path) !== undefined) + 2 * named - path.length / 2,
    };
  });
  return scored
    .sort((a, b) => b.score - a.score)
    .slice(0, MOST_GUESSES)
    .map(({ edits }) => edits);
}
