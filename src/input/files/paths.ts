import { readdirSync, realpathSync, statSync } from 'node:fs';
import { basename, join, resolve } from 'node:path';
import { compareText } from '../../model/collections.ts';
import { InputError } from '../../model/errors.ts';
import { Collection } from '../collection.ts';
import { contentsOf } from '../dumps/layouts.ts';
import { isInventory } from '../inventory/detect.ts';
import { formatSize, MAX_BYTES } from '../limits.ts';
import type { OnProgress } from '../options.ts';
import type { FileOptions, Reading } from '../parse/reading.ts';
import { chunksOf, decoderFor, HEAD, peek, unreadable } from './bytes.ts';
import type { Chunks } from './bytes.ts';

/** Longer texts are not kept: nobody edits one, and V8 cannot hold much more. */
const KEPT_TEXT = 2 ** 28;
const TEMPLATE = /\.(j2|template|tmpl|tpl)$/;
const OTHER_ARCHIVES = /^(504b0304|fd377a585a00|425a683.3141|28b52ffd)/;

/** These never hold manifests. Ansible's variables are read with their inventory. */
function isHidden(name: string): boolean {
  return (name.startsWith('.') && name !== '..') || ['node_modules', 'group_vars', 'host_vars'].includes(name);
}

async function readText(reading: Reading, file: string, chunks: Chunks, options: FileOptions): Promise<string> {
  const stream = reading.open(file, options);
  let decode: ReturnType<typeof decoderFor> | undefined;
  let kept = '';
  for await (const chunk of chunks) {
    const text = (decode ??= decoderFor(chunk))(chunk);
    if (reading.texts && kept.length <= KEPT_TEXT) kept += text;
    stream.write(text);
  }
  stream.end();
  return kept;
}

async function readPlainFile(reading: Reading, file: string, chunks: Chunks, options: FileOptions): Promise<void> {
  const text = await readText(reading, file, chunks, options);
  if (text.length <= KEPT_TEXT) reading.texts?.set(file, text);
}

async function* limited(chunks: Chunks, file: string): AsyncGenerator<Buffer> {
  let bytes = 0;
  for await (const chunk of chunks) {
    bytes += chunk.length;
    if (bytes > MAX_BYTES) throw tooLarge(file);
    yield chunk;
  }
}

function tooLarge(file: string): InputError {
  return new InputError(`it is larger than the limit of ${formatSize(MAX_BYTES)}`, { file, line: 0 });
}

async function readArchive(reading: Reading, file: string, chunks: AsyncIterable<Buffer>): Promise<Collection> {
  const { ArchiveError, entriesOf } = await import('./archive.ts');
  const collection = new Collection(reading, file);
  for await (const { path, chunks: content } of entriesOf(chunks, file)) {
    if (path.split('/').some(isHidden)) continue;
    collection.notice(path);
    const options = collection.optionsFor(path);
    if (!options) continue;
    await readText(reading, file + path, content, options).catch((error: unknown) => {
      if (error instanceof ArchiveError) throw error;
      collection.fail(path, error);
    });
  }
  // Sort the documents as those of the unpacked folder would be, so that both give the same result.
  const key = (name: string): string => name.replaceAll('/', '\0');
  reading.documents.sort((a, b) => compareText(key(a.source.file), key(b.source.file)));
  return collection;
}

