/** Lets a scenario run as changes plus undo, never a copy. */
export class Journal {
  readonly #undos: (() => void)[] = [];
  #depth = 0;
  /** Differs after every change and every undo. */
  version = 0;

  /** Outside `trial` nothing will be undone, so nothing is kept. */
  record(undo: () => void): void {
    this.version++;
    if (this.#depth > 0) this.#undos.push(undo);
  }

  /** Runs `work`, then takes back every change that it made. */
  trial<T>(work: () => T): T {
    const mark = this.#undos.length;
    this.#depth++;
    try {
      return work();
    } finally {
      this.#depth--;
      this.version++;
      while (this.#undos.length > mark) this.#undos.pop()!();
    }
  }

  assign<T, K extends keyof T>(target: T, field: K, value: T[K]): void {
    const before = target[field];
    target[field] = value;
    this.record(() => (target[field] = before));
  }

  delete<K, V>(map: Map<K, V>, key: K): void {
    const before = map.get(key);
    if (map.delete(key)) this.record(() => map.set(key, before!));
  }

  set<K, V>(map: Map<K, V>, key: K, value: V): void {
    const before = map.get(key);
    map.set(key, value);
    this.record(() => (before === undefined ? map.delete(key) : map.set(key, before)));
  }
}
