import type { Command } from 'commander';
import { qualifiedName } from '../../model/document.ts';
import type { ControlPlaneChange } from '../../platforms/machines/control-planes.ts';
import { inputCommand, wholeNumber, withOutput } from '../flags.ts';
import type { InputFlags, OutputFlags } from '../flags.ts';

async function run(paths: string[], flags: InputFlags & OutputFlags & ControlPlaneChange): Promise<void> {
  const [{ emit, notify, readInput }, { machines }] = await Promise.all([
    import('../io.ts'),
    import('../../commands/machines.ts'),
  ]);
  const { replicas, rollout, rebalance } = flags;
  const result = machines(await readInput(paths, flags), { replicas, rollout, rebalance, now: Date.now() });
  await emit(result, flags, async (style) =>
    (await import('../../report/text/machines.ts')).machinesText(result, style, rebalance),
  );
  const unread = result.controlPlanes.filter((plane) => plane.outcome === 'unreadable');
  notify(unread.map((plane) => `the machines of ${qualifiedName(plane)} could not be read: ${plane.error}`));
  const asked = replicas !== undefined || rollout || rebalance;
  const stopsShort = result.controlPlanes.some((plane) => 'waitsFor' in plane && plane.waitsFor.length > 0);
  process.exitCode = unread.length > 0 ? 2 : asked && stopsShort ? 1 : 0;
}

export function defineMachines(program: Command): void {
  const command = inputCommand(
    program,
    'machines',
    'say which failure domain gets or loses the next control-plane machine',
    ['stowage machines cluster.yaml --replicas 5', 'stowage machines must-gather/ --rebalance'],
  );
  withOutput(command)
    .option('--replicas <count>', 'give the steps that scale to this count', wholeNumber)
    .option('--rollout', 'give the steps that replace every machine')
    .option('--rebalance', 'give the fewest replacements that even the spread')
    .action(run);
}
