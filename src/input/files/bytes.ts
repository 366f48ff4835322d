import { closeSync, openSync, readSync } from 'node:fs';
import { StringDecoder } from 'node:string_decoder';
import { getSystemErrorMap } from 'node:util';
import { InputError } from '../../model/errors.ts';

export type Chunks = Iterable<Buffer> | AsyncIterable<Buffer>;

/** Every read goes here and is copied out, so a small file costs only its own size. */
const SCRATCH = Buffer.allocUnsafe(2 ** 16);
/** `peek` reads at least this many bytes, so a shorter head is the whole file. */
export const HEAD = 2 ** 19;

/** Turns a system error, such as a missing file, into an InputError. Any other error is returned unchanged. */
export function unreadable(error: unknown, file: string): unknown {
  const { errno, syscall } = error as NodeJS.ErrnoException;
  if (errno === undefined || !syscall) return error;
  return new InputError(`cannot be read: ${getSystemErrorMap().get(errno)?.[1] ?? syscall}`, { file, line: 0 });
}

/** Reads synchronously, which for a dump's thousands of small files is several times faster. */
export function* chunksOf(file: string, onRead?: (bytes: number) => void): Generator<Buffer> {
  let descriptor: number | undefined;
  try {
    descriptor = openSync(file, 'r');
    for (;;) {
      const length = readSync(descriptor, SCRATCH);
      if (length === 0) return;
      onRead?.(length);
      yield Buffer.from(SCRATCH.subarray(0, length));
    }
  } catch (error) {
    throw unreadable(error, file);
  } finally {
    if (descriptor !== undefined) closeSync(descriptor);
  }
}

/** Reads enough of a stream to recognise its format. `all` still yields every byte. */
export async function peek(chunks: Chunks): Promise<{ head: Buffer; all: AsyncIterable<Buffer> }> {
  const rest = (async function* (): AsyncGenerator<Buffer> {
    yield* chunks;
  })();
  const first: Buffer[] = [];
  for (let length = 0; length < HEAD;) {
    const { done, value } = await rest.next();
    if (done) break;
    first.push(value);
    length += value.length;
  }
  const head = Buffer.concat(first);
  async function* all(): AsyncGenerator<Buffer> {
    try {
      yield head;
      yield* rest;
    } finally {
      await rest.return(undefined);
    }
  }
  return { head, all: all() };
}

/** As for kubectl, text is UTF-8 unless its first bytes are the byte-order mark of UTF-16. */
export function decoderFor(head: Buffer): (chunk: Buffer) => string {
  const encoding = { fffe: 'utf-16le', feff: 'utf-16be' }[head.toString('hex', 0, 2)];
  if (!encoding) return StringDecoder.prototype.write.bind(new StringDecoder());
  const decoder = new TextDecoder(encoding);
  return (chunk) => decoder.decode(chunk, { stream: true });
}

/** The whole of a small file, without its byte-order mark. */
export function textOf(file: string): string {
  const bytes = Buffer.concat([...chunksOf(file)]);
  return decoderFor(bytes)(bytes).replace(/^\uFEFF/, '');
}
