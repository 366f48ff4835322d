import { isExported, qualifiedName } from '../model/document.ts';
import type { Document } from '../model/document.ts';
import { InputError } from '../model/errors.ts';
import { isRunningPod } from '../model/overlay.ts';
import { contentsOf, dumpMarkedBy } from './dumps/layouts.ts';
import type { Dump } from './dumps/layouts.ts';
import { MAX_FILES } from './limits.ts';
import type { FileOptions, Reading } from './parse/reading.ts';

export interface Damage {
  fault: InputError;
  /** Whether the damaged file may have held objects that Stowage reads. */
  matters: boolean;
}

const NAMESPACE_FILE = /\/namespaces\/([^/]+)\/\1\.yaml$/;

/** Decides which files of a folder or an archive to read, and whether an invalid one is an error or only a gap. */
export class Collection {
  dump: Dump | undefined;
  readonly #faults: { path: string; fault: InputError }[] = [];
  readonly #reading: Reading;
  readonly #root: string;
  /** The first error in a field that a person wrote, which is fatal even in a dump. */
  #mistake: InputError | undefined;
  readonly #pods = new Set<string>();
  #indexed = 0;
  #files = 0;

  constructor(reading: Reading, root: string) {
    this.#reading = reading;
    this.#root = root;
  }

  get faulty(): boolean {
    return this.#faults.length > 0;
  }

  /** Counts a file, and recognises a dump by its path. `path` is relative to the collection, and starts with `/`. */
  notice(path: string): void {
    if (++this.#files > MAX_FILES) {
      throw new InputError(`it holds more than the limit of ${MAX_FILES} files`, { file: this.#root, line: 0 });
    }
    this.dump ??= dumpMarkedBy(path);
  }

  /** How to read a file, or undefined to skip it. */
  optionsFor(path: string): FileOptions | undefined {
    if (!/\.(ya?ml|json)$/i.test(path)) return undefined;
    const contents = contentsOf(path, this.dump);
    const { kind, namespace = '', name } = contents ?? {};
    if (this.dump && contents && !kind) return undefined;
    // A must-gather has each pod twice: in its namespace's list, and in a file of its own.
    if (this.dump && name && this.#hasPod(`${namespace}/${name}`)) return undefined;
    return { named: false, kind, onFault: (fault) => this.#faults.push({ path, fault }) };
  }

  fail(path: string, error: unknown): void {
    if (!(error instanceof InputError)) throw error;
    // Where a dump's layout gives the kind, no person wrote the file.
    if (error.path.length > 0 && !(this.dump && contentsOf(path, this.dump))) this.#mistake ??= error;
    this.#faults.push({ path, fault: error });
  }

  /** Returns the damaged files of a dump. Among manifests, the first invalid file is thrown as an error. */
  finish(): Damage[] {
    const { documents } = this.#reading;
    if (!documents.some(({ object }) => isExported(object))) this.dump = undefined;
    const ofCluster = (document: Document): boolean =>
      isRunningPod(document) || (document.object.kind === 'Node' && isExported(document.object));
    const error = this.dump || documents.some(ofCluster) ? this.#mistake : this.#faults[0]?.fault;
    if (error) throw error;
    return this.#faults.flatMap(({ path, fault }) => {
      const contents = this.dump && contentsOf(path, this.dump);
      // An archive's first files are parsed before its layout is known.
      if (contents) return contents.kind ? { fault, matters: true } : [];
      return { fault, matters: !this.dump || fault.path.length > 0 || NAMESPACE_FILE.test(path) };
    });
  }

  #hasPod(key: string): boolean {
    const { documents } = this.#reading;
    for (; this.#indexed < documents.length; this.#indexed++) {
      const { kind, metadata } = documents[this.#indexed]!.object;
      if (kind === 'Pod') this.#pods.add(qualifiedName(metadata));
    }
    return this.#pods.has(key);
  }
}
