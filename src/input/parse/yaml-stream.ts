import { isRecord } from '../../model/decode.ts';
import { InputError } from '../../model/errors.ts';
import { formatSize, MAX_OBJECT_SIZE } from '../limits.ts';
import { LOG_START, OpenList, skipLog } from './pieces.ts';
import type { Piece, Sink } from './pieces.ts';
import { countLines } from './window.ts';
import type { Excerpt, Reads, TextWindow } from './window.ts';
import { hasAnchor, parseFully, parseYaml } from './yaml.ts';

const END = `\\uFEFF?---(?!\\S)|${LOG_START}`;
const DOCUMENT_END = new RegExp(`^(?:${END})`, 'm');
/** Also matches an unindented `items:` above the dash of its first item. */
const END_OR_ITEMS = new RegExp(`^(?:${END}|(items:[ \\t]*\\r?\\n)( *)-\\s)`, 'm');

/** The first line with more than a comment, a directive or a dash. 0 if there is none. */
function firstLine({ text, line }: Excerpt): number {
  const at = text.search(/^[ \t\uFEFF]*(?:-[ \t]+)?(?!-\s|%)[^\s#]/m);
  return at < 0 ? 0 : line + countLines(text, at);
}

function itemsOf(value: unknown): unknown[] | undefined {
  const items = isRecord(value) ? value['items'] : value;
  return Array.isArray(items) ? items : undefined;
}

/** Passes on a value that was parsed whole, or its items if it is a list. */
function flatten({ value, line, excerpt }: Piece, lines: Map<unknown, number>, sink: Sink): void {
  const items = itemsOf(value);
  if (!items) return sink({ value, line, excerpt });
  const list = isRecord(value) ? new OpenList(sink, value) : undefined;
  for (const item of items) flatten({ value: item, line: lines.get(item) ?? line, excerpt }, lines, list?.add ?? sink);
  list?.close({ value: {}, line, excerpt });
}

/** Without a `---` between two objects, kubectl would silently keep only the last. */
function refuseMissingSeparator({ text, file, line }: Excerpt): void {
  const [, second] = text.matchAll(/^kind:/gm);
  if (!second || (text.match(/^metadata:/gm)?.length ?? 0) < 2) return;
  throw new InputError('a second kind in one document: put a line with --- between the objects', {
    file,
    line: line + countLines(text, second.index),
  });
}

function parseWhole(excerpt: Excerpt): { value: unknown; lines: Map<unknown, number> } {
  const lines = new Map<unknown, number>();
  const value = parseYaml(excerpt);
  refuseMissingSeparator(excerpt);
  return { value: itemsOf(value)?.length ? parseFully(excerpt, lines) : value, lines };
}

function flattenWhole(excerpt: Excerpt, sink: Sink): void {
  const line = firstLine(excerpt);
  if (line === 0) return;
  const { value, lines } = parseWhole(excerpt);
  if (value !== null && value !== undefined) flatten({ value, line, excerpt }, lines, sink);
}

function* takeDocument(window: TextWindow): Reads<Excerpt> {
  const end = yield* window.find(DOCUMENT_END);
  return window.take(end?.index ?? window.text.length);
}

/**
 * Reads items for as long as each can be parsed by itself. The rest of the List has to be parsed in one piece. The
 * returned error says why, and is reported if the rest is too large for that.
 */
function* readItems(window: TextWindow, indent: number, sink: Sink): Reads<InputError | undefined> {
  const start = new RegExp(`^ {${indent}}-\\s`);
  const next = new RegExp(`\\n {0,${indent}}[^ \\r\\n#]`);
  for (;;) {
    const end = yield* window.find(next);
    // An item that ends the file may be only half of one.
    if (!end || !start.test(window.text)) return undefined;
    const text = window.text.slice(0, end.index + 1);
    const excerpt = { file: window.file, line: window.line, text };
    const unusual: string[] = [];
    let item: unknown;
    try {
      [item] = parseYaml(excerpt, unusual) as unknown[];
    } catch (error) {
      if (error instanceof InputError) return error;
      throw error;
    }
    if (unusual.some(hasAnchor))
      return window.fault(`a List with anchors is read whole, up to the limit of ${formatSize(MAX_OBJECT_SIZE)}`);
    window.take(text.length);
    if (itemsOf(item)) flattenWhole(excerpt, sink);
    else sink({ value: item, line: firstLine(excerpt), excerpt });
  }
}

/** Reads a List, from the line after `items:` to the end of the document. */
function* readList(window: TextWindow, head: Excerpt, indent: number, sink: Sink): Reads {
  const before = parseYaml(head) as Record<string, unknown>;
  const list = new OpenList(sink, before);
  const fault = yield* readItems(window, indent, list.add);
  let rest: Excerpt;
  try {
    rest = yield* takeDocument(window);
  } catch (tooLarge) {
    throw fault ?? tooLarge;
  }
  const excerpt = { file: rest.file, line: rest.line - 1, text: `items:\n${rest.text}` };
  const { value, lines } = parseWhole(excerpt);
  const after = value as Record<string, unknown>;
  // kubectl prints a List's kind last, and YAML that is cut short is often still valid.
  if (before['apiVersion'] && !before['kind'] && !after['kind']) {
    throw window.fault('the List ends without its kind: the file is cut short');
  }
  for (const item of itemsOf(after) ?? []) {
    flatten({ value: item, line: lines.get(item) ?? rest.line, excerpt }, lines, list.add);
  }
  list.close({ value: after, line: firstLine(head), excerpt: head });
}

function* readDocument(window: TextWindow, sink: Sink): Reads {
  const stop = yield* window.find(END_OR_ITEMS);
  const [, items, indent = ''] = stop ?? [];
  if (stop && items && !hasAnchor(window.text.slice(0, stop.index))) {
    yield* readList(window, window.take(stop.index + items.length), indent.length, sink);
  } else {
    flattenWhole(items ? yield* takeDocument(window) : window.take(stop?.index ?? window.text.length), sink);
  }
}

/** Reads YAML documents, split at `---` as kubectl splits them, and Lists item by item. */
export function* readYaml(window: TextWindow, sink: Sink): Reads {
  do {
    yield* readDocument(window, sink);
    if (window.text.startsWith(LOG_START)) yield* skipLog(window);
    else window.take(window.text.indexOf('---') + 3);
  } while (window.text !== '' || (yield* window.more()));
}
