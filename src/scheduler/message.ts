import { compareText, tally } from '../model/collections.ts';

export const NO_NODES = 'no nodes available to schedule pods';
export const GATED = 'Scheduling is blocked due to non-empty scheduling gates';
/** Device allocation is on by default in 1.34, and has its say before preemption. */
export const BEFORE_PREEMPTION = 'no new claims to deallocate, preemption:';

export function unavailable(nodes: number, body: string): string {
  return `0/${nodes} nodes are available: ${body}.`;
}

/** The count is part of the sort key, so 10 comes before 2. */
export function histogram(reasons: Iterable<string>): string {
  const counts = new Map<string, number>();
  for (const reason of reasons) tally(counts, reason);
  return [...counts]
    .map(([reason, count]) => `${count} ${reason}`)
    .sort(compareText)
    .join(', ');
}
