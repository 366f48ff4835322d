import { isExported, qualifiedName } from '../model/document.ts';

import { InputError } from '../model/errors.ts';

import { contentsOf, dumpMarkedBy } from './dumps/layouts.ts';
import type { Dump } from './dumps/layouts.ts';
import { holdsDump } from './dumps/one-cluster.ts';
import { MAX_FILES } from './limits.ts';
import type { FileOptions, Reading } from './parse/reading.ts';

export interface Damage {
  fault: InputError;
  /** Whether the damaged file may have held objects that Stowage reads. */
  matters: boolean;
  /** It is an invalid manifest, and not a damaged part of a dump. */
  manifest?: boolean;
}

/** The ConfigMaps of a dump that may hold the settings of a scheduler or of monitoring, or an upgrade's gates. */
const READ_CONFIG_MAPS =
  /\/([^/]*scheduler[^/]*|openshift-[a-z-]*monitoring|openshift-config(-managed)?)\/core\/configmaps[./]|\/configmaps\/(kube-system|[^/]*scheduler[^/]*)\.json$/;

const NAMESPACE_FILE = /\/namespaces\/([^/]+)\/\1\.yaml$/;

/** Decides which files of a folder or an archive to read, and whether an invalid one is an error or only a gap. */
export class Collection {
  dump: Dump | undefined;
  readonly #faults: { path: string; fault: InputError }[] = [];
  readonly #reading: Reading;
  readonly #root: string;
  /** The errors in fields that a person wrote, which are fatal even in a dump. */
  readonly #mistakes = new Set<InputError>();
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
    if (this.dump && contents && !kind && !READ_CONFIG_MAPS.test(path)) return undefined;
    // A must-gather has each pod twice: in its namespace's list, and in a file of its own.
    if (this.dump && name && this.#hasPod(`${namespace}/${name}`)) return undefined;
    return { named: false, kind, onFault: (fault) => this.#faults.push({ path, fault }) };
  }

  fail(path: string, error: unknown): void {
    if (!(error instanceof InputError)) throw error;
    // Where a dump's layout gives the kind, no person wrote the file.
    if (error.path.length > 0 && !(this.dump && contentsOf(path, this.dump))) this.#mistakes.add(error);
    this.#faults.push({ path, fault: error });
  }

  /** Returns the files that were not read in full. Without `skipInvalid`, the first invalid manifest is thrown. */
  finish(skipInvalid: boolean): Damage[] {
    const { documents } = this.#reading;
    if (!documents.some(({ object }) => isExported(object))) this.dump = undefined;

    const invalid =
      this.dump || holdsDump(documents) ? this.#mistakes : new Set(this.#faults.map(({ fault }) => fault));
    const [error] = invalid;
    if (error && !skipInvalid) throw this.#withWayOn(error);
    return this.#faults.flatMap(({ path, fault }): Damage | Damage[] => {
      if (invalid.has(fault)) return { fault, matters: true, manifest: true };
      const contents = this.dump && contentsOf(path, this.dump);
      // An archive's first files are parsed before its layout is known.
      if (contents) return contents.kind ? { fault, matters: true } : [];
      return { fault, matters: !this.dump || fault.path.length > 0 || NAMESPACE_FILE.test(path) };
    });
  }

  /** Names the flag that checks the other files, if there are any. */
  #withWayOn(error: InputError): InputError {
    const { problem, source, path } = error;
    if (this.#reading.documents.every((document) => document.source.file === source?.file)) return error;
    return new InputError(`${problem} (--skip-invalid checks the other files)`, source, path);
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
