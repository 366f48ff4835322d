import { setTimeout as sleep } from 'node:timers/promises';

export interface Patience {
  /** What is awaited, for the error. */
  readonly what?: string;
  readonly timeoutMs?: number;
  readonly intervalMs?: number;
}

type Falsy = false | 0 | '' | null | undefined;

/** Polls until `condition` gives something truthy, and returns that. A condition that throws counts as not yet. */
export async function until<T>(
  condition: () => T | Falsy | Promise<T | Falsy>,
  { what = condition.toString(), timeoutMs = 180_000, intervalMs = 100 }: Patience = {},
): Promise<T> {
  const deadline = Date.now() + timeoutMs;
  for (;;) {
    let cause: unknown;
    try {
      const value = await condition();
      if (value) return value;
    } catch (error) {
      cause = error;
    }
    if (Date.now() > deadline) throw new Error(`Waited ${timeoutMs / 1000} s in vain for ${what}`, { cause });
    await sleep(intervalMs);
  }
}
