import { basename } from 'node:path';
import { Command } from 'commander';
import { defineCheck } from './commands/check.ts';
import { defineExplain } from './commands/explain.ts';
import { defineFix } from './commands/fix.ts';
import { defineMachines } from './commands/machines.ts';
import { defineOperator } from './commands/operator.ts';
import { definePlan } from './commands/plan.ts';
import { defineRender } from './commands/render.ts';
import { defineSimulate } from './commands/simulate.ts';
import { defineSize } from './commands/size.ts';
import { defineSnapshot } from './commands/snapshot.ts';

/** Commands import the engine only when they run, so that `--help` is quick. */
export function createProgram(version: string): Command {
  const program = new Command(basename(process.argv[1] ?? '') === 'kubectl-stowage' ? 'kubectl stowage' : 'stowage')
    .description('Says where each pod runs, what breaks when a node or zone goes, and the smallest fix.')
    .version(version)
    .showHelpAfterError('Run it with --help for the options.')
    .addHelpText(
      'after',
      `
Examples:
  stowage check must-gather/
  stowage check dump.yaml change.yaml
  stowage check manifests/ --topology arbiter

Shell completions: source <(stowage complete bash), or zsh, fish or powershell.
Exit status: 0 fine, 1 something was found, 2 bad input or usage.`,
    )
    .exitOverride();
  const commands = [
    defineCheck,
    definePlan,
    defineExplain,
    defineSimulate,
    defineFix,
    defineRender,
    defineMachines,
    defineSize,
    defineSnapshot,
    defineOperator,
  ];
  for (const define of commands) define(program);
  return program;
}
