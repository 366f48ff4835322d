// Edits the text of one YAML or JSON document, and keeps its comments and formatting.
import { isDeepStrictEqual } from 'node:util';
import { isCollection, isMap, isNode, isPair, isScalar, parseDocument } from 'yaml';
import type { CST, Document, Node, Pair, YAMLMap, YAMLSeq } from 'yaml';
import { parseFully } from '../input/parse/yaml.ts';
import { plainScalar } from '../input/parse/yaml-scalars.ts';
import { InputError } from '../model/errors.ts';
import { applyEdits, valueAt } from '../model/patch.ts';
import type { Edit } from '../model/patch.ts';
import { block, endOf, inline, lineEnd, lineStart, padBefore, replaceRange, startOf, unfolded } from './splice-text.ts';
import type { Style, StyledText } from './splice-text.ts';

/** The edit cannot be made in this text. The message completes the sentence "It would fix it, but…". */
export class SpliceError extends Error {}

type Collection = YAMLMap | YAMLSeq;
type Entry = Node | Pair;

/** New fields go above these long ones, where a reader looks for them, and away from a container's environment. */
const BULKY = ['template', 'initContainers', 'containers'];

export function parseForEdit(text: string): Document.Parsed {
  return parseDocument(text, {
    keepSourceTokens: true,
    logLevel: 'error',
    merge: true,
    prettyErrors: false,
    uniqueKeys: false,
  });
}

/** A text with its syntax tree. */
interface Parsed {
  text: string;
  document: Document.Parsed;
}

function parsedOf(text: string): Parsed {
  return { text, document: parseForEdit(text) };
}

/** What kubectl reads. The `yaml` package has other rules for `<<` and for words such as `on`. */
function valueOf({ text, document }: Parsed): unknown {
  try {
    if (document.errors.length === 0) return parseFully({ file: '', line: 1, text });
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
  }
  throw new SpliceError('the file is laid out in a way that Stowage cannot edit');
}

/** An entry's key, as kubectl reads it. */
function keyOf(entry: Entry): string | undefined {
  if (!isPair(entry) || !isScalar(entry.key)) return undefined;
  const { type, source = '' } = entry.key;
  return type === 'PLAIN' ? String(plainScalar(source)) : source;
}

