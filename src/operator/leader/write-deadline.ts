/** The time until which this replica may write. The election sets it, and the thread that writes reads it. */
export class WriteDeadline {
  readonly memory: SharedArrayBuffer;
  readonly #until: BigInt64Array;

  constructor(memory = new SharedArrayBuffer(8)) {
    this.memory = memory;
    this.#until = new BigInt64Array(memory);
  }

  get remainingMs(): number {
    return Math.max(0, Number(Atomics.load(this.#until, 0)) - now());
  }

  extendTo(time: number): void {
    Atomics.store(this.#until, 0, BigInt(Math.floor(time)));
  }

  close(): void {
    this.extendTo(0);
  }
}

/** Milliseconds on a clock that never jumps, and that all threads share. */
export function now(): number {
  return Number(process.hrtime.bigint() / 1_000_000n);
}
