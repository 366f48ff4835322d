#!/usr/bin/env node
import { CommanderError } from 'commander';
import { systemReason } from '../edit/system-reason.ts';
import { createProgram } from './program.ts';
import { VERSION } from './version.ts';
import { basename } from 'node:path';

process.stdout.on('error', (error: NodeJS.ErrnoException) => {
  // A reader such as `head` may close the pipe early.
  if (error.code === 'EPIPE') return;
  process.stderr.write(`stowage: cannot write to standard output (${systemReason(error)})\n`);
  process.exit(2);
});
// A notice that cannot be written must not change the result.
process.stderr.on('error', () => {});

try {
  // kubectl asks a program of this name for a plugin's completions.
  if (basename(process.argv[1] ?? '') === 'kubectl_complete-stowage') process.argv.splice(2, 0, 'complete', '--');
  const program = createProgram(VERSION);
  if (process.argv[2] === 'complete') (await import('./completions.ts')).addCompletions(program);
  await program.parseAsync();
} catch (error) {
  if (!(error instanceof CommanderError)) (await import('./failure.ts')).explainFailure(error);
  process.exitCode = error instanceof CommanderError && error.exitCode === 0 ? 0 : 2;
}
