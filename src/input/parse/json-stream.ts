import { isRecord } from '../../model/decode.ts';
import { InputError } from '../../model/errors.ts';
import { MAX_DEPTH } from '../limits.ts';
import { LOG_START, OpenList, skipLog } from './pieces.ts';
import type { Sink } from './pieces.ts';
import { countLines } from './window.ts';
import type { Excerpt, Reads, TextWindow } from './window.ts';

const [SPACE, QUOTE, BACKSLASH, OPEN, CLOSE] = [' ', '"', '\\', '{', '}'].map((each) => each.charCodeAt(0));
/** `[` and `]` differ from `{` and `}` in this bit alone. */
const CURLY = 0x20;
const ITEMS = /"items"\s*:\s*\[/y;
/** Few objects are longer than this, so this much text is read ahead. */
const USUAL_OBJECT = 2 ** 15;
const CUT_SHORT = 'the JSON ends too early: the file is cut short, or a bracket or quote is missing';

/** V8's message quotes the text, which may hold a secret, so only the position is taken from it. */
function parseJson({ text, file, line }: Excerpt): unknown {
  try {
    return JSON.parse(text);
  } catch (error) {
    const { message } = error as Error;
    const [, position, after] = /at position (\d+)|, \.\.\."(.*)"(?:\.\.\.)? is not valid/s.exec(message) ?? [];
    const at = after === undefined ? Number(position ?? 0) : text.indexOf(after) + 10;
    throw new InputError('this is not valid JSON', { file, line: line + countLines(text, at) });
  }
}

function closingQuote(text: string, opening: number): number {
  for (let at = text.indexOf('"', opening + 1); at >= 0; at = text.indexOf('"', at + 1)) {
    let before = at - 1;
    while (text.charCodeAt(before) === BACKSLASH) before--;
    if ((at - before) % 2 === 1) return at;
  }
  return text.length;
}

/** On a match, `ITEMS.lastIndex` is just past the opening bracket. */
function opensItems(text: string, at: number): boolean {
  ITEMS.lastIndex = at;
  return ITEMS.test(text);
}

/**
 * The length up to the bracket that closes the value or, with `toItems`, the one that opens its `items`.
 * It is 0 if that bracket has not arrived yet.
 */
function scan(window: TextWindow, depth: number, toItems: boolean): number {
  const { text } = window;
  for (let at = 0; at < text.length; at++) {
    const code = text.charCodeAt(at);
    if (code === QUOTE) {
      if (toItems && depth === 1 && opensItems(text, at)) return ITEMS.lastIndex;
      at = closingQuote(text, at);
    } else if ((code | CURLY) === OPEN) {
      if (++depth > MAX_DEPTH) throw window.fault(`nested deeper than the limit of ${MAX_DEPTH} levels`);
    } else if ((code | CURLY) === CLOSE && --depth === 0) return at + 1;
  }
  return 0;
}

function* takeScanned(window: TextWindow, depth: number, toItems: boolean): Reads<Excerpt> {
  for (;;) {
    const length = scan(window, depth, toItems);
    if (length > 0) return window.take(length);
    if (!(yield* window.more())) throw window.fault(CUT_SHORT);
  }
}

/**
 * Reads an indented object by walking its lines to the `}` under its `{`, which is several times faster than a scan. A
 * wrong guess at the layout is harmless, because no other prefix of the text is valid JSON. It returns false if the
 * object has to be scanned.
 */
function readIndented(window: TextWindow, indent: number, sink: Sink): boolean {
  const { text } = window;
  let end = text.slice(0, 3).indexOf('\n');
  if (end < 0) return false;
  let lines = 1;
  for (; text.charCodeAt(end + 1 + indent) === SPACE; lines++) {
    end = text.indexOf('\n', end + 1);
    if (end < 0) return false;
  }
  let value: unknown;
  try {
    value = JSON.parse(text.slice(0, end + 2 + indent));
  } catch {
    return false;
  }
  if (!isRecord(value) || 'items' in value) return false;
  const excerpt = window.take(end + 2 + indent, lines);
  sink({ value, line: excerpt.line, excerpt });
  return true;
}

/** Skips white space, and returns the column of the next character if that is known. */
function* skipSpace(window: TextWindow): Reads<number> {
  for (;;) {
    const at = window.text.search(/\S/);
    const { text } = window.take(at < 0 ? window.text.length : at);
    if (at >= 0 || !(yield* window.more())) return text.length - text.lastIndexOf('\n') - 1;
  }
}

/** Reads a list's items, from just after its `[` to just after its `]`. */
function* readItems(window: TextWindow, sink: Sink, depth: number): Reads {
  for (let first = true; ; first = false) {
    const indent = yield* skipSpace(window);
    if (first && window.text.startsWith(']')) return void window.take(1);
    yield* readValue(window, sink, indent, depth + 1);
    yield* skipSpace(window);
    const { text } = window.take(1, 0);
    if (text === ']') return;
    if (text !== ',') throw window.fault(text ? 'this is not valid JSON: expected , or ]' : CUT_SHORT);
  }
}

function* readValue(window: TextWindow, sink: Sink, indent: number, depth: number): Reads {
  if (depth > MAX_DEPTH) throw window.fault(`nested deeper than the limit of ${MAX_DEPTH} levels`);
  if (window.text.startsWith('[')) {
    window.take(1);
    return yield* readItems(window, sink, depth);
  }
  if (!window.text.startsWith('{')) {
    const scalar = yield* window.find(/^(?:"[^"\\]*(?:\\.[^"\\]*)*"|(?!")[^\s,\]]*)(?=[\s,\]])/);
    if (!scalar) throw window.fault(CUT_SHORT);
    const excerpt = window.take(scalar[0].length);
    return sink({ value: parseJson(excerpt), line: excerpt.line, excerpt });
  }
  if (window.text.length < USUAL_OBJECT) yield* window.fill(USUAL_OBJECT);
  if (depth > 0 && readIndented(window, indent, sink)) return;
  const head = yield* takeScanned(window, 0, true);
  if (!head.text.endsWith('[')) return sink({ value: parseJson(head), line: head.line, excerpt: head });

  const list = new OpenList(sink, parseJson({ ...head, text: `${head.text}]}` }) as Record<string, unknown>);
  yield* readItems(window, list.add, depth);
  const tail = yield* takeScanned(window, 1, false);
  const value = parseJson({ ...tail, text: `{"items":[]${tail.text}` }) as Record<string, unknown>;
  list.close({ value, line: head.line, excerpt: head });
}

/** Reads JSON values, one after another, and Lists item by item. It stops at the first text that is not JSON. */
export function* readJson(window: TextWindow, sink: Sink): Reads {
  for (;;) {
    yield* skipSpace(window);
    yield* window.fill(LOG_START.length);
    if (window.text.startsWith(LOG_START)) yield* skipLog(window);
    else if (/^[[{]/.test(window.text)) yield* readValue(window, sink, 0, 0);
    else return;
  }
}
