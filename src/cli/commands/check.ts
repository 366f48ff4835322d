import { type Command, Option } from 'commander';
import { inputCommand, withFleet, withOutput, withRequireComplete, withSearch } from '../flags.ts';
import type { CheckFlags } from '../run-check.ts';

export function defineCheck(program: Command): void {
  const command = inputCommand(
    program,
    'check',
    'simulate scheduling, drains, node and zone losses and rollouts, and report what breaks',
    [
      'stowage check must-gather/',
      'stowage check dump.yaml change.yaml',
      'stowage check manifests/ --topology single --topology arbiter --topology ha',
      'stowage check --fleet sites/ release/',
      'stowage check chart/ --values prod.yaml --topology eks -o markdown',
    ],
  );
  withFleet(withRequireComplete(withSearch(withOutput(command, 'sarif', 'html', 'markdown', 'junit'))))
    .addOption(
      new Option('--fail-on <severity>', 'exit 1 on findings of this severity or worse')
        .choices(['error', 'warning', 'note', 'never'])
        .default('error'),
    )
    .option('--waivers <file>', 'waive rules for objects that cannot be annotated')
    .option('--baseline <report>', 'report only what is not in this earlier JSON report')
    .action(async (paths: string[], flags: CheckFlags) => (await import('../run-check.ts')).runCheck(paths, flags));
}
