// Writes files so that a failure or Ctrl-C leaves each as it was, and leaves no temporary file.
import { accessSync, chmodSync, chownSync, constants, renameSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { InputError } from '../model/errors.ts';
import { systemReason } from './system-reason.ts';

export interface Replacement {
  /** As the user named it. */
  file: string;
  /** With symbolic links resolved. */
  path: string;
  content: Buffer | Iterable<string>;
}

const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;

/** Writes to a temporary file in the same folder, and adds that file and its target to `pending`. */
async function writeTemporary({ file, path, content }: Replacement, pending: [string, string][]): Promise<void> {
  const temporary = join(dirname(path), `.${basename(path).slice(0, 50)}.${process.pid}-${pending.length}.stowage`);
  try {
    const old = statSync(path, { throwIfNoEntry: false });
    if (old) accessSync(path, constants.W_OK);
    writeFileSync(temporary, '', { flag: 'wx', mode: old ? 0o600 : 0o666 });
    pending.push([temporary, path]);
    // `r+` cannot create the file again after a signal has removed it.
    await writeFile(temporary, content, { flag: 'r+', flush: true });
    if (old && process.getuid?.() === 0) chownSync(temporary, old.uid, old.gid);
    if (old) chmodSync(temporary, old.mode);
  } catch (error) {
    const failure = error as NodeJS.ErrnoException;
    if (!failure.syscall) throw error;
    throw new InputError(`it cannot be replaced (${systemReason(failure)}), so no file was written`, { file, line: 0 });
  }
}

/** Writes all the temporary files before it renames any into place. No signal is handled between two renames. */
export async function replaceFiles(replacements: readonly Replacement[]): Promise<void> {
  const pending: [string, string][] = [];
  const cleanUp = (): void => {
    for (const [temporary] of pending) rmSync(temporary, { force: true });
    for (const signal of SIGNALS) process.off(signal, interrupt);
  };
  const interrupt = (signal: NodeJS.Signals): void => {
    cleanUp();
    process.kill(process.pid, signal);
  };
  for (const signal of SIGNALS) process.on(signal, interrupt);
  try {
    for (const replacement of replacements) await writeTemporary(replacement, pending);
    for (const [temporary, path] of pending) renameSync(temporary, path);
    // A signal that came meanwhile is delivered in the event loop's next full turn.
    await setImmediate();
    await setImmediate();
  } finally {
    cleanUp();
  }
}
