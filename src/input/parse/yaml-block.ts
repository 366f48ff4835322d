// A fast reader for the subset of YAML that kubectl prints.
import { isRecord } from '../../model/decode.ts';
import { plainScalar } from './yaml-scalars.ts';

const WORD = '[!-~]*(?<!:)';
/** A value on one line: in quotes with no escape, an empty collection, or plain. */
const VALUE = `"([ !#-[\\]-~]*)"|(\\{\\}|\\[\\])|((?:[\\w/]|-[!-~])${WORD}(?: [!"$-~]${WORD})*)`;
const NEXT_LINE = '\\r?\\n( *)';
const ENTRY = new RegExp(`([\\w.][!-~]*):(?: (?:${VALUE}))?${NEXT_LINE}`, 'y');
const ITEM = new RegExp(`(- )(?:${VALUE})${NEXT_LINE}`, 'y');
const ITEM_WITH_KEY = /- [\w.][!-~]*:\s/y;
/** A whole entry or item whose value is a literal block, as scripts are. */
const LITERAL = /^(?:([\w.][!-~]*):|-) \|(-?)\n(( +)[!-~][\n -~]*\n)$/;
const QUOTED = /^(?:([\w.][!-~]*):|-) '([ -&(-~]*)'\n$/;
const KEY_START = /[\w."']/;
const DEEPEST = 40;

/** Thrown when the text is not laid out as kubectl prints it. */
const UNUSUAL = new Error();

/**
 * Reads the block layout that kubectl prints, a line at a time, which is several times faster than a full parser.
 * An entry that is at all unusual, such as a folded string, goes to `parseFully`.
 */
class BlockReader {
  readonly #text: string;
  readonly #parseFully: (text: string) => unknown;
  #at = 0;
  /** The column of the text at `#at`, or -1 at the end. */
  #column = 0;

  constructor(text: string, parseFully: (text: string) => unknown) {
    this.#text = text;
    this.#parseFully = parseFully;
  }

  read(): unknown {
    const start = this.#text.search(/[^ \r\n]/);
    this.#moveTo(start, start - this.#text.lastIndexOf('\n', start) - 1);
    const value = this.#block(0);
    if (this.#column >= 0) throw UNUSUAL;
    return value;
  }

  #moveTo(at: number, column: number): void {
    this.#at = at;
    this.#column = at < this.#text.length ? column : -1;
  }

  #atDash(): boolean {
    return this.#text.startsWith('- ', this.#at);
  }

  #block(depth: number): unknown {
    if (depth > DEEPEST) throw UNUSUAL;
    return this.#atDash() ? this.#sequence(depth) : this.#mapping(depth);
  }

  #sequence(depth: number): unknown[] {
    const column = this.#column;
    const items: unknown[] = [];
    while (this.#column === column && this.#atDash()) {
      ITEM_WITH_KEY.lastIndex = this.#at;
      if (ITEM_WITH_KEY.test(this.#text)) {
        this.#moveTo(this.#at + 2, column + 2);
        items.push(this.#block(depth + 1));
      } else {
        const line = this.#line(ITEM);
        items.push(line ? valueOf(line) : (this.#entryInFull() as unknown[])[0]);
      }
    }
    return items;
  }

  #mapping(depth: number): Record<string, unknown> {
    const column = this.#column;
    const map: Record<string, unknown> = {};
    while (this.#column === column) {
      const line = this.#line(ENTRY);
      if (line) {
        const nested = this.#column > column || (this.#column === column && this.#atDash());
        const value = valueOf(line);
        map[String(plainScalar(line[1]!))] = value !== undefined ? value : nested ? this.#block(depth + 1) : null;
      } else {
        const entry = KEY_START.test(this.#text.charAt(this.#at)) && this.#entryInFull();
        if (!isRecord(entry)) throw UNUSUAL;
        Object.assign(map, entry);
      }
    }
    return map;
  }

  /** Takes the line if it matches, and if its value does not run on to the next. */
  #line(pattern: RegExp): RegExpExecArray | undefined {
    pattern.lastIndex = this.#at;
    const line = pattern.exec(this.#text);
    if (!line) return undefined;
    const next = line[5]!.length;
    const runsOn = next > this.#column || this.#text.charCodeAt(pattern.lastIndex) < 0x20;
    if (runsOn && (line[2] ?? line[3] ?? line[4]) !== undefined) return undefined;
    this.#moveTo(pattern.lastIndex, next);
    return line;
  }

  /** The entry or item that starts here, with all the lines that are indented under it. */
  #entryInFull(): unknown {
    const text = this.#text;
    const [start, column] = [this.#at, this.#column];
    const lines = /\n( *)(?=[^ \r\n])/g;
    lines.lastIndex = start;
    let next = lines.exec(text);
    while (next && next[1]!.length > column) next = lines.exec(text);
    this.#moveTo(next ? lines.lastIndex : text.length, next?.[1]?.length ?? 0);
    const entry = text.slice(start, next ? next.index + 1 : text.length);
    return verbatim(entry) ?? this.#parseFully(' '.repeat(column) + entry);
  }
}

/** An entry or item whose value is text with no escapes: a literal block, or one line in single quotes. */
function verbatim(entry: string): unknown {
  const under = (key: string | undefined, value: string): unknown =>
    key === undefined ? [value] : { [String(plainScalar(key))]: value };
  const quoted = QUOTED.exec(entry);
  if (quoted) return under(quoted[1], quoted[2]!);
  const [, key, strip, body, indent = ''] = LITERAL.exec(entry) ?? [];
  const lines = body?.split('\n');
  if (!lines?.every((line) => line === '' || line.startsWith(indent))) return undefined;
  const bare = lines.map((line) => line.slice(indent.length));
  while (bare.at(-1) === '') bare.pop();
  return under(key, bare.join('\n') + (strip ? '' : '\n'));
}

function valueOf({ 2: quoted, 3: empty, 4: plain }: RegExpExecArray): unknown {
  return plain !== undefined ? plainScalar(plain) : empty ? (empty === '{}' ? {} : []) : quoted;
}

/** Returns undefined if the text needs the full parser, which also reports any syntax error. */
export function readBlock(text: string, parseFully: (text: string) => unknown): unknown {
  if (text.includes('__proto__')) return undefined;
  try {
    return new BlockReader(text, parseFully).read();
  } catch {
    return undefined;
  }
}