/** Reads a file or a pipe, and recognises its format by its content. */
async function readNamed(reading: Reading, file: string, chunks: Chunks): Promise<Collection | undefined> {
  const raw = await peek(chunks);
  const magic = raw.head.toString('hex', 0, 6);
  if (OTHER_ARCHIVES.test(magic)) {
    throw new InputError('only tar and gzip archives are read: unpack this one first', { file, line: 0 });
  }
  const gzipped = magic.startsWith('1f8b');
  const { head, all } = gzipped ? await peek((await import('./archive.ts')).gunzipped(raw.all, file)) : raw;
  if (head.toString('latin1', 257, 263).match(/^ustar[\0 ]/)) return readArchive(reading, file, limited(all, file));
  const text = head.length < HEAD ? decoderFor(head)(head).replace(/^\uFEFF/, '') : '';
  if (isInventory(text)) {
    const { parseInventory, readInventory } = await import('../inventory/index.ts');
    // Only a file has variables beside it; a pipe cannot be read again.
    const isFile = statSync(file, { throwIfNoEntry: false })?.isFile();
    reading.include((isFile && (await readInventory(file))) || parseInventory({ file, text }));
    return undefined;
  }
  const options = { named: true, kind: contentsOf(resolve(file).replaceAll('\\', '/'))?.kind };
  await (gzipped ? readText : readPlainFile)(reading, file, limited(all, file), options);
  return undefined;
}

/** The files under a folder, in order of name. Links are followed, but no folder is entered twice. */
function filesUnder(root: string, collection: Collection): { file: string; path: string }[] {
  const files: { file: string; path: string }[] = [];
  const entered = new Set<string>();
  const enter = (folder: string, real: string, place: string): void => {
    if (entered.has(real)) return;
    entered.add(real);
    for (const entry of readdirSync(folder, { withFileTypes: true }).sort((a, b) => compareText(a.name, b.name))) {
      const { name } = entry;
      if (isHidden(name)) continue;
      const [file, path] = [join(folder, name), `${place}/${name}`];
      try {
        const linked = entry.isSymbolicLink();
        const target = linked ? statSync(file, { throwIfNoEntry: false }) : entry;
        if (target?.isDirectory()) enter(file, linked ? realpathSync(file) : `${real}/${name}`, path);
        else if (!target || target.isFile()) files.push({ file, path });
      } catch (error) {
        collection.fail(path, unreadable(error, file));
      }
    }
  };
  // The folder's own name counts, so that a dump is known from its `namespaces` or `cluster-resources` too.
  enter(root, realpathSync(root), `/${basename(resolve(root))}`);
  return files;
}

async function readFolder(reading: Reading, root: string, onProgress: OnProgress): Promise<Collection> {
  const collection = new Collection(reading, root);
  const files = filesUnder(root, collection);
  for (const { path } of files) collection.notice(path);
  const before = reading.objects;
  for (const [done, { file, path }] of files.entries()) {
    const options = collection.optionsFor(path);
    if (!options) continue;
    const chunks = chunksOf(file, () => onProgress(`Reading ${root}`, done, files.length));
    await readPlainFile(reading, file, chunks, options).catch((error: unknown) => collection.fail(path, error));
  }
  const inventory = collection.dump ? undefined : await (await import('../inventory/index.ts')).readInventory(root);
  if (inventory) reading.include(inventory);
  if (reading.objects > before || collection.faulty) return collection;
  // The folder has no manifests, so its templates must be what was meant. Each is read, or gives an error that says why
  // not.
  for (const { file } of files.filter(({ path }) => TEMPLATE.test(path))) {
    await readPlainFile(reading, file, chunksOf(file), { named: false });
  }
  return collection;
}

/** Reads a file, a folder, an archive or `-` into `reading`. A folder or an archive gives its Collection. */
export async function readPath(
  reading: Reading,
  path: string,
  onProgress: OnProgress,
): Promise<Collection | undefined> {
  const file = path === '-' ? '<stdin>' : path;
  try {
    if (path === '-') return await readNamed(reading, file, process.stdin);
    const stats = statSync(path);
    if (stats.isDirectory()) return await readFolder(reading, path, onProgress);
    if (stats.size > MAX_BYTES) throw tooLarge(path);
    let done = 0;
    const chunks = chunksOf(path, (bytes) => onProgress(`Reading ${path}`, (done += bytes), stats.size));
    return await readNamed(reading, path, chunks);
  } catch (error) {
    throw unreadable(error, file);
  }
}
