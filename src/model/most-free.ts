const BLOCK_BITS = 4;
const BLOCK = 1 << BLOCK_BITS;

/** The most that any node has free of one resource, by block of nodes. In a full cluster it finds the few with room. */
export class MostFree {
  readonly #allocatable: Float64Array;
  readonly #requested: Float64Array;
  /** Infinity stands for a block that has changed. */
  readonly #most: Float64Array;

  constructor(allocatable: Float64Array, requested: Float64Array) {
    this.#allocatable = allocatable;
    this.#requested = requested;
    this.#most = new Float64Array(Math.ceil(allocatable.length / BLOCK)).fill(Infinity);
  }

  changed(node: number): void {
    this.#most[node >> BLOCK_BITS] = Infinity;
  }

  /** Those of the first `count` nodes that have the amount free. Undefined where a look at every node is as quick. */
  nodesWith(amount: number, count: number): number[] | undefined {
    const [allocatable, requested, most] = [this.#allocatable, this.#requested, this.#most];
    const found: number[] = [];
    for (let from = 0; from < count; from += BLOCK) {
      if (most[from >> BLOCK_BITS]! < amount) continue;
      let highest = -Infinity;
      for (let node = from; node < Math.min(count, from + BLOCK); node++) {
        const free = allocatable[node]! - requested[node]!;
        if (free > highest) highest = free;
        if (free >= amount) found.push(node);
      }
      most[from >> BLOCK_BITS] = highest;
      if (found.length > BLOCK + from / BLOCK) return undefined;
    }
    return found;
  }
}
