import { fields, integer } from '../../model/decode.ts';
import type { Document } from '../../model/document.ts';
import { texts } from '../../model/schema/metadata.ts';
import { count } from '../../model/words.ts';

interface Header {
  gaps?: string[];
  /** How many objects follow. The first release did not record it. */
  objects?: number;
}

const TYPE = { apiVersion: 'stowage.dev/v1', kind: 'Snapshot' };
const header = fields<Header>({ gaps: texts, objects: integer(0) });
/** A gap that names PriorityClasses, or whose list of forbidden kinds is abridged. */
const EXPLAINS_NO_CLASSES = /priorityclass|scheduling\.k8s\.io|\d more, so none/i;

/** The first item of what `stowage snapshot` writes. */
export function snapshotHeader(objects: number, gaps: readonly string[]): unknown {
  return { ...TYPE, metadata: { name: 'cluster' }, objects, gaps };
}

export function isSnapshotHeader({ apiVersion, kind }: Record<string, unknown>): boolean {
  return kind === TYPE.kind && apiVersion === TYPE.apiVersion;
}

/** Counts a snapshot's objects as they are read. YAML that is cut between two of them is still valid. */
export class SnapshotTally {
  readonly #header: Header;
  readonly #file: string;
  #seen = 0;
  #hasPriorityClass = false;

  constructor(value: Record<string, unknown>, file: string) {
    this.#header = header(value);
    this.#file = file;
  }

  add({ object, source }: Document): void {
    if (source.file !== this.#file) return;
    this.#seen++;
    this.#hasPriorityClass ||= object.kind === 'PriorityClass';
  }

  /** The gaps that it records, after one that says whether it is cut short. */
  gaps(): string[] {
    const { gaps = [], objects } = this.#header;
    const again = 'Copy it again, or take a new one with stowage snapshot.';
    if (objects !== undefined && this.#seen < objects) {
      const cut = `The snapshot is cut short: it has ${this.#seen} of its ${count(objects, 'object')}.`;
      return [`${cut} The rest of ${this.#file} is missing. ${again}`, ...gaps];
    }
    if (objects !== undefined || this.#hasPriorityClass || gaps.some((gap) => EXPLAINS_NO_CLASSES.test(gap)))
      return gaps;
    return [
      `The snapshot seems to be cut short. Every cluster has PriorityClasses, and ${this.#file} has none. ${again}`,
      ...gaps,
    ];
  }
}
