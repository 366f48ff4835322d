import { InputError } from '../../model/errors.ts';
import { readJson } from './json-stream.ts';
import type { Piece, Sink } from './pieces.ts';
import { TextWindow } from './window.ts';
import type { Reads } from './window.ts';
import { readYaml } from './yaml-stream.ts';

/** Up to this length, text that fails as JSON is tried again as YAML. */
const RETRIED = 2 ** 20;

function* readJsonThenYaml(window: TextWindow, sink: Sink): Reads {
  yield* readJson(window, sink);
  yield* readYaml(window, sink);
}

function collect(file: string, text: string, read: typeof readYaml): Piece[] {
  const pieces: Piece[] = [];
  read(Object.assign(new TextWindow(file), { text, ended: true }), (piece) => pieces.push(piece)).next();
  return pieces;
}

/** A bracket also opens YAML's flow style, and kubectl takes either. */
function jsonOrYaml({ file, text }: TextWindow): Piece[] {
  try {
    return collect(file, text, readJsonThenYaml);
  } catch (notJson) {
    try {
      return collect(file, text, readYaml);
    } catch (notYaml) {
      throw /^[\s[{]*"/.test(text) && !/\{\{|\{%/.test(text) ? notJson : notYaml;
    }
  }
}

function* readText(window: TextWindow, sink: Sink): Reads {
  yield* window.fill(RETRIED);
  if (window.text.startsWith('\uFEFF')) window.take(1);
  if (window.text.slice(0, 1024).includes('\0')) {
    const problem =
      'this is not YAML or JSON in UTF-8, nor in UTF-16 with a byte-order mark, nor a tar or gzip archive';
    throw new InputError(problem, { file: window.file, line: 0 });
  }
  if (!/^\s*[[{]/.test(window.text)) yield* readYaml(window, sink);
  else if (window.text.length < RETRIED) jsonOrYaml(window).forEach((piece) => sink(piece));
  else yield* readJsonThenYaml(window, sink);
}

/** Takes one file's text as it arrives, and passes on each value as soon as it is whole. */
export class TextStream {
  readonly #window: TextWindow;
  readonly #reader: Reads;

  constructor(file: string, sink: Sink) {
    this.#window = new TextWindow(file);
    this.#reader = readText(this.#window, sink);
  }

  write(text: string): void {
    this.#window.text += text;
    this.#reader.next();
  }

  end(): void {
    this.#window.ended = true;
    this.#reader.next();
  }
}
