import { type Command, Option } from 'commander';
import type { DisruptionStep, SimulateOptions } from '../../commands/simulate.ts';
import { InputError } from '../../model/errors.ts';
import {
  inNamespace,
  inputCommand,
  type InputFlags,
  type OutputFlags,
  withOutput,
  withRequireComplete,
  withStrict,
} from '../flags.ts';

interface SimulateFlags extends InputFlags, OutputFlags {
  rollout?: string;
  lostNodes?: SimulateOptions['lostNodes'];
  upgrade?: boolean;
  maxUnavailable?: number | string;
  strict?: boolean;
  waivers?: string;
  requireComplete?: boolean;
}

async function run(paths: string[], flags: SimulateFlags, disruptions: DisruptionStep[]): Promise<void> {
  const { upgrade, maxUnavailable } = flags;
  if ([disruptions.length > 0, flags.rollout !== undefined, upgrade].filter(Boolean).length !== 1)
    throw new InputError('give one scenario: --drain or --lose, --rollout, or --upgrade');
  if (maxUnavailable !== undefined && !upgrade) throw new InputError('--max-unavailable goes with --upgrade');
  const { emit, engineOptions, readInput, readWaivers } = await import('../io.ts');
  const options = { ...engineOptions(flags), waivers: await readWaivers(flags) };
  const input = await readInput(paths, flags);
  const rollout = inNamespace(flags.rollout, flags);
  const result = upgrade
    ? (await import('../../upgrade/simulate-upgrade.ts')).simulateUpgrade(input, { ...options, maxUnavailable })
    : (await import('../../commands/simulate.ts')).simulate(input, {
        ...options,
        disruptions,
        rollout,
        lostNodes: flags.lostNodes,
      });
  await emit(result, flags, async (style) =>
    (await import('../../report/text/simulation.ts')).simulationText(result, style),
  );
  const settled = result.coverage.complete && result.certainty !== 'unknown' && !result.assumptions;
  const isViolated = result.findings.some(({ rule }) => rule === 'requirement-violated');
  process.exitCode = result.completes && !isViolated && (settled || !flags.requireComplete) ? 0 : 1;
}

export function defineSimulate(program: Command): void {
  // One list for both flags keeps their order.
  const disruptions: DisruptionStep[] = [];
  const command = inputCommand(program, 'simulate', 'simulate one drain, loss, rollout or upgrade, step by step', [
    'stowage simulate dump.yaml --drain worker-1 --drain worker-2',
    'stowage simulate dump.yaml --lose topology.kubernetes.io/zone=us-east-1b',
    'stowage simulate dump.yaml --rollout shop/web',
    'stowage simulate must-gather/ apps.yaml --upgrade --max-unavailable 2',
  ]);
  withRequireComplete(withStrict(withOutput(command)))
    .option(
      '--drain <node|label=value>',
      'drain a node, or all nodes with a label; repeat it to drain several in order',
      (drain) => disruptions.push({ drain }),
    )
    .option(
      '--lose <node|label=value>',
      'lose a node, or all nodes with a label; repeat it to lose several in order',
      (lose) => disruptions.push({ lose }),
    )
    .addOption(
      new Option(
        '--lost-nodes <fate>',
        'whether lost Node objects stay, or are deleted as in a spot reclaim; by default, what their platform does',
      ).choices(['stay', 'deleted']),
    )
    .option(
      '--rollout <namespace/name>',
      'roll out the change that a later path makes to a workload, or else restart it',
    )
    .option('--upgrade', 'drain, reboot and uncordon every node, pool by pool')
    .option(
      '--max-unavailable <count|percent>',
      'in an upgrade, how many nodes are drained at once in each pool outside the control plane',
      (text) => (/^\d+$/.test(text) ? Number(text) : text),
    )
    .option('--waivers <file>', 'waive rules for objects that cannot be annotated')
    .action((paths: string[], flags: SimulateFlags) => run(paths, flags, disruptions));
}
