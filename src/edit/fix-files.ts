// Reads the manifest files that fixes apply to, and writes the edited files back.
import { existsSync, readFileSync, realpathSync, statSync } from 'node:fs';
import type { Destination } from '../fix/input-index.ts';
import { formatSize } from '../input/limits.ts';
import { groupBy, memo } from '../model/collections.ts';
import { isExported } from '../model/document.ts';
import type { Document } from '../model/document.ts';
import { InputError } from '../model/errors.ts';
import type { Patch } from '../model/patch.ts';
import { replaceFiles } from './replace-files.ts';
import { SpliceError } from './splice.ts';
import { ManifestText } from './splice-file.ts';

type Encoding = 'utf-8' | 'utf-16le' | 'utf-16be';

interface Manifest {
  content: ManifestText;
  encoding: Encoding;
  /** The real path, with symbolic links resolved. Absent for standard input. */
  path?: string;
}

/** A file's text before and after its patches. */
export interface Rewrite extends Omit<Manifest, 'content'> {
  file: string;
  before: string;
  after: string;
}

/** Editing keeps a syntax tree of some 60 times the size of the text. */
const MAX_EDITED = 8 * 2 ** 20;

function isTooLarge(file: string): boolean {
  return existsSync(file) && statSync(file).size > MAX_EDITED;
}

function encode(text: string, encoding: Encoding): Buffer {
  const bytes = Buffer.from(text, encoding === 'utf-8' ? 'utf8' : 'utf16le');
  return encoding === 'utf-16be' ? bytes.swap16() : bytes;
}

/** Undefined for what is not a plain file of text: a pipe, an archive or a part of one. */
function read(file: string): Manifest | undefined {
  try {
    if (!statSync(file).isFile()) return undefined;
    const bytes = readFileSync(file);
    const encoding = ({ fffe: 'utf-16le', feff: 'utf-16be' } as const)[bytes.toString('hex', 0, 2)] ?? 'utf-8';
    const text = new TextDecoder(encoding, { fatal: true, ignoreBOM: true }).decode(bytes);
    return { content: new ManifestText(text), encoding, path: realpathSync(file) };
  } catch {
    return undefined;
  }
}

/** The files behind an input. Each is read only when an edit is proposed for it. */
export class Manifests {
  readonly #piped: string | undefined;
  readonly #files = new Map<string, Manifest | null>();

  /** `piped` is the text of standard input. */
  constructor(piped?: string) {
    this.#piped = piped;
  }

  /**
   * Whether to edit a file or patch the cluster. A manifest applied over a dump inherits the dump's uid, so its own
   * text decides.
   */
  readonly destinationOf = (document: Document): Destination => {
    if (document.renderedFrom) return 'file';
    // A file this large is a dump, even if the object has no uid.
    if (isTooLarge(document.source.file)) return 'cluster';
    if (!isExported(document.object)) return 'file';
    const content = document.previous && this.#open(document.source.file)?.content;
    return content && !content.isExported(document) ? 'file' : 'cluster';
  };

  readonly refusal = (patch: Patch): string | undefined => {
    if (patch.document.renderedFrom || this.destinationOf(patch.document) === 'cluster') return undefined;
    const { file } = patch.document.source;
    const manifest = this.#open(file);
    if (!manifest) return `${file} is not a plain text file`;
    if (manifest.content.text.length > MAX_EDITED)
      return `${file} is larger than the limit of ${formatSize(MAX_EDITED)} for an edit`;
    try {
      manifest.content.patched([patch]);
      return undefined;
    } catch (error) {
      if (error instanceof SpliceError) return error.message;
      throw error;
    }
  };

  /** Applies patches that `refusal` has accepted. A file that was read under two names is rewritten once. */
  rewrites(patches: readonly Patch[]): Rewrite[] {
    const byFile = groupBy(patches, ({ document: { source } }) => this.#open(source.file)!.path ?? source.file);
    return [...byFile.values()].map((own) => {
      const { file } = own[0]!.document.source;
      const { content, ...rest } = this.#open(file)!;
      return { ...rest, file, before: content.text, after: content.patched(own) };
    });
  }

  #open(file: string): Manifest | null {
    return memo(this.#files, file, () =>
      file === '<stdin>' && this.#piped !== undefined
        ? { content: new ManifestText(this.#piped), encoding: 'utf-8' }
        : (read(file) ?? null),
    );
  }
}

/** Writes every edited file, or none. */
export async function writeRewrites(rewrites: readonly Rewrite[]): Promise<void> {
  const replacements = rewrites.map(({ file, path = file, encoding, before, after }) => {
    if (!readFileSync(path).equals(encode(before, encoding))) {
      throw new InputError('it changed while Stowage was working, so no file was written', { file, line: 0 });
    }
    return { file, path, content: encode(after, encoding) };
  });
  await replaceFiles(replacements);
}
