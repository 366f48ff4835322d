import type { IntOrPercent, Quantity } from './objects.ts';

const FORM = /^([+-]?)(\d*)(?:\.(\d*))?(?:([KMGTPE]i)|([numkMGTPE])|[eE]([+-]?\d+))?$/;
const POWERS_OF_TEN: Record<string, number> = { n: -9, u: -6, m: -3, k: 3, M: 6, G: 9, T: 12, P: 15, E: 18 };
const LARGEST = (2n ** 63n - 1n) * 1000n;
const MAX_LENGTH = 64;
const parsed = new Map<Quantity, bigint | undefined>();

function parse(text: string): bigint | undefined {
  const match = text !== '' && text.length <= MAX_LENGTH ? FORM.exec(text) : null;
  if (!match) return undefined;
  const [, sign, whole, fraction = '', binary, decimal, exponent] = match;
  let value = BigInt(`0${whole}${fraction}`);
  if (binary) value <<= BigInt(10 * ('KMGTPE'.indexOf(binary.charAt(0)) + 1));
  // Beyond these exponents, every value is already clamped to the minimum or the maximum.
  const written = Math.max(-200, Math.min(200, decimal ? POWERS_OF_TEN[decimal]! : Number(exponent ?? 0)));
  const power = written + 3 - fraction.length;
  const scale = 10n ** BigInt(Math.abs(power));
  value = power >= 0 ? value * scale : (value + scale - 1n) / scale;
  if (value > LARGEST) value = LARGEST;
  return sign === '-' ? -value : value;
}

/** A quantity in thousandths, rounded up as the API server rounds it; undefined if it is not a quantity. */
export function parseMilli(quantity: Quantity): bigint | undefined {
  let value = parsed.get(quantity);
  if (value === undefined) {
    value = parse(String(quantity).trim());
    if (parsed.size < 10_000) parsed.set(quantity, value);
  }
  return value;
}

/** For quantities that the schema has already accepted. An absent one is 0. */
export function milli(quantity: Quantity | undefined): bigint {
  return quantity === undefined ? 0n : (parseMilli(quantity) ?? 0n);
}

/** Converts thousandths to the scheduler's units: millicores for cpu, and whole units, rounded up, for the rest. */
export function toAmount(resource: string, thousandths: bigint): number {
  return Number(resource === 'cpu' ? thousandths : (thousandths + 999n) / 1000n);
}

export function amountOf(resource: string, quantity: Quantity | undefined): number {
  return toAmount(resource, milli(quantity));
}

/** Formats an amount in the scheduler's units for display, such as `250m`, `2` or `1.5Gi`. */
export function formatAmount(resource: string, amount: number): string {
  if (resource === 'cpu') return amount % 1000 === 0 ? String(amount / 1000) : `${amount}m`;
  if (!/^(memory|ephemeral-storage|storage|hugepages-.*)$/.test(resource) || amount < 1024) return String(amount);
  const power = Math.min(5, Math.floor(Math.log2(amount) / 10));
  return `${Number((amount / 1024 ** power).toFixed(2))}${'KMGTP'.charAt(power - 1)}i`;
}

/** Resolves a count or percentage. It multiplies before it divides, so that 7% of 100 does not round up to 8. */
export function scaled(value: IntOrPercent, total: number, round: 'up' | 'down'): number {
  if (typeof value === 'number') return value;
  const exact = (Number.parseInt(value, 10) * total) / 100;
  return round === 'up' ? Math.ceil(exact) : Math.floor(exact);
}

/** The seconds of a duration such as `1h30m`. */
export function parseDuration(text: string | undefined): number | undefined {
  const parts = text ? /^(?:(\d+)h)?(?:(\d+)m)?(?:(\d+)s)?$/.exec(text) : null;
  return parts ? [3600, 60, 1].reduce((total, unit, at) => total + unit * Number(parts[at + 1] ?? 0), 0) : undefined;
}
