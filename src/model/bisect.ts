/** Two whole numbers between which a condition turns true: it is false at `low` and true at `high`. */
export interface Bracket {
  low: number;
  high: number;
}

/**
 * Narrows the bracket until its ends are adjacent, or until `holds` returns undefined to stop early. `probe` picks each
 * value to test, strictly inside the bracket, so that a caller can start with the likeliest or the cheapest.
 */
export function bisect(
  holds: (value: number) => boolean | undefined,
  { low, high }: Bracket,
  probe: (bracket: Bracket, step: number) => number,
): Bracket {
  for (let step = 0; high - low > 1; step++) {
    const value = probe({ low, high }, step);
    const result = holds(value);
    if (result === undefined) break;
    if (result) high = value;
    else low = value;
  }
  return { low, high };
}

/**
 * Finds a value in the range at which `holds` is true while it is false one below, or undefined if it is false at
 * `most`. The search moves away from the estimate `start` in doubling steps, and then halves the gap.
 */
export function leastThat(
  holds: (value: number) => boolean,
  { least, most, start }: { least: number; most: number; start: number },
): number | undefined {
  const first = Math.max(least, Math.min(most, start));
  const found = bisect(holds, { low: least - 1, high: most + 1 }, ({ low, high }, step) => {
    if (step === 0) return first;
    const stride = (Math.ceil(first / 50) || 1) * 2 ** (step - 1);
    if (high > most) return Math.min(most, low + stride);
    return low < least && high - stride > low ? high - stride : Math.floor((low + high) / 2);
  });
  return found.high > most ? undefined : found.high;
}
