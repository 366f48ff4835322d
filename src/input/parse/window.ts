// The buffer from which the streaming JSON and YAML readers take their text.
import type { Source } from '../../model/document.ts';
import { InputError } from '../../model/errors.ts';
import { formatSize, MAX_OBJECT_SIZE } from '../limits.ts';

/** Work that pauses whenever it needs more text, so that one reader serves files, pipes and archives. */
export type Reads<T = void> = Generator<void, T, void>;

/** Some text, and where it starts. */
export interface Excerpt extends Source {
  text: string;
}

export function countLines(text: string, end = text.length): number {
  let lines = 0;
  for (let at = text.indexOf('\n'); at >= 0 && at < end; at = text.indexOf('\n', at + 1)) lines++;
  return lines;
}

/** The offset that follows the given number of lines. */
export function offsetOfLine(text: string, lines: number): number {
  let at = 0;
  for (; lines > 0 && at < text.length; lines--) at = text.indexOf('\n', at) + 1 || text.length;
  return at;
}

/** The part of a stream of text that has arrived and has not been taken yet. */
export class TextWindow {
  readonly file: string;
  text = '';
  /** The line on which `text` starts. */
  line = 1;
  ended = false;

  constructor(file: string) {
    this.file = file;
  }

  fault(problem: string): InputError {
    return new InputError(problem, { file: this.file, line: this.line });
  }

  /** Removes and returns text from the front. A caller that has already counted its lines passes `lines`. */
  take(length: number, lines?: number): Excerpt {
    const excerpt = { file: this.file, line: this.line, text: this.text.slice(0, length) };
    this.text = this.text.slice(length);
    this.line += lines ?? countLines(excerpt.text);
    return excerpt;
  }

  /** Waits for the text to double, so that searching it afresh each time stays linear. False if no more will come. */
  *more(): Reads<boolean> {
    const had = this.text.length;
    if (had > MAX_OBJECT_SIZE)
      throw this.fault(`this object is larger than the limit of ${formatSize(MAX_OBJECT_SIZE)}`);
    while (!this.ended && this.text.length <= Math.min(2 * had, MAX_OBJECT_SIZE)) yield;
    return this.text.length > had;
  }

  /** Waits until `length` characters have arrived, or the stream has ended. */
  *fill(length: number): Reads {
    while (!this.ended && this.text.length < length) yield;
  }

  /** Waits for the first match that further text could not change. */
  *find(pattern: RegExp): Reads<RegExpExecArray | undefined> {
    for (;;) {
      const match = pattern.exec(this.text) ?? undefined;
      if (match && match.index + match[0].length < this.text.length) return match;
      if (!(yield* this.more())) return match;
    }
  }

  /** Drops text of any length, up to the first match of a short pattern or to the end. */
  *skipTo(pattern: RegExp, longest = 1): Reads {
    for (;;) {
      const at = this.text.search(pattern);
      if (at >= 0) return void this.take(at);
      this.take(Math.max(0, this.text.length - longest + 1));
      if (!(yield* this.more())) return void this.take(this.text.length);
    }
  }
}
