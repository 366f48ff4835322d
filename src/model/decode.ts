import { formatPath } from './errors.ts';
import type { IntOrPercent, Quantity } from './objects.ts';
import { parseMilli } from './quantity.ts';

/**
 * Checks a parsed value and returns only the part that Stowage reads, so the rest never reaches a report. `manifest` is
 * true for an object that no API server has accepted yet.
 */
export type Decoder<T = unknown> = (value: unknown, manifest?: boolean) => T;

/** An error in one field. Each enclosing decoder adds its key to the front of the path. */
export class FieldError extends Error {
  readonly path: (string | number)[];

  constructor(message: string, ...path: (string | number)[]) {
    super(message);
    this.path = path;
  }
}

export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

function mismatch(wanted: string, value: unknown): FieldError {
  const found = Array.isArray(value) ? 'a list' : isRecord(value) ? 'a map' : `a ${typeof value}`;
  return new FieldError(`expected ${wanted}, found ${value === null ? 'nothing' : found}`);
}

function within<T>(step: string | number, decode: Decoder<T>, value: unknown, manifest?: boolean): T {
  try {
    return decode(value, manifest);
  } catch (error) {
    if (error instanceof FieldError) error.path.unshift(step);
    throw error;
  }
}

/** Adds a check for manifests only. A cluster's own objects were accepted, perhaps by a newer release. */
export function validated<T>(decode: Decoder<T>, check: (decoded: T, written: unknown) => void): Decoder<T> {
  return (value, manifest) => {
    const decoded = decode(value, manifest);
    if (manifest) check(decoded, value);
    return decoded;
  };
}

export const text: Decoder<string> = (value) => {
  if (typeof value === 'string') return value;
  if (typeof value !== 'boolean' && typeof value !== 'number') throw mismatch('a string', value);
  throw new FieldError(`expected a string, but YAML reads this as the ${typeof value} ${value}; put it in quotes`);
};

/** For a field that only adds detail: anything but a string, such as a template's placeholder, is dropped. */
export const anyText: Decoder<string | undefined> = (value) => (typeof value === 'string' ? value : undefined);

export const flag: Decoder<boolean> = (value) => {
  if (typeof value !== 'boolean') throw mismatch('true or false', value);
  return value;
};

export function integer(least = -Infinity, most = Infinity): Decoder<number> {
  return (value) => {
    if (typeof value !== 'number') throw mismatch('a whole number', value);
    if (!Number.isInteger(value)) throw new FieldError(`expected a whole number, found ${value}`);
    if (value < least) throw new FieldError(`must be at least ${least}, found ${value}`);
    if (value > most) throw new FieldError(`must be at most ${most}, found ${value}`);
    return value;
  };
}

export const quantity: Decoder<Quantity> = (value) => {
  if (typeof value !== 'string' && typeof value !== 'number') throw mismatch('a quantity', value);
  const amount = parseMilli(value);
  const shown = JSON.stringify(value).slice(0, 40);
  if (amount === undefined) throw new FieldError(`${shown} is not a quantity such as 500m, 2 or 1Gi`);
  if (amount < 0n) throw new FieldError(`${shown} must not be negative`);
  return value;
};

export const intOrPercent: Decoder<IntOrPercent> = (value) => {
  if (typeof value !== 'string') return integer(0)(value);
  if (!/^\d+%$/.test(value)) throw new FieldError('expected a number without quotes, or a percentage such as "25%"');
  return value;
};

export function oneOf<const T extends string>(...choices: T[]): Decoder<T> {
  return (value) => {
    const found = choices.find((choice) => choice === value);
    if (found !== undefined) return found;
    const shown = JSON.stringify(text(value).slice(0, 40));
    throw new FieldError(`${shown} is not one of ${choices.filter(Boolean).join(', ')}`);
  };
}

/** Items that decode to undefined are dropped. */
export function list<T>(item: Decoder<T | undefined>): Decoder<T[]> {
  return (value, manifest) => {
    if (!Array.isArray(value)) throw mismatch('a list', value);
    const items: T[] = [];
    for (let at = 0; at < value.length; at++) {
      const decoded = within(at, item, value[at], manifest);
      if (decoded !== undefined) items.push(decoded);
    }
    return items;
  };
}

