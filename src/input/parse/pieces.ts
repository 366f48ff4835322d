// What the streaming readers pass on: one value at a time, with Lists split into their items.
import { isRecord } from '../../model/decode.ts';
import { InputError } from '../../model/errors.ts';
import { MAX_OBJECTS } from '../limits.ts';
import type { Excerpt, Reads, TextWindow } from './window.ts';

/** One parsed value of a file: a document, an item of a list, or a list without its items. */
export interface Piece {
  value: unknown;
  /** Where the value starts. */
  line: number;
  /** The text that holds the value, in which the line of an invalid field can be found. */
  excerpt: Excerpt;
}

export type Sink = (piece: Piece) => void;

/** An item of a typed list, such as a `PodList`, need not repeat its kind. */
export function typedBy(list: Record<string, unknown>, item: unknown): unknown {
  const { apiVersion, kind } = list;
  if (!isRecord(item) || item['kind'] || typeof kind !== 'string' || kind === 'List') return item;
  return { apiVersion, kind: kind.replace(/List$/, ''), ...item };
}

/** A list whose items are arriving. Its kind may come after them, and then the items that need it wait. */
export class OpenList {
  readonly #sink: Sink;
  readonly #head: Record<string, unknown>;
  readonly #waiting: Piece[] = [];

  constructor(sink: Sink, head: Record<string, unknown>) {
    this.#sink = sink;
    this.#head = head;
  }

  readonly add: Sink = (item) => {
    if (!isRecord(item.value) || item.value['kind']) this.#sink(item);
    else if (this.#head['kind'] && this.#head['apiVersion']) this.#pass(this.#head, item);
    else if (this.#waiting.push(item) > MAX_OBJECTS) {
      const source = { file: item.excerpt.file, line: item.line };
      throw new InputError(`the List holds more than the limit of ${MAX_OBJECTS} objects`, source);
    }
  };

  close(list: Piece & { value: Record<string, unknown> }): void {
    const value = { ...this.#head, ...list.value, items: [] };
    for (const item of this.#waiting) this.#pass(value, item);
    this.#sink({ ...list, value });
  }

  #pass(list: Record<string, unknown>, item: Piece): void {
    this.#sink({ ...item, value: typedBy(list, item.value) });
  }
}

/** `kubectl cluster-info dump` prints each container's log between its lists. */
export const LOG_START = '==== START logs for ';
const LOG_END = '==== END logs for ';

export function* skipLog(window: TextWindow): Reads {
  yield* window.skipTo(new RegExp(LOG_END), LOG_END.length);
  yield* window.skipTo(/\n/);
}
