// Finds the line and column of an object's field in YAML or JSON text.
import type * as Yaml from 'yaml';
import type { FieldPath } from '../../model/document.ts';
import { countLines, offsetOfLine } from './window.ts';

/** The `yaml` package reads about 1 MB a second, so in a longer document only the object itself is parsed. */
const PARSED_WHOLE = 2 ** 17;

/** A field in a file's text. Every node's `range` counts from the start of that text. */
export interface Location {
  /** The map of the object itself. */
  root: Yaml.YAMLMap;
  /** The field's value or, where the field is not written, the deepest value on the way to it. */
  node: Yaml.Node;
  /** The key of `node`, unless it is a list's item or the root. */
  key: Yaml.Node | undefined;
  /** How many steps of the path are written. */
  depth: number;
  /** The line and column of the key, or else of the node. Both count from 1. */
  line: number;
  column: number;
  /** The start and end of `node`. */
  range: [number, number];
}

/** Finds a field of the object that starts on `line`. Undefined if no object starts there. */
export type Locate = (text: string, line: number, path: FieldPath, name?: string) => Location | undefined;

interface ParsedObject {
  root: Yaml.YAMLMap;
  document: Yaml.Document;
}

/** The document around an offset or, if that is long, the lines of the item that starts there. */
function regionAt(text: string, start: number): [number, number] {
  const endAt = (pattern: RegExp): number => {
    const at = text.slice(start).search(pattern);
    return at < 0 ? text.length : start + at + 1;
  };
  const [from, to] = [text.lastIndexOf('\n---', start) + 1, endAt(/\n---(?!\S)/)];
  const [lead = '', bracket] = /^\uFEFF?[ -]*(?=(\{)?)/.exec(text.slice(start, start + 200)) ?? [];
  // JSON values may follow one another with no separator, which is not YAML.
  if (bracket && lead.length <= 1) return [start, Math.min(to, endAt(/\n\{/))];
  if (to - from <= PARSED_WHOLE && !/\n\{/.test(text.slice(from, to))) return [from, to];
  if (bracket) return [start, Math.min(to, endAt(new RegExp(`\\n {0,${lead.length}}\\S`)) + lead.length + 1)];
  return lead ? [start, endAt(new RegExp(`\\n {0,${lead.length - 1}}[^\\s#]`))] : [from, to];
}

/** The object that starts on a line. `name` tells apart several that do, as in JSON on one line. */
function parseObject(library: typeof Yaml, text: string, line: number, name?: string): ParsedObject | undefined {
  const { isNode, isSeq, parseDocument, visit } = library;
  const [start, end] = [offsetOfLine(text, line - 1), offsetOfLine(text, line)];
  const [from, to] = regionAt(text, start);
  const document = parseDocument(text.slice(from, to), { uniqueKeys: false, prettyErrors: false });
  const maps: Yaml.YAMLMap[] = [];
  visit(document, (_key, node) => {
    if (!isNode(node) || !node.range) return;
    node.range = [node.range[0] + from, node.range[1] + from, node.range[2] + from];
  });
  visit(document, {
    Map: (_key, map) => {
      if (map.range && map.range[0] >= start && map.range[0] < end && !isSeq(map.get('items'))) maps.push(map);
    },
  });
  const root = maps.find((map) => map.getIn(['metadata', 'name']) === name) ?? maps[0];
  return root && { root, document };
}

function fieldOf(library: typeof Yaml, text: string, { root, document }: ParsedObject, path: FieldPath): Location {
  const { isAlias, isMap, isNode, isScalar, isSeq } = library;
  let node: Yaml.Node = root;
  let key: Yaml.Node | undefined;
  let depth = 0;
  for (const step of path) {
    const parent: unknown = isAlias(node) ? node.resolve(document) : node;
    const pair = isMap(parent)
      ? parent.items.findLast((each) => isScalar(each.key) && String(each.key.value) === String(step))
      : undefined;
    const next: unknown = isSeq(parent) ? parent.items[Number(step)] : pair?.value;
    if (!isNode(next)) break;
    [node, key] = [next, pair?.key as Yaml.Node | undefined];
    depth++;
  }
  const [at] = (key ?? node).range!;
  const [start, end] = node.range!;
  const column = at - text.slice(0, at).lastIndexOf('\n');
  return { root, node, key, depth, line: 1 + countLines(text, at), column, range: [start, end] };
}

/** `library` supplies the `yaml` package, so that the command line can put off loading it. */
export function locatorFor(library: () => typeof Yaml): Locate {
  return (text, line, path, name) => {
    const object = parseObject(library(), text, line, name);
    return object && fieldOf(library(), text, object, path);
  };
}