/** A map with keys of the user's own. A key without a value holds `empty`, as it does in Go. */
export function mapOf<T>(entry: Decoder<T>, empty: T, keep?: (key: string) => boolean): Decoder<Record<string, T>> {
  return (value, manifest) => {
    if (!isRecord(value)) throw mismatch('a map', value);
    const map: Record<string, T> = {};
    for (const key in value) {
      if (!keep || keep(key)) map[key] = value[key] === null ? empty : within(key, entry, value[key], manifest);
    }
    return map;
  };
}

function withinOneEdit(a: string, b: string): boolean {
  let start = 0;
  while (start < a.length && a[start] === b[start]) start++;
  const rest = (from: number, to: number): boolean => a.slice(start + from) === b.slice(start + to);
  const swapped = a[start] === b[start + 1] && a[start + 1] === b[start];
  return rest(1, 1) || rest(0, 1) || rest(1, 0) || (swapped && rest(2, 2));
}

/** A name without its case, width and punctuation. */
export function lettersOf(name: string): string {
  return name
    .normalize('NFKC')
    .toLowerCase()
    .replace(/[\s\p{P}\p{Cf}]/gu, '');
}

/** The field that `key` was probably meant to be. A merely unknown key may belong to a newer Kubernetes. */
export function nearMiss(key: string, names: string[]): string | undefined {
  const plain = lettersOf(key);
  return names.find(
    (name) => plain === name.toLowerCase() || (name.length > 4 && withinOneEdit(plain, name.toLowerCase())),
  );
}

export interface FieldsOptions<T> {
  required?: string[];
  /** Real fields that are not read, yet look like a misspelling of one that is. */
  ignored?: string[];
  /** Fields that people put at the wrong level, and where they belong. */
  misplaced?: { names: string[]; home: (string | number)[] };
  /** Words that people write for a field, though they are not near it in spelling. */
  mistaken?: Record<string, string>;
  /** `refuse` is for Stowage's own kinds, and `drop` for those that other projects define. */
  unknown?: 'refuse' | 'drop';
  /** A rule that spans fields. It throws a FieldError. */
  check?: (decoded: T) => void;
}

/** A map with known fields. Nulls and unknown fields are dropped; a misspelt field is an error, as it is to kubectl. */
export function fields<T = Record<string, unknown>>(
  shape: Record<string, Decoder>,
  { required = [], ignored = [], misplaced, mistaken = {}, unknown, check }: FieldsOptions<T> = {},
): Decoder<T> {
  const names = Object.keys(shape);
  const known = new Map<string, Decoder | null>([
    ...ignored.map((name) => [name, null] as const),
    ...Object.entries(shape),
  ]);
  const handleUnknown = (key: string): null => {
    if (misplaced?.names.includes(key)) {
      throw new FieldError(`has no effect here; it belongs under ${formatPath(misplaced.home)}`, key);
    }
    const meant = Object.hasOwn(mistaken, key) ? mistaken[key] : unknown !== 'drop' && nearMiss(key, names);
    if (meant) throw new FieldError(`unknown field; did you mean ${meant}?`, key);
    if (unknown === 'refuse') throw new FieldError(`unknown field; the fields here are ${names.join(', ')}`, key);
    if (known.size < 200) known.set(key, null);
    return null;
  };
  return (value, manifest) => {
    if (!isRecord(value)) throw mismatch('a map', value);
    const kept: Record<string, unknown> = {};
    for (const key in value) {
      let decode = known.get(key);
      if (decode === undefined) decode = handleUnknown(key);
      if (decode === null || value[key] === null || value[key] === undefined) continue;
      const decoded = within(key, decode, value[key], manifest);
      if (decoded !== undefined) kept[key] = decoded;
    }
    for (const key of required) if (kept[key] === undefined) throw new FieldError(`${key} is required`);
    check?.(kept as T);
    return kept as T;
  };
}

/** Some of the fields of a map that another project defines. */
export function someFields(shape: Record<string, Decoder>): Decoder {
  return fields(shape, { unknown: 'drop' });
}
