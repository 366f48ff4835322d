const TOKEN =
  /\s*(?:[ur]?'(?:[^'\\]|\\.)*'|[ur]?"(?:[^"\\]|\\.)*"|[+-]?(?:\d+\.\d*|\.\d+|0+|[1-9]\d*)(?:[eE][+-]?\d+)?(?![\w.])|\w+|[[\]{}(),:]|#.*)/sy;
const CLOSERS: Record<string, string> = { '[': ']', '(': ')', '{': '}' };
const ESCAPES: Record<string, string> = { n: '\n', t: '\t', r: '\r', '\\': '\\', "'": "'", '"': '"' };
const PYTHON_WORDS = new Map<string, unknown>(Object.entries({ True: true, False: false, None: null }));
const JSON_WORDS = new Map<string, unknown>([
  ...PYTHON_WORDS,
  ...Object.entries({ true: true, false: false, null: null }),
]);
const MAX_DEPTH = 50;
const MAX_LENGTH = 200_000;

class NotLiteral extends Error {}

function tokensOf(text: string): string[] {
  const tokens: string[] = [];
  for (TOKEN.lastIndex = 0; TOKEN.lastIndex < text.length;) {
    const token = TOKEN.exec(text)?.[0].trimStart();
    if (token === undefined) throw new NotLiteral();
    if (!token.startsWith('#')) tokens.push(token);
  }
  return tokens.reverse();
}

/** Takes one value off the end of `tokens`. */
function take(tokens: string[], words: ReadonlyMap<string, unknown>, depth: number): unknown {
  const token = tokens.pop() ?? '';
  const [, prefix, quoted] = /^([ur]?)['"](.*).$/s.exec(token) ?? [];
  if (quoted !== undefined)
    return prefix === 'r' ? quoted : quoted.replace(/\\(.)/gs, (all, letter: string) => ESCAPES[letter] ?? all);
  if (words.has(token)) return words.get(token);
  if (/^[+-]?(?!0\d*[1-9]\d*$)[\d.]/.test(token) && Number.isFinite(Number(token))) return Number(token);
  if (!Object.hasOwn(CLOSERS, token) || depth > MAX_DEPTH) throw new NotLiteral();
  return takeCollection(token, tokens, words, depth);
}

/** Takes the rest of a list, tuple or dictionary, whose opening bracket is `token`. */
function takeCollection(token: string, tokens: string[], words: ReadonlyMap<string, unknown>, depth: number): unknown {
  const skip = (wanted: string | undefined): boolean => tokens.at(-1) === wanted && tokens.pop() !== undefined;
  const items: unknown[] = [];
  while (!skip(CLOSERS[token])) {
    const item = take(tokens, words, depth + 1);
    if (token === '{' && (typeof item === 'object' || !skip(':'))) throw new NotLiteral();
    items.push(token === '{' ? [item, take(tokens, words, depth + 1)] : item);
    if (!skip(',') && tokens.at(-1) !== CLOSERS[token]) throw new NotLiteral();
  }
  return token === '{' ? Object.fromEntries(items as [string, unknown][]) : items;
}

/**
 * Parses a Python literal, and returns any other text unchanged. Nothing is evaluated. With `json`, the words `true`,
 * `false` and `null` are accepted too, as they are when Ansible's templating converts a string.
 */
export function pythonLiteral(text: string, { json = false } = {}): unknown {
  if (text.length > MAX_LENGTH) return text;
  try {
    const tokens = tokensOf(text.trim());
    const value = take(tokens, json ? JSON_WORDS : PYTHON_WORDS, 0);
    return tokens.length === 0 ? value : text;
  } catch (error) {
    if (error instanceof NotLiteral) return text;
    throw error;
  }
}
