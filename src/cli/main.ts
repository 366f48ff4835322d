#!/usr/bin/env node
import { CommanderError } from 'commander';
import { createProgram } from './program.ts';

// A reader such as `head` may close the pipe early.
process.stdout.on('error', (error: NodeJS.ErrnoException) => {
  if (error.code !== 'EPIPE') throw error;
});

try {
  const program = createProgram();
  if (process.argv[2] === 'complete') (await import('./completions.ts')).addCompletions(program);
  await program.parseAsync();
} catch (error) {
  if (!(error instanceof CommanderError)) (await import('./failure.ts')).explainFailure(error);
  process.exitCode = error instanceof CommanderError && error.exitCode === 0 ? 0 : 2;
}
