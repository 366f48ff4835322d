import { isDeepStrictEqual } from 'node:util';
import { isCollection, isMap, isNode, isPair, isScalar, parseDocument } from 'yaml';
import type { CST, Document, Node, Pair, YAMLMap, YAMLSeq } from 'yaml';
import { applyEdits, valueAt } from '../model/patch.ts';
import type { Edit } from '../model/patch.ts';
import { block, endOf, inline, lineEnd, lineStart, padBefore, replaceRange, startOf, unfolded } from './splice-text.ts';
import type { Style } from './splice-text.ts';

/** The text cannot take the edit. The message ends the sentence "It would mend it, but…". */
export class SpliceError extends Error {}

type Collection = YAMLMap | YAMLSeq;
type Entry = Node | Pair;

/** The text being edited. */
interface Sheet {
  text: string;
  style: Style;
}

/** New fields go above these long ones, where a reader looks for them, and away from a container's environment. */
const BULKY = ['template', 'initContainers', 'containers'];

export function parseForEdit(text: string): Document.Parsed {
  return parseDocument(text, { keepSourceTokens: true, merge: true, prettyErrors: false, uniqueKeys: false });
}

function valueOf(document: Document): unknown {
  if (document.errors.length > 0) throw new SpliceError('the file is laid out in a way that Stowage cannot edit');
  // The reader has held aliases to its own limits already.
  return document.toJS({ maxAliasCount: -1 });
}

function entryAt(parent: Collection, step: string | number): Entry | undefined {
  if (!isMap(parent)) return parent.items[Number(step)] as Entry | undefined;
  return parent.items.findLast(({ key }) => isScalar(key) && String(key.value) === step);
}

function nodeOf(entry: Entry | undefined): Node | undefined {
  const node = isPair(entry) ? entry.value : entry;
  return isNode(node) ? node : undefined;
}

/** In a block list an item starts at its dash. */
function entryStart(parent: Collection, entry: Entry): number {
  if (parent.flow || isPair(entry)) return startOf(entry);
  const tokens = (parent.srcToken as CST.BlockSequence).items.flatMap(({ start }) => start);
  return tokens.filter(({ type }) => type === 'seq-item-ind')[parent.items.indexOf(entry as never)]!.offset;
}

function columnPad(text: string, at: number): string {
  return ' '.repeat(at - lineStart(text, at));
}

