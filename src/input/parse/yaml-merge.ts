// Merge keys (`<<`). A parsed map has lost what they depend on: a repeated key is gone, and numbers are sorted first.
import type yaml from 'js-yaml';
import { isRecord } from '../../model/decode.ts';

export type Listener = NonNullable<yaml.LoadOptions['listener']>;

/** One entry of a map, as it is written. */
export interface WrittenEntry {
  key: string;
  value: unknown;
  merges: boolean;
  /** Of the key, counted from 0. */
  line: number;
}

interface ParsedNode {
  result: unknown;
  end: number;
  line: number;
}

const COLON = /\s*:/y;

function entriesOf(map: Record<string, unknown>, nodes: readonly ParsedNode[], input: string): WrittenEntry[] {
  const entries: WrittenEntry[] = [];
  for (let at = 0; at < nodes.length; at++) {
    const { result, end, line } = nodes[at]!;
    const key = String(result);
    COLON.lastIndex = end;
    // In braces, a key may have no colon and no value.
    const value = COLON.test(input) ? nodes[++at]?.result : null;
    const quoted = /["']/.test(input.charAt(end - 1));
    if (Object.hasOwn(map, key) || key === '<<') entries.push({ key, value, merges: key === '<<' && !quoted, line });
  }
  return entries;
}

/** Reports each map that has a merge key, with its entries in the order written. */
export function mergeWatcher(found: (map: Record<string, unknown>, entries: WrittenEntry[]) => void): Listener {
  const open: ParsedNode[][] = [[]];
  return (event, { result, position, line, input }) => {
    if (event === 'open') return void open.push([]);
    const nodes = open.pop()!;
    open.at(-1)!.push({ result, end: position, line });
    if (!isRecord(result) || !nodes.some((node) => node.result === '<<')) return;
    const entries = entriesOf(result, nodes, input);
    if (entries.some(({ merges }) => merges)) found(result, entries);
  };
}

/** Fills the map from its entries, of which a later one wins. Of the maps that one merge key lists, the first wins. */
export function applyMerges(map: Record<string, unknown>, entries: readonly WrittenEntry[]): void {
  const pairs = entries.flatMap(({ key, value, merges }) =>
    merges ? [value].flat().filter(isRecord).reverse().flatMap(Object.entries) : [[key, value]],
  );
  delete map['<<'];
  Object.defineProperties(map, Object.getOwnPropertyDescriptors(Object.fromEntries(pairs)));
}
