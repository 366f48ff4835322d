const WORDS = new Map<string, boolean | null>([
  ...'y Y yes Yes YES on On ON true True TRUE'.split(' ').map((word) => [word, true] as const),
  ...'n N no No NO off Off OFF false False FALSE'.split(' ').map((word) => [word, false] as const),
  ...['', '~', 'null', 'Null', 'NULL'].map((word) => [word, null] as const),
]);
const NUMERIC = /^(?:[-+\d]|\.\d)[-+.\w]*$/;
const OCTAL = /^[-+]?0[0-7]+$/;
const PREFIXED = /^[-+]?0(?:x[\da-f]+|o[0-7]+|b[01]+)$/i;
const DECIMAL = /^[-+]?(?:\.\d+|\d+(?:\.\d*)?)(?:e[-+]?\d+)?$/i;

/** What kubectl makes of an unquoted scalar: YAML 1.1's booleans and octals, without its dates and base 60. */
export function plainScalar(text: string): string | number | boolean | null {
  if (text.length <= 5) {
    const word = WORDS.get(text);
    if (word !== undefined) return word;
  }
  if (text.charCodeAt(0) > 0x39 || !NUMERIC.test(text)) return text;
  const digits = text.replaceAll('_', '');
  if (OCTAL.test(digits)) return Number.parseInt(digits, 8);
  if (PREFIXED.test(digits)) return Number(digits.replace(/^[-+]/, '')) * (digits.startsWith('-') ? -1 : 1);
  return DECIMAL.test(digits) && Number.isFinite(Number(digits)) ? Number(digits) : text;
}

/** As `plainScalar`, but an integer that a number cannot hold is a bigint. */
export function exactScalar(text: string): ReturnType<typeof plainScalar> | bigint {
  const value = plainScalar(text);
  if (typeof value !== 'number' || Number.isSafeInteger(value)) return value;
  const digits = text.replace(/^[-+]|_/g, '');
  if (!/^\d+$/.test(digits) && !PREFIXED.test(digits)) return value;
  return BigInt(OCTAL.test(digits) ? `0o${digits}` : digits) * (value < 0 ? -1n : 1n);
}