function replaceValue({ text, style }: Sheet, parent: Collection, entry: Entry, value: unknown): string {
  const node = nodeOf(entry);
  const end = endOf(text, entry);
  const isEmpty = typeof value !== 'object' || Object.keys(value ?? {}).length === 0;
  const oneLine = node && node.range![0] < end && !text.slice(startOf(entry), end).includes('\n');
  if (node && (parent.flow || (isEmpty && oneLine))) {
    const quote = typeof value === 'string' && isScalar(node) ? node.type : undefined;
    const pad = padBefore(text, startOf(entry));
    let written = pad === undefined ? inline(value, style) : unfolded(value, pad, style);
    if (quote === 'QUOTE_DOUBLE') written = inline(value, { json: true });
    if (quote === 'QUOTE_SINGLE' && /^[ -&(-~]*$/.test(String(value))) written = `'${String(value)}'`;
    return replaceRange(text, node.range![0], Math.max(node.range![0], end), written, style);
  }
  const start = entryStart(parent, entry);
  const holder = isPair(entry) ? { k: value } : [value];
  const written = block(holder, columnPad(text, start), style).slice(1);
  return replaceRange(text, isPair(entry) ? endOf(text, entry.key as Node) : start + 1, end, written, style);
}

/** Adds to a collection that has entries. A list has no `key`. */
function insert({ text, style }: Sheet, parent: Collection, key: string | undefined, value: unknown): string {
  const entries = parent.items as Entry[];
  // A toleration or a requirement reads best with its key first.
  const place =
    key === 'key'
      ? 0
      : entries.findIndex((each) => isPair(each) && isScalar(each.key) && BULKY.includes(String(each.key.value)));
  const next = entries[place];
  const start = entryStart(parent, next ?? entries.at(-1)!);
  const pad = padBefore(text, start);
  const put = (at: number, added: string): string => text.slice(0, at) + added + text.slice(at);
  if (parent.flow) {
    const name = key === undefined ? '' : `${inline(key, style)}:${style.json && !/": /.test(text) ? '' : ' '}`;
    const written = name + (pad === undefined ? inline(value, style) : unfolded(value, pad, style));
    const gap = pad === undefined ? (name.endsWith(':') ? '' : ' ') : style.eol + pad;
    return next ? put(start, `${written},${gap}`) : put(endOf(text, entries.at(-1)!), `,${gap}${written}`);
  }
  const column = columnPad(text, start);
  const written = block(key === undefined ? [value] : { [key]: value }, column, style);
  if (place === 0) return put(start, written + style.eol + column);
  const before = entries.at(next ? place - 1 : -1)!;
  return put(lineEnd(text, endOf(text, before)), style.eol + column + written);
}

/** Removes one of several entries. */
function remove({ text, style }: Sheet, parent: Collection, entry: Entry): string {
  const entries = parent.items as Entry[];
  const at = entries.indexOf(entry);
  const [start, end, next] = [entryStart(parent, entry), endOf(text, entry), entries[at + 1]];
  if (parent.flow || padBefore(text, start) === undefined) {
    return next
      ? replaceRange(text, start, entryStart(parent, next), '', style)
      : replaceRange(text, endOf(text, entries[at - 1]!), end, '', style);
  }
  const after = text.indexOf('\n', end) + 1;
  const cut = replaceRange(text, lineStart(text, start), after || text.length, '', style);
  return after > 0 ? cut : cut.replace(/\r?\n$/, '');
}

/** Goes down the path as far as the text has collections of its own, and makes the change there. */
function splice(sheet: Sheet, root: Collection, edit: Edit, after: unknown): string {
  let parent = root;
  for (const [depth, step] of edit.path.entries()) {
    const entry = entryAt(parent, step);
    const value = valueAt(after, edit.path.slice(0, depth + 1));
    const left = edit.path.length - 1 - depth;
    if (!entry)
      return value === undefined ? sheet.text : insert(sheet, parent, isMap(parent) ? String(step) : undefined, value);
    if (left === 0 && edit.op === 'remove') return remove(sheet, parent, entry);
    const node = nodeOf(entry);
    const fewest = left === 1 && edit.op === 'remove' ? 2 : 1;
    const enters = isCollection(node) && node.items.length >= fewest && (left > 0 || edit.op === 'append');
    if (!enters) return replaceValue(sheet, parent, entry, value);
    parent = node;
  }
  return insert(sheet, parent, undefined, (valueAt(after, edit.path) as unknown[]).at(-1));
}

/** A field that gives way to a new one beside it is renamed, so that it keeps its place and its comment. */
function rename(sheet: Sheet, document: Document, removal: Edit, next: Edit | undefined): string | undefined {
  const parent = removal.path.slice(0, -1);
  if (removal.op !== 'remove' || next?.op !== 'set' || !isDeepStrictEqual(parent, next.path.slice(0, -1)))
    return undefined;
  const map = document.getIn(parent, true);
  const entry = isMap(map) && !document.hasIn(next.path) ? entryAt(map, removal.path.at(-1)!) : undefined;
  if (!isPair(entry)) return undefined;
  const key = entry.key as Node;
  return replaceRange(
    sheet.text,
    startOf(key),
    endOf(sheet.text, key),
    inline(next.path.at(-1), sheet.style),
    sheet.style,
  );
}

/**
 * Makes edits in the text of one YAML or JSON document, and leaves every other byte as it is. The result is parsed
 * again, and is refused unless it holds exactly what the edits ask for.
 */
export function spliceEdits(source: string, edits: readonly Edit[], style: Style): string {
  let text = source;
  let document = parseForEdit(text);
  const wanted = applyEdits(valueOf(document), edits);
  for (const [at, edit] of edits.entries()) {
    const [sheet, before] = [{ text, style }, valueOf(document)];
    const after = applyEdits(before, [edit]);
    if (isDeepStrictEqual(before, after)) continue;
    text = rename(sheet, document, edit, edits[at + 1]) ?? splice(sheet, document.contents as Collection, edit, after);
    document = parseForEdit(text);
    // An alias whose anchor was in the text that went cannot be resolved.
    if (!resolves(document)) break;
  }
  if (resolves(document) && isDeepStrictEqual(valueOf(document), wanted)) return text;
  throw new SpliceError(
    /(^|[\s[{,])\*[^\s*]/.test(source)
      ? 'the field is shared through a YAML anchor, so the edit would change more than this object'
      : 'the file is laid out in a way that Stowage cannot edit',
  );
}

function resolves(document: Document): boolean {
  try {
    valueOf(document);
    return true;
  } catch {
    return false;
  }
}
