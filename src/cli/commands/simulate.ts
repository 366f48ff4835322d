import type { Command } from 'commander';
import type { DisruptionStep } from '../../engine/simulate.ts';
import { inputCommand, withOutput, withStrict } from '../flags.ts';
import type { InputFlags, OutputFlags } from '../flags.ts';

interface SimulateFlags extends InputFlags, OutputFlags {
  rollout?: string;
  strict?: boolean;
}

async function run(paths: string[], flags: SimulateFlags, disruptions: DisruptionStep[]): Promise<void> {
  const [{ emit, engineOptions, readInput }, { simulate }] = await Promise.all([
    import('../io.ts'),
    import('../../engine/simulate.ts'),
  ]);
  const rollout =
    flags.rollout && flags.namespace && !flags.rollout.includes('/')
      ? `${flags.namespace}/${flags.rollout}`
      : flags.rollout;
  const result = simulate(await readInput(paths, flags), { ...engineOptions(flags), disruptions, rollout });
  await emit(result, flags, async (style) =>
    (await import('../../report/simulation-text.ts')).simulationText(result, style),
  );
  process.exitCode = result.completes ? 0 : 1;
}

export function defineSimulate(program: Command): void {
  // One list for both flags keeps their order.
  const disruptions: DisruptionStep[] = [];
  const command = inputCommand(program, 'simulate', 'play one drain, loss, rollout or upgrade, step by step', [
    'stowage simulate dump.yaml --drain worker-1 --drain worker-2',
    'stowage simulate dump.yaml --lose topology.kubernetes.io/zone=us-east-1b',
    'stowage simulate dump.yaml --rollout shop/web',
  ]);
  withStrict(withOutput(command))
    .option('--drain <node>', 'drain a node; repeats, in order', (drain) => disruptions.push({ drain }))
    .option('--lose <node|label=value>', 'lose a node, or all with a label; repeats, in order', (lose) =>
      disruptions.push({ lose }),
    )
    .option('--rollout <namespace/name>', "roll out a workload: a later path's change, or else a restart")
    .action((paths: string[], flags: SimulateFlags) => run(paths, flags, disruptions));
}
