import { FieldError, isRecord } from '../../model/decode.ts';
import { isExported } from '../../model/document.ts';
import type { Document, Input, Source } from '../../model/document.ts';
import { InputError } from '../../model/errors.ts';
import type { KubeObject } from '../../model/objects.ts';
import { valueAt } from '../../model/patch.ts';
import type { Kind } from '../../model/schema/kind.ts';

import { isSnapshotHeader, SnapshotTally } from '../dumps/snapshot.ts';
import { MAX_OBJECTS } from '../limits.ts';
import type { LoadOptions, Original } from '../options.ts';
import { declaredKinds, type Deferred, readDeclared, readQuorumOwner } from './declared.ts';
import type { Locate } from './locate.ts';
import { apiVersionOf, isFromCluster, isObject, toObject } from './objects.ts';
import type { Piece } from './pieces.ts';
import { share } from './share.ts';
import { TextStream } from './text-stream.ts';
import { mayMakePods, Unread } from './unread.ts';
import { isKustomization, unrenderedObject, unrenderedValue } from './unrendered.ts';

export interface FileOptions {
  /** The user named this very file, so all that it holds must be Kubernetes objects. */
  named: boolean;
  /** The kind of objects that name none, where a dump's layout gives it. */
  kind?: Kind;
  /** Receives the error of an invalid object from a cluster, so that the rest of the file is still read. */
  onFault?: (fault: InputError) => void;
}

/** Finding a field's line is slow, and a dump can have an error in every pod, so only this many get an exact line. */
const LOCATED_FAULTS = 20;

function whyNotAnObject(value: unknown): FieldError {
  if (!isRecord(value)) {
    return new FieldError(unrenderedValue(value) ?? 'expected a Kubernetes object, with apiVersion and kind');
  }
  const missing = ['apiVersion', 'kind'].filter((field) => !value[field] || typeof value[field] !== 'string');
  return new FieldError(`this is not a Kubernetes object: it has no ${missing.join(' and no ')}`);
}

/** Throws if a value that is not a map stands where an object is expected. */
function refuseScalar(value: unknown, { named, kind }: FileOptions): void {
  const text = typeof value === 'string' ? value : '';
  // An old kubectl ends a dump with this line.
  if (value === null || text.startsWith('Cluster info dumped to')) return;
  if (named || kind || text.startsWith('{{')) throw whyNotAnObject(value);
}

/** Throws if a map that lacks an apiVersion or a kind was meant to be an object. */
function refuseUntyped(value: Record<string, unknown>, file: string, { named }: FileOptions): void {
  // Helm prints what it pulled from a registry above the manifests.
  if (isKustomization(value, file) || 'Pulled' in value) return;
  const meant = 'metadata' in value && ('apiVersion' in value || 'kind' in value);
  if (named || meant) throw whyNotAnObject(value);
}

/** Some dump tools leave out each object's kind, which the path of its file then supplies. */
function withKind(value: Record<string, unknown>, kind: Kind | undefined): Record<string, unknown> {
  return kind && !value['kind'] ? { ...value, apiVersion: apiVersionOf(kind), kind: kind.kind } : value;
}

/** Turns the files of a run into documents. */
export class Reading {
  /** The documents of the path being read. */
  documents: Document[] = [];
  readonly originals: Original[] | undefined;
  /** The text of each file, kept along with the originals. */
  readonly texts: Map<string, string> | undefined;
  /** The kinds of the typed lists in the path being read. Even an empty one shows that its kind was collected. */
  lists = new Set<string>();
  readonly unread = new Unread();
  readonly snapshots: SnapshotTally[] = [];
  /** The gaps that inventories report. */
  readonly gaps: string[] = [];
  readonly notices: string[] = [];
  /** How many objects were seen, including those of kinds that Stowage does not read. */
  objects = 0;
  readonly #namespace: string;
  readonly #locate: Locate;
  readonly #latest = new Map<string, KubeObject>();
  readonly #deferred: Deferred[] = [];
  #kept = 0;
  #faults = 0;
  #generated = 0;

  constructor({ namespace = 'default', keepOriginals = false }: LoadOptions, locate: Locate) {
    this.#namespace = namespace;
    this.#locate = locate;
    this.originals = keepOriginals ? [] : undefined;
    this.texts = keepOriginals ? new Map() : undefined;
  }

