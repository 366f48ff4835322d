// Finds the objects in a file of several documents or Lists, and applies patches to the text of each.
import { isMap, isPair, isScalar, isSeq, visit } from 'yaml';
import type { YAMLMap } from 'yaml';
import { countLines, offsetOfLine } from '../input/parse/window.ts';
import { groupBy, memo } from '../model/collections.ts';
import type { Document, FieldPath } from '../model/document.ts';
import type { Patch } from '../model/patch.ts';
import { parseForEdit, spliceEdits, SpliceError } from './splice.ts';
import { endOf, lineEnd, lineStart, yamlStyleOf } from './splice-text.ts';

/** A part of a file that can be parsed by itself. */
interface Fragment {
  from: number;
  to: number;
  /** The blanks that put its first line in the right column. */
  pad: string;
}

/** An object in a file. */
interface Place {
  line: number;
  map: YAMLMap;
  fragment: Fragment;
  /** The path to the object from the root of the fragment. */
  path: FieldPath;
}

/** Where a YAML document starts, or a JSON value that follows another. */
const BOUNDARY = /^(?=---(?!\S))|(?<=\}\r?\n)(?=\{)/gm;

export function documentStarts(text: string): number[] {
  return [text.startsWith('\uFEFF') ? 1 : 0, ...[...text.matchAll(BOUNDARY)].map(({ index }) => index)];
}

/** The text of a manifest, in which patches can be made. */
export class ManifestText {
  readonly text: string;
  readonly #starts: number[];
  readonly #places = new Map<number, Place[]>();

  constructor(text: string) {
    this.text = text;
    this.#starts = documentStarts(text);
  }

  /** Whether this copy of the object was read back from a cluster. */
  isExported(document: Document): boolean {
    const map = this.#find(document)?.map;
    return ['uid', 'creationTimestamp'].some((field) => map?.getIn(['metadata', field]));
  }

  /** The text with the patches made. It throws a SpliceError if one cannot be. */
  patched(patches: readonly Patch[]): string {
    const placed = patches.map(({ document, edits }) => {
      const place = this.#find(document);
      if (!place) throw new SpliceError('the object has no text of its own in the file');
      return {
        fragment: place.fragment,
        edits: edits.map((edit) => ({ ...edit, path: [...place.path, ...edit.path] })),
      };
    });
    let text = this.text;
    const fragments = [...groupBy(placed, ({ fragment }) => fragment)].sort(([a], [b]) => b.from - a.from);
    for (const [{ from, to, pad }, own] of fragments) {
      const before = pad + this.text.slice(from, to);
      const after = spliceEdits(
        before,
        own.flatMap(({ edits }) => edits),
        yamlStyleOf(before),
      );
      text = text.slice(0, from) + after.slice(pad.length) + text.slice(to);
    }
    return text;
  }

  #find({ object: { kind, metadata }, source }: Document): Place | undefined {
    const offset = offsetOfLine(this.text, source.line - 1);
    const at = Math.max(
      0,
      this.#starts.findLastIndex((start) => start <= offset),
    );
    const onLine = memo(this.#places, at, () => this.#placesIn(at)).filter(({ line }) => line === source.line);
    // JSON may have many objects on a line. The last copy of one is the one that counts.
    return onLine.findLast(({ map }) => {
      const written = (field: 'name' | 'namespace'): unknown => map.getIn(['metadata', field]) || metadata[field];
      const sameKind = (map.get('kind') ?? kind) === kind;
      return (
        sameKind &&
        written('name') === metadata.name &&
        (!metadata.namespace || written('namespace') === metadata.namespace)
      );
    });
  }

  #placesIn(at: number): Place[] {
    const whole = { from: this.#starts[at]!, to: this.#starts[at + 1] ?? this.text.length, pad: '' };
    const text = this.text.slice(whole.from, whole.to);
    const document = parseForEdit(text);
    let hasAliases = false;
    visit(document, { Alias: () => void (hasAliases = true) });
    const places: Place[] = [];
    let [line, counted] = [1 + countLines(this.text, whole.from), 0];
    const collect = (node: unknown, path: FieldPath): void => {
      const items = isMap(node)
        ? node.items.find((pair) => isPair(pair) && isScalar(pair.key) && pair.key.value === 'items')?.value
        : node;
      if (isSeq(items))
        return items.items.forEach((item, index) =>
          collect(item, [...path, ...(items === node ? [] : ['items']), index]),
        );
      if (!isMap(node)) return;
      const [start] = node.range!;
      [line, counted] = [line + countLines(text.slice(counted, start), start - counted), start];
      if (hasAliases || path.length === 0) return void places.push({ line, map: node, fragment: whole, path });
      // An item of a list is edited by itself, as a long list takes seconds to parse.
      const end = node.flow ? endOf(text, node) : lineEnd(text, endOf(text, node));
      const pad = node.flow ? '' : ' '.repeat(start - lineStart(text, start));
      places.push({ line, map: node, fragment: { from: whole.from + start, to: whole.from + end, pad }, path: [] });
    };
    collect(document.contents, []);
    return places;
  }
}
