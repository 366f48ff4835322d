import type { Command } from 'commander';
import { inputCommand, withOutput } from '../flags.ts';
import type { InputFlags, OutputFlags } from '../flags.ts';

async function run(paths: string[], flags: InputFlags & OutputFlags): Promise<void> {
  const [{ emit, engineOptions, readInput }, { plan }] = await Promise.all([
    import('../io.ts'),
    import('../../commands/plan.ts'),
  ]);
  const result = plan(await readInput(paths, flags), engineOptions(flags));
  await emit(result, flags, async (style) => (await import('../../report/text/plan.ts')).planText(result, style));
  process.exitCode = result.pods.some(({ node }) => node === null) ? 1 : 0;
}

export function definePlan(program: Command): void {
  const examples = ['stowage plan dump.yaml new-app.yaml', 'stowage plan install-config.yaml'];
  withOutput(
    inputCommand(program, 'plan', 'show where each pod is scheduled, and how full each node is', examples),
  ).action(run);
}