function entryAt(parent: Collection, step: string | number): Entry | undefined {
  if (!isMap(parent)) return parent.items[Number(step)] as Entry | undefined;
  return parent.items.findLast((entry) => keyOf(entry) === step);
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

/** The text for a value that replaces `node` where it stands. A string keeps the quotes that were there. */
function inPlace(value: unknown, node: Node, pad: string | undefined, style: Style): string {
  const quote = typeof value === 'string' && isScalar(node) ? node.type : undefined;
  if (quote === 'QUOTE_DOUBLE') return inline(value, { json: true });
  if (quote === 'QUOTE_SINGLE' && /^[ -&(-~]*$/.test(String(value))) return `'${String(value)}'`;
  return flowValue(value, pad, style);
}

/** `pad` is undefined for an entry that shares its line with others. */
function flowValue(value: unknown, pad: string | undefined, style: Style): string {
  return pad === undefined ? inline(value, style) : unfolded(value, pad, style);
}

function replaceValue(styled: StyledText, parent: Collection, entry: Entry, value: unknown): string {
  const { text, style } = styled;
  const node = nodeOf(entry);
  const end = endOf(text, entry);
  const isEmpty = typeof value !== 'object' || Object.keys(value ?? {}).length === 0;
  const oneLine = node && node.range![0] < end && !text.slice(startOf(entry), end).includes('\n');
  if (node && (parent.flow || (isEmpty && oneLine))) {
    const written = inPlace(value, node, padBefore(text, startOf(entry)), style);
    return replaceRange(styled, node.range![0], Math.max(node.range![0], end), written);
  }
  const start = entryStart(parent, entry);
  const holder = isPair(entry) ? { k: value } : [value];
  const written = block(holder, columnPad(text, start), style).slice(1);
  return replaceRange(styled, isPair(entry) ? endOf(text, entry.key as Node) : start + 1, end, written);
}

/** A key with its colon. Minified JSON gets no space after it. */
function flowKey({ text, style }: StyledText, key: string | undefined): string {
  return key === undefined ? '' : `${inline(key, style)}:${style.json && !/": /.test(text) ? '' : ' '}`;
}

/** Adds to a collection that has entries. A list has no `key`. */
function insert({ text, style }: StyledText, parent: Collection, key: string | undefined, value: unknown): string {
  const entries = parent.items as Entry[];
  // A merge key would overwrite what stands above it.
  const first = entries.findLastIndex((each) => keyOf(each) === '<<') + 1;
  // A toleration or a requirement reads best with its key first.
  const place = entries.findIndex((each, at) => at >= first && (key === 'key' || BULKY.includes(keyOf(each) ?? '')));
  const next = entries[place];
  const start = entryStart(parent, next ?? entries.at(-1)!);
  const pad = padBefore(text, start);
  const put = (at: number, added: string): string => text.slice(0, at) + added + text.slice(at);
  if (parent.flow) {
    const name = flowKey({ text, style }, key);
    const written = name + flowValue(value, pad, style);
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
function remove(styled: StyledText, parent: Collection, entry: Entry): string {
  const { text } = styled;
  const entries = parent.items as Entry[];
  const at = entries.indexOf(entry);
  const [start, end, next] = [entryStart(parent, entry), endOf(text, entry), entries[at + 1]];
  if (parent.flow || padBefore(text, start) === undefined) {
    return next
      ? replaceRange(styled, start, entryStart(parent, next), '')
      : replaceRange(styled, endOf(text, entries[at - 1]!), end, '');
  }
  const after = text.indexOf('\n', end) + 1;
  const cut = replaceRange(styled, lineStart(text, start), after || text.length, '');
  return after > 0 ? cut : cut.replace(/\r?\n$/, '');
}

/** Whether to edit within a collection, `left` steps from the end of the path. One that is or would be empty is replaced whole. */
function editsInside({ items }: Collection, { op }: Edit, left: number): boolean {
  const fewest = left === 1 && op === 'remove' ? 2 : 1;
  return items.length >= fewest && (left > 0 || op === 'append');
}

/** Follows the path through the collections that are written in the text, and makes the change in the last of them. */
function splice(styled: StyledText, root: Collection, edit: Edit, after: unknown): string {
  let parent = root;
  for (const [depth, step] of edit.path.entries()) {
    const entry = entryAt(parent, step);
    const value = valueAt(after, edit.path.slice(0, depth + 1));
    const left = edit.path.length - 1 - depth;
    if (!entry)
      return value === undefined
        ? styled.text
        : insert(styled, parent, isMap(parent) ? String(step) : undefined, value);
    if (left === 0 && edit.op === 'remove') return remove(styled, parent, entry);
    const node = nodeOf(entry);
    if (!isCollection(node) || !editsInside(node, edit, left)) return replaceValue(styled, parent, entry, value);
    parent = node;
  }
  return insert(styled, parent, undefined, (valueAt(after, edit.path) as unknown[]).at(-1));
}

/** A field that is replaced by a sibling is renamed, so that it keeps its position and its comment. */
function rename(styled: StyledText, document: Document, removal: Edit, next: Edit | undefined): string | undefined {
  const parent = removal.path.slice(0, -1);
  if (removal.op !== 'remove' || next?.op !== 'set' || !isDeepStrictEqual(parent, next.path.slice(0, -1)))
    return undefined;
  const map = document.getIn(parent, true);
  const entry = isMap(map) && !document.hasIn(next.path) ? entryAt(map, removal.path.at(-1)!) : undefined;
  if (!isPair(entry)) return undefined;
  const key = entry.key as Node;
  return replaceRange(styled, startOf(key), endOf(styled.text, key), inline(next.path.at(-1), styled.style));
}

/**
 * Makes edits in the text of one YAML or JSON document, and leaves every other byte as it is. The result is parsed
 * again, and is refused unless it holds exactly what the edits ask for.
 */
export function spliceEdits(source: string, edits: readonly Edit[], style: Style): string {
  let parsed = parsedOf(source);
  const wanted = applyEdits(valueOf(parsed), edits);
  for (const [at, edit] of edits.entries()) {
    const { text, document } = parsed;
    const [styled, before] = [{ text, style }, valueOf(parsed)];
    const after = applyEdits(before, [edit]);
    if (isDeepStrictEqual(before, after)) continue;
    parsed = parsedOf(
      rename(styled, document, edit, edits[at + 1]) ?? splice(styled, document.contents as Collection, edit, after),
    );
    // An alias cannot be resolved if the edit removed its anchor.
    if (!resolves(parsed)) break;
  }
  if (resolves(parsed) && isDeepStrictEqual(valueOf(parsed), wanted)) return parsed.text;
  throw new SpliceError(
    /(^|[\s[{,])\*[^\s*]/.test(source)
      ? 'the field is shared through a YAML anchor, so the edit would change more than this object'
      : 'the file is laid out in a way that Stowage cannot edit',
  );
}

function resolves(parsed: Parsed): boolean {
  try {
    valueOf(parsed);
    return true;
  } catch {
    return false;
  }
}
