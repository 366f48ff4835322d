/**
 * A value in the range at which `holds` is true, and false one below unless that is out of range. It strides away from
 * `start`, doubling, and then halves the gap. Undefined if even the most does not hold.
 */
export function leastThat(
  holds: (value: number) => boolean,
  { least, most, start }: { least: number; most: number; start: number },
): number | undefined {
  let [low, high] = [least - 1, most + 1];
  let next = Math.max(least, Math.min(most, start));
  for (let stride = Math.ceil(next / 50) || 1; high - low > 1; stride *= 2) {
    if (holds(next)) high = next;
    else low = next;
    if (high > most) next = Math.min(most, low + stride);
    else if (low < least && high - stride > low) next = high - stride;
    else next = Math.floor((low + high) / 2);
  }
  return high > most ? undefined : high;
}
