// Gives back an object of the input as it was written, with edits made in that text.
import { isDeepStrictEqual } from 'node:util';
import { isMap, isSeq } from 'yaml';
import type { YAMLMap } from 'yaml';
import type { Original } from '../input/options.ts';
import { parseExactly, parseFully, parseYaml } from '../input/parse/yaml.ts';
import { groupBy, memo } from '../model/collections.ts';
import { isRecord } from '../model/decode.ts';
import { InputError } from '../model/errors.ts';
import { valueAt } from '../model/patch.ts';
import type { Edit } from '../model/patch.ts';
import { parseForEdit, spliceEdits, SpliceError } from './splice.ts';
import { endOf, inline, lineEnd, lineStart, yamlStyleOf } from './splice-text.ts';

type Excerpt = NonNullable<Original['excerpt']>;
type Value = Original['value'];

/** What the reader's values do not hold exactly: an integer past 2^53, and a tag. */
const INEXACT = /[\d_]{16}|0x[\da-f_]{14}|binary/i;
const CONTROL = /(?![\t\r\n])\p{Cc}/u;

function nameOf(value: unknown): unknown {
  return valueAt(value, ['metadata', 'name']);
}

/** Undefined for text that cannot be read by itself, such as an item with an alias to another. */
function attempt<T>(work: () => T): T | undefined {
  try {
    return work();
  } catch (error) {
    if (error instanceof InputError || error instanceof SpliceError) return undefined;
    throw error;
  }
}

function objectsIn(value: unknown): Value[] {
  const items = isRecord(value) ? value['items'] : value;
  if (Array.isArray(items)) return items.flatMap(objectsIn);
  return isRecord(value) ? [value] : [];
}

function mapsIn(node: unknown): YAMLMap[] {
  const items = isMap(node) ? node.get('items') : node;
  if (isSeq(items)) return items.items.flatMap(mapsIn);
  return isMap(node) ? [node] : [];
}

function dedented(text: string, columns: number): string {
  return text.replace(new RegExp(`(?<=^|\\n) {1,${columns}}`, 'g'), '');
}

/** The text of a list's only item, as a document. */
function withoutDash(text: string): string | undefined {
  const [lead] = /^ *- +(?=\S)/.exec(text) ?? [];
  return lead && dedented(text.slice(lead.length), lead.length);
}

/** A block item takes the comments and blank lines below it: the blank ones may belong to its last value. */
function itemText(text: string, map: YAMLMap): string {
  const [start] = map.range!;
  const end = map.flow ? endOf(text, map) : lineEnd(text, endOf(text, map));
  const below = map.flow ? '\n' : /^\r?\n?(?:[ \t]*(?:#.*)?\r?\n)*/.exec(text.slice(end))![0];
  return dedented(text.slice(start, end) + below, Math.max(1, start - lineStart(text, start)));
}

/** The text, if it holds just this object. An item of a typed list gets the kind that it left out. */
function holding(text: string | undefined, value: Value): string | undefined {
  const read = (candidate: string): unknown => attempt(() => parseYaml({ file: '', line: 1, text: candidate }));
  const parsed = text && read(text);
  if (!text || !isRecord(parsed)) return undefined;
  if (isDeepStrictEqual(parsed, value)) return text;
  const missing = ['apiVersion', 'kind'].filter((key) => !(key in parsed));
  const typed = missing.map((key) => `${key}: ${inline(value[key], { json: false })}\n`).join('') + text;
  return missing.length > 0 && isDeepStrictEqual(read(typed), value) ? typed : undefined;
}

/** The objects of an input that was read with `keepOriginals`. */
export class OriginalTexts {
  readonly #texts: ReadonlyMap<string, string>;
  readonly #lines = new Map<string, string[]>();
  readonly #maps = new Map<Excerpt, Map<unknown, YAMLMap[]>>();
  readonly #values = new Map<Excerpt, Map<unknown, { read: Value; exact: Value }[]>>();

  constructor(texts: ReadonlyMap<string, string> = new Map()) {
    this.#texts = texts;
  }

  /** The object as a YAML document, from its `---` on. Undefined for JSON, and if its text cannot take the edits. */
  document({ value, excerpt, source }: Original, edits: readonly Edit[]): string | undefined {
    if (!excerpt || isJson(excerpt)) return undefined;
    const whole = this.#maps.has(excerpt) ? undefined : holding(excerpt.text.replace(/^[ \t]*\r?\n/, ''), value);
    const text = whole ?? holding(withoutDash(excerpt.text), value) ?? this.#item(excerpt, value);
    if (text === undefined || CONTROL.test(text)) return undefined;
    const style = yamlStyleOf(text);
    const ended = text.endsWith('\n') ? text : text + style.eol;
    const edited = edits.length === 0 ? ended : attempt(() => spliceEdits(ended, edits, style));
    return edited && `${whole ? this.#commentsAbove(source.file, excerpt.line) : ''}---${style.eol}${edited}`;
  }

  /** The object's value, with each long integer as a bigint and `!!binary` decoded, as kubectl sends them. */
  value({ value, excerpt }: Original): Value {
    if (!excerpt || !INEXACT.test(excerpt.text)) return value;
    const byName = memo(this.#values, excerpt, () => {
      const [all, exact] = [parseFully, parseExactly].map((parse) =>
        objectsIn(attempt(() => parse({ file: '', ...excerpt }))),
      );
      const pairs = all!.map((read, at) => ({ read, exact: exact![at] ?? read }));
      return groupBy(pairs, ({ read }) => nameOf(read));
    });
    const found = byName.get(nameOf(value))?.find(({ read }) => isDeepStrictEqual({ ...value, ...read }, value));
    return { ...value, ...found?.exact };
  }

  #item(excerpt: Excerpt, value: Value): string | undefined {
    const byName = memo(this.#maps, excerpt, () =>
      groupBy(mapsIn(parseForEdit(excerpt.text).contents), (map) => map.getIn(['metadata', 'name'])),
    );
    return (byName.get(nameOf(value)) ?? []).map((map) => holding(itemText(excerpt.text, map), value)).find(Boolean);
  }

  /** The documents above the `---` on this line that hold only comments, such as a licence. */
  #commentsAbove(file: string, line: number): string {
    const lines = memo(this.#lines, file, () => (this.#texts.get(file) ?? '').replace(/^\uFEFF/, '').split(/(?<=\n)/));
    let from = line - 1;
    for (let at = from - 1; at >= 0 && /^(---\s)?\s*(#|$)/.test(lines[at] ?? 'none'); at--) {
      if (at === 0 || lines[at]!.startsWith('---')) from = at;
    }
    const text = lines.slice(from, line - 1).join('');
    if (!text.includes('#') || CONTROL.test(text)) return '';
    return text.startsWith('---') ? text : `---\n${text}`;
  }
}

/** A JSON file has no comments to keep, and YAML parsers refuse some of its escapes. */
export function isJson({ text }: Excerpt): boolean {
  return /^\{\s*"/.test(text);
}
