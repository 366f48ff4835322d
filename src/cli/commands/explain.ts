import type { Command } from 'commander';
import { inNamespace, inputCommand, withOutput } from '../flags.ts';
import type { InputFlags, OutputFlags } from '../flags.ts';

async function run(paths: string[], flags: InputFlags & OutputFlags & { pod?: string }): Promise<void> {
  const [{ emit, engineOptions, readInput }, { explain }] = await Promise.all([
    import('../io.ts'),
    import('../../commands/explain.ts'),
  ]);
  const pod = inNamespace(flags.pod, flags);
  const result = explain(await readInput(paths, flags), { ...engineOptions(flags), pod });
  await emit(result, flags, async (style) =>
    (await import('../../report/text/explanation.ts')).explanationText(result, style),
  );
}

export function defineExplain(program: Command): void {
  const examples = ['stowage explain dump.yaml', 'stowage explain dump.yaml --pod shop/web'];
  withOutput(inputCommand(program, 'explain', 'show, node by node, why a pod can or cannot run there', examples))
    .option(
      '--pod <namespace/name>',
      'a pod or its workload; by default, each pod that has no node is explained separately',
    )
    .action(run);
}
