import type { Command } from 'commander';
import { inputCommand, wholeNumber, withOutput, withSearch } from '../flags.ts';
import type { FixFlags } from '../run-fix.ts';

export function defineFix(program: Command): void {
  const command = inputCommand(
    program,
    'fix',
    'find the smallest edit for each finding, and prove it by checking again',
    [
      'stowage fix manifests/ --topology single --topology ha | git apply',
      'stowage fix dump.yaml manifests/ --write',
      'stowage fix must-gather/',
    ],
  );
  withSearch(withOutput(command))
    .option('--write', 'edit the files in place, rather than print a diff')
    .option('--waivers <file>', 'do not fix the findings that this file waives')
    .option(
      '--checks <number>',
      'the most checks to run while proving fixes (default: 8 to 400, by the size of the input)',
      wholeNumber,
    )
    .action(async (paths: string[], flags: FixFlags) => (await import('../run-fix.ts')).runFix(paths, flags));
}