  open(file: string, options: FileOptions): TextStream {
    return new TextStream(file, (piece) => {
      try {
        this.#add(piece, { file, line: piece.line }, options);
      } catch (error) {
        if (!(error instanceof FieldError)) throw error;
        const fault =
          ++this.#faults > LOCATED_FAULTS
            ? new InputError(error.message, { file, line: piece.line }, error.path)
            : located(error, piece, this.#locate);
        if (!options.onFault || !isRecord(piece.value) || !isFromCluster(piece.value)) throw fault;
        options.onFault(fault);
      }
    });
  }

  /** Adds the result of another reader, such as that of Ansible inventories. */
  include({ documents, gaps, notices }: Input): void {
    for (const document of documents) this.documents.push(document);
    this.objects += documents.length;
    this.gaps.push(...gaps);
    this.notices.push(...notices);
  }

  #add({ value: parsed, excerpt }: Piece, source: Source, options: FileOptions): void {
    if (!isRecord(parsed)) return refuseScalar(parsed, options);
    if ('items' in parsed && this.#isList(parsed)) return;
    const fromCluster = isFromCluster(parsed);
    const value = fromCluster ? withKind(parsed, options.kind) : parsed;
    const unrendered = fromCluster ? undefined : unrenderedObject(value, source.file);
    if (unrendered) throw new FieldError(unrendered);
    if (isObject(value)) this.#addObject(value, source, excerpt);
    else refuseUntyped(value, source.file, options);
  }

  #addObject(value: Record<string, unknown>, source: Source, excerpt: Piece['excerpt']): void {
    this.objects++;
    if (isSnapshotHeader(value)) return void this.snapshots.push(new SnapshotTally(value, source.file));
    const object = toObject(value, this.#namespace, () => String(++this.#generated).padStart(5, '0'));
    const document = object && this.#keep(object, source);
    if (document && !isExported(document.object)) this.#locateDeployments(document, excerpt);
    const original = this.originals && { value, source, document, excerpt };
    if (original) this.originals?.push(original);
    if (!object && mayMakePods(value)) this.#deferred.push({ value, source, among: this.documents, original });
  }

  #locateDeployments(document: Document, { text, line }: Piece['excerpt']): void {
    const path = ['spec', 'install', 'spec', 'deployments'];
    const { object, source } = document;
    if (object.kind !== 'ClusterServiceVersion') return;
    const lines = ((valueAt(object, path) ?? []) as { name: string }[]).flatMap(({ name }, at) => {
      const found = this.#locate(text, source.line - line + 1, [...path, at], object.metadata.name);
      return found ? [[name, line + found.line - 1] as const] : [];
    });
    document.lines = Object.fromEntries(lines);
  }

  /** Call it once every path is read. What no WorkloadKind among `documents` declares is then counted as unread. */
  readDeferred(documents: readonly Document[]): void {
    const kinds = declaredKinds(documents);
    for (const each of this.#deferred.splice(0)) {
      if (readDeclared(each, kinds, this.#namespace)) continue;
      this.unread.add(each.value, each.source);
      readQuorumOwner(each, this.#namespace);
    }
  }

  #isList({ kind = 'List', items }: Record<string, unknown>): boolean {
    if (items === null || Array.isArray(items)) this.lists.add(String(kind));
    else if (String(kind).endsWith('List')) throw new FieldError('expected a list', 'items');
    else return false;
    return true;
  }

  #keep(decoded: KubeObject, source: Source): Document {
    if (++this.#kept > MAX_OBJECTS) {
      throw new InputError(`the input holds more than the limit of ${MAX_OBJECTS} objects`, source);
    }
    // Sharing equal parts pays off only for dumps, which have many similar objects.
    const object = isExported(decoded) ? share(decoded, this.#latest.get(decoded.kind)) : decoded;
    this.#latest.set(object.kind, object);
    const document = { object, source };
    this.documents.push(document);
    this.snapshots.at(-1)?.add(document);
    return document;
  }
}

/** Gives the error the line of the invalid field, rather than that of its object. */
function located({ message, path }: FieldError, { value, line, excerpt }: Piece, locate: Locate): InputError {
  const name = valueAt(value, ['metadata', 'name']) as string | undefined;
  const small = path.length > 0 && excerpt.text.length < 2 ** 21;
  const found = small ? locate(excerpt.text, line - excerpt.line + 1, path, name) : undefined;
  return new InputError(message, { file: excerpt.file, line: found ? excerpt.line + found.line - 1 : line }, path);
}
