/** Bytewise for ASCII, as Go sorts, and the same in every locale. */
export function compareText(a: string, b: string): number {
  return a < b ? -1 : a > b ? 1 : 0;
}

interface Store<K, V> {
  get(key: K): V | undefined;
  set(key: K, value: V): unknown;
}

/** The value under `key`, made and kept on first use. */
export function memo<K, V>(store: Store<K, V>, key: K, make: () => NoInfer<V>): V {
  let value = store.get(key);
  if (value === undefined) store.set(key, (value = make()));
  return value;
}

/** Makes the value on first use. */
export function once<T>(make: () => T): () => T {
  const known = new Map<undefined, T>();
  return () => memo(known, undefined, make);
}

export function groupBy<K, V>(values: Iterable<V>, keyOf: (value: V) => K): Map<K, V[]> {
  const groups = new Map<K, V[]>();
  for (const value of values) memo(groups, keyOf(value), () => []).push(value);
  return groups;
}

/** Adds to a count. A count of zero is removed, so the keys are exactly what is present. */
export function tally<K>(counts: Map<K, number>, key: K, by = 1): void {
  const count = (counts.get(key) ?? 0) + by;
  if (count === 0) counts.delete(key);
  else counts.set(key, count);
}

export function unique<T>(values: Iterable<T>): T[] {
  return [...new Set(values)];
}

export function sum<T>(values: Iterable<T>, amount: (value: T) => number): number {
  let total = 0;
  for (const value of values) total += amount(value);
  return total;
}

/** Union-find. A value that was never joined is in a set of its own. */
export class DisjointSets<T> {
  readonly #parent = new Map<T, T>();

  root(value: T): T {
    let top = value;
    while (this.#parent.has(top)) top = this.#parent.get(top)!;
    if (top !== value) this.#parent.set(value, top);
    return top;
  }

  join(a: T, b: T): void {
    const [one, other] = [this.root(a), this.root(b)];
    if (one !== other) this.#parent.set(one, other);
  }
}
