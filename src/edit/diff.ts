// Writes a unified diff that holds no private line, and that both `git apply` and `patch` accept.
import { diffArrays } from 'diff';
import { PrivateLines } from './private-lines.ts';
import { shownLine } from './splice-text.ts';

const CONTEXT = 3;

/** A line of the diff. `line` is its number in the old text; an added line has that of the next old one. */
interface Row {
  sign: ' ' | '-' | '+';
  text: string;
  line: number;
  newLine: number;
}

/** The rows from `from` up to, and without, `to`. */
interface Span {
  from: number;
  to: number;
}

export interface FileDiff {
  /** Null if all of it is withheld. */
  diff: string | null;
  /** The first line of each change that is left out. */
  withheld: number[];
}

/** As git writes a name: quoted, with octal escapes, if it holds anything but plain characters. */
function quoted(name: string): string {
  if (!/[^ -~]|["\\]/.test(name)) return name.includes(' ') ? `${name}\t` : name;
  const bytes = Buffer.from(name).toString('latin1');
  return `"${bytes.replace(/[^ -~]|["\\]/g, (byte) => `\\${byte.charCodeAt(0).toString(8).padStart(3, '0')}`)}"`;
}

function rowsOf(before: string, after: string): Row[] {
  let [line, newLine] = [1, 1];
  return diffArrays(before.split(/(?<=\n)/), after.split(/(?<=\n)/)).flatMap(({ added, removed, value }) =>
    value.map((text): Row => ({
      sign: added ? '+' : removed ? '-' : ' ',
      text,
      line: added ? line : line++,
      newLine: removed ? newLine : newLine++,
    })),
  );
}

class Hunks {
  readonly #rows: Row[];
  readonly #before: PrivateLines;
  readonly #after: PrivateLines;

  constructor(before: string, after: string) {
    this.#rows = rowsOf(before, after);
    this.#before = new PrivateLines(before);
    this.#after = new PrivateLines(after);
  }

  /** Half of an object's edit could do harm, so a document's changes are shown or withheld together. */
  split(): { shown: Span[]; withheld: number[] } {
    const changes = this.#changes();
    const documentOf = ({ from }: Span): number => {
      const { sign, line, newLine } = this.#rows[from]!;
      return sign === '+' ? this.#after.documentAt(newLine) : this.#before.documentAt(line);
    };
    const hidden = new Set(changes.filter((change) => !this.#canShow(change)).map(documentOf));
    return {
      shown: this.#withContext(changes.filter((change) => !hidden.has(documentOf(change)))),
      withheld: changes.filter((change) => hidden.has(documentOf(change))).map(({ from }) => this.#rows[from]!.line),
    };
  }

  text(hunks: readonly Span[]): string {
    let growth = 0;
    const range = (start: number, length: number): string => `${length === 0 ? start - 1 : start},${length}`;
    const texts = hunks.map(({ from, to }) => {
      const rows = this.#rows.slice(from, to);
      const lengthWithout = (other: string): number => rows.filter(({ sign }) => sign !== other).length;
      const [{ line }, oldLength, newLength] = [rows[0]!, lengthWithout('+'), lengthWithout('-')];
      const header = `@@ -${range(line, oldLength)} +${range(line + growth, newLength)} @@\n`;
      growth += newLength - oldLength;
      const ending = (text: string): string => (text.endsWith('\n') ? '' : '\n\\ No newline at end of file\n');
      return header + rows.map(({ sign, text }) => sign + text + ending(text)).join('');
    });
    return texts.join('');
  }

  #changes(): Span[] {
    const changes: Span[] = [];
    for (const [at, { sign }] of this.#rows.entries()) {
      if (sign === ' ') continue;
      if (changes.at(-1)?.to === at) changes.at(-1)!.to++;
      else changes.push({ from: at, to: at + 1 });
    }
    return changes;
  }

  /** `git apply` needs the line after a change, unless the file ends there. */
  #canShow({ from, to }: Span): boolean {
    return this.#rows.slice(from, to + 1).every(({ sign, line, newLine }) => {
      return (sign === '+' ? this.#after.privacyOf(newLine) : this.#before.privacyOf(line)) !== 'private';
    });
  }

  /** How many lines of context can be shown, going up or down from a row. */
  #reach(start: number, step: 1 | -1): number {
    for (let count = 0; count < CONTEXT; count++) {
      const row = this.#rows[start + count * step];
      if (row?.sign !== ' ' || this.#before.privacyOf(row.line) !== 'public') return count;
      if (shownLine(row.text) !== row.text.trimEnd()) return count;
    }
    return CONTEXT;
  }

  #withContext(changes: readonly Span[]): Span[] {
    const joined: (Span & { above: number; below: number })[] = [];
    for (const { from, to } of changes) {
      const [above, last] = [this.#reach(from - 1, -1), joined.at(-1)];
      const below = Math.min(Math.max(this.#reach(to, 1), 1), this.#rows.length - to);
      if (last && last.to + last.below >= from - above) Object.assign(last, { to, below });
      else joined.push({ from, to, above, below });
    }
    // `patch` takes a hunk with less context below than above to be at the end of the file.
    return joined.map(({ from, to, above, below }) => ({
      from: from - (to + below === this.#rows.length ? above : Math.min(above, below)),
      to: to + below,
    }));
  }
}

/** A unified diff of one file. It has no `diff --git` line, so `git apply` takes the path from where it is run. */
export function unifiedDiff(path: string, before: string, after: string): FileDiff {
  const hunks = new Hunks(before, after);
  const { shown, withheld } = hunks.split();
  if (shown.length === 0 && withheld.length > 0) return { diff: null, withheld };
  return { diff: `--- ${quoted(`a/${path}`)}\n+++ ${quoted(`b/${path}`)}\n${hunks.text(shown)}`, withheld };
}
