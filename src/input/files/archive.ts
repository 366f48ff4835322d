import { pipeline, Readable } from 'node:stream';
import { createGunzip } from 'node:zlib';
import { InputError } from '../../model/errors.ts';
import { FREE_EXPANSION, MAX_EXPANSION } from '../limits.ts';

/** Damage to the archive itself, after which none of its files can be read. */
export class ArchiveError extends InputError {}

function damaged(error: unknown, file: string): unknown {
  if (error instanceof InputError) return error;
  return new ArchiveError(`the archive is damaged or cut short: ${(error as Error).message}`, { file, line: 0 });
}

export async function* gunzipped(chunks: AsyncIterable<Buffer>, file: string): AsyncGenerator<Buffer> {
  const gunzip = createGunzip({ chunkSize: 2 ** 16 });
  // An error on either side destroys `gunzip`, and so is thrown by the loop below.
  pipeline(Readable.from(chunks), gunzip, () => {});
  let expanded = 0;
  try {
    for await (const chunk of gunzip as AsyncIterable<Buffer>) {
      expanded += chunk.length;
      if (expanded > FREE_EXPANSION + MAX_EXPANSION * gunzip.bytesWritten) {
        const problem = `the archive expands past the limit of ${MAX_EXPANSION} times its size; unpack it if you trust it`;
        throw new ArchiveError(problem, { file, line: 0 });
      }
      yield chunk;
    }
  } catch (error) {
    throw damaged(error, file);
  }
}

export interface ArchiveEntry {
  /** Its path in the archive, which starts with `/`. */
  path: string;
  chunks: AsyncIterable<Buffer>;
}

/** The plain files of a tar archive. Nothing is written to disk, and links are not followed. */
export async function* entriesOf(chunks: AsyncIterable<Buffer>, file: string): AsyncGenerator<ArchiveEntry> {
  const extract = (await import('tar-stream')).default.extract();
  pipeline(Readable.from(chunks), extract, () => {});
  try {
    for await (const entry of extract) {
      const source = entry[Symbol.asyncIterator]() as AsyncIterator<Buffer>;
      // With no `return`, a reader that stops early leaves the archive open for the next file.
      const next = (): Promise<IteratorResult<Buffer>> =>
        source.next().catch((error: unknown) => Promise.reject(damaged(error, file)));
      const { type, name } = entry.header;
      if (type === 'file') {
        yield { path: `/${name.replace(/^(\.?\/)+/, '')}`, chunks: { [Symbol.asyncIterator]: () => ({ next }) } };
      }
      while (!(await next()).done);
    }
  } catch (error) {
    throw damaged(error, file);
  }
}
