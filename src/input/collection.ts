import { isExported } from '../model/document.ts';
import type { Document } from '../model/document.ts';
import { InputError } from '../model/errors.ts';
import type { PodObject } from '../model/objects.ts';
import { contentsOf, dumpMarkedBy } from './layouts.ts';
import type { Dump } from './layouts.ts';
import { MAX_FILES } from './limits.ts';
import type { FileOptions, Reading } from './reading.ts';

export interface Damage {
  fault: InputError;
  /** Whether objects that Stowage reads may have been lost with it. */
  matters: boolean;
}

export function isRunningPod({ object }: Document): boolean {
  return object.kind === 'Pod' && (object as PodObject).status?.phase !== undefined;
}

/** The files of a folder or an archive: which of them to read, and what a faulty one means. */
export class Collection {
  dump: Dump | undefined;
  readonly damage: Damage[] = [];
  readonly #reading: Reading;
  readonly #root: string;
  /** The first fault that is an error even in a dump: one in a field that a person wrote. */
  #mistake: InputError | undefined;
  readonly #read = new Set<string>();
  #indexed = 0;
  #files = 0;

  constructor(reading: Reading, root: string) {
    this.#reading = reading;
    this.#root = root;
  }

  /** `path` is the file's place in the collection, after a `/`. */
  notice(path: string): void {
    if (++this.#files > MAX_FILES) {
      throw new InputError(`it holds more than the limit of ${MAX_FILES} files`, { file: this.#root, line: 0 });
    }
    this.dump ??= dumpMarkedBy(path);
  }

  /** How to read a file, or undefined to pass it over unparsed. */
  optionsFor(path: string): FileOptions | undefined {
    if (!/\.(ya?ml|json)$/i.test(path) || /\/(\._[^/]*$|\.git\/|node_modules\/)/.test(path)) return undefined;
    const contents = contentsOf(path, this.dump);
    const { kind, namespace = '', name } = contents ?? {};
    if (this.dump && contents && !kind) return undefined;
    // A must-gather has most objects twice: in their list, and each in a file of its own.
    if (this.dump && kind && name && this.#hasRead(`${kind.kind} ${namespace}/${name}`)) return undefined;
    return { named: false, kind, onFault: (fault) => this.damage.push({ fault, matters: true }) };
  }

  fail(path: string, error: unknown): void {
    if (!(error instanceof InputError)) throw error;
    if (error.path.length > 0) this.#mistake ??= error;
    const contents = contentsOf(path, this.dump);
    const namespaceFile = /\/namespaces\/([^/]+)\/\1\.yaml$/.test(path);
    this.damage.push({ fault: error, matters: contents ? contents.kind !== undefined : !this.dump || namespaceFile });
  }

  /** Throws the first fault, unless the files turned out to be a dump. */
  finish(): void {
    const { documents } = this.#reading;
    const exported = documents.some(({ object }) => isExported(object));
    if (!exported) this.dump = undefined;
    if (this.dump) return;
    const ofCluster = (document: Document): boolean =>
      isRunningPod(document) || (document.object.kind === 'Node' && isExported(document.object));
    const fault = documents.some(ofCluster) ? this.#mistake : this.damage[0]?.fault;
    if (fault) throw fault;
  }

  #hasRead(key: string): boolean {
    const { documents } = this.#reading;
    for (; this.#indexed < documents.length; this.#indexed++) {
      const { kind, metadata } = documents[this.#indexed]!.object;
      this.#read.add(`${kind} ${metadata.namespace ?? ''}/${metadata.name}`);
    }
    return this.#read.has(key);
  }
}
