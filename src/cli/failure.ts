import { InputError } from '../model/errors.ts';
import { safe } from '../model/words.ts';
import { clearProgress } from './progress.ts';

export function explainFailure(error: unknown): void {
  clearProgress();
  const message = error instanceof Error ? error.message : String(error);
  const expected = error instanceof InputError || (error instanceof Error && 'syscall' in error);
  const hint = expected ? '' : ' (this is a bug in Stowage; set STOWAGE_DEBUG=1 to see where)';
  process.stderr.write(`stowage: ${safe(message)}${hint}\n`);
  if (process.env['STOWAGE_DEBUG']) console.error(error);
}
