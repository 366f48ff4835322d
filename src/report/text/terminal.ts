import picocolors from 'picocolors';
import { safe } from '../../model/words.ts';

export type Colors = Record<'bold' | 'dim' | 'red' | 'yellow' | 'green' | 'cyan', (text: string) => string>;

export interface TextStyle {
  colors: Colors;
  /** The column at which prose wraps. */
  width: number;
  /** Lists in full what is otherwise only counted. */
  verbose: boolean;
}

export function textStyle({ color = false, width = 120, verbose = false } = {}): TextStyle {
  return { colors: picocolors.createColors(color), width, verbose };
}

/** Makes the text safe and wraps it. Lines after the first are indented by `hang`. */
export function wrap(text: string, { width }: TextStyle, lead = '', hang = ' '.repeat(lead.length)): string[] {
  const lines: string[] = [];
  let line = lead;
  let empty = true;
  for (const word of safe(text).split(' ')) {
    if (!empty && line.length + 1 + word.length > width) {
      lines.push(line);
      [line, empty] = [hang, true];
    }
    line += empty ? word : ` ${word}`;
    empty = false;
  }
  return [...lines, line];
}

/** The line that says how many items a shortened list leaves out. */
export function moreLine(shown: readonly unknown[], all: readonly unknown[]): string[] {
  return shown.length < all.length ? [`  and ${all.length - shown.length} more; --verbose lists them`] : [];
}

export function joinLines(lines: readonly string[]): string {
  return `${lines.join('\n').trimEnd()}\n`;
}
