import type { Command } from 'commander';
import { inputCommand, withOutput } from '../flags.ts';
import type { InputFlags, OutputFlags } from '../flags.ts';

export function defineExplain(program: Command): void {
  const examples = ['stowage explain dump.yaml', 'stowage explain dump.yaml --pod shop/web'];
  withOutput(
    inputCommand(
      program,
      'explain',
      'say why a pod does not run and what to do next, then what each node makes of it',
      examples,
    ),
  )
    .option(
      '--pod <namespace/name>',
      'a pod or its workload; by default, each pod that has no node is explained separately',
    )
    .action(async (paths: string[], flags: InputFlags & OutputFlags) =>
      (await import('../run-explain.ts')).runExplain(paths, flags),
    );
}
