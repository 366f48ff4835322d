import { type Command, Option } from 'commander';
import type { Simulation } from '../../check/simulation.ts';
import type { DisruptionStep, SimulateOptions } from '../../commands/simulate.ts';
import { InputError } from '../../model/errors.ts';
import {
  type FleetFlags,
  withFleet,
  inNamespace,
  inputCommand,
  type InputFlags,
  type OutputFlags,
  withOutput,
  withRequireComplete,
  type SearchFlags,
  withSearch,
} from '../flags.ts';
import type { UpgradeOptions } from '../../upgrade/simulate-upgrade.ts';

interface SimulateFlags extends InputFlags, OutputFlags, FleetFlags, SearchFlags {
  rollout?: string;
  lostNodes?: SimulateOptions['lostNodes'];
  upgrade?: boolean;
  maxUnavailable?: number | string;
  maxSurge?: number | string;
  pool?: string[];
  to?: string;
  nodeTime?: string;
  waivers?: string;
  requireComplete?: boolean;
}

async function upgradeFleet(paths: string[], flags: SimulateFlags, procedure: UpgradeOptions): Promise<void> {
  const [{ emit }, { fleetStatus, judgeFleet }] = await Promise.all([import('../io.ts'), import('../run-fleet.ts')]);
  const fleet = await judgeFleet(paths, flags, procedure);
  await emit(fleet, flags, async (style) => (await import('../../report/text/fleet.ts')).fleetText(fleet, style));
  const failing = ['no-go', ...(flags.requireComplete ? ['undecided'] : [])];
  process.exitCode = fleetStatus(fleet, () =>
    fleet.clusters.some(({ upgrade }) => upgrade && failing.includes(upgrade.verdict)),
  );
}

async function run(paths: string[], flags: SimulateFlags, disruptions: DisruptionStep[]): Promise<void> {
  const { upgrade, maxUnavailable, maxSurge, pool, to, nodeTime } = flags;
  if ([disruptions.length > 0, flags.rollout !== undefined, upgrade].filter(Boolean).length !== 1)
    throw new InputError('give one scenario: --drain or --lose, --rollout, or --upgrade');
  const own = {
    'max-unavailable': maxUnavailable,
    'max-surge': maxSurge,
    pool,
    to,
    'node-time': nodeTime,
    fleet: flags.fleet,
    'all-contexts': flags.allContexts,
  };
  const [stray] = Object.entries(own).find(([, value]) => value !== undefined && !upgrade) ?? [];
  if (stray) throw new InputError(`--${stray} goes with --upgrade`);
  const procedure = { maxUnavailable, maxSurge, pools: pool, to, nodeTime };
  if (flags.fleet !== undefined || flags.allContexts) return upgradeFleet(paths, flags, procedure);
  const { emit, engineOptions, readInput, readWaivers } = await import('../io.ts');
  const options = { ...engineOptions(flags), waivers: await readWaivers(flags) };
  const input = await readInput(paths, flags);
  const rollout = inNamespace(flags.rollout, flags);
  const result = upgrade
    ? (await import('../../upgrade/simulate-upgrade.ts')).simulateUpgrade(input, { ...options, ...procedure })
    : (await import('../../commands/simulate.ts')).simulate(input, {
        ...options,
        disruptions,
        rollout,
        lostNodes: flags.lostNodes,
      });
  await emit(result, flags, async (style) =>
    (await import('../../report/text/simulation.ts')).simulationText(result, style),
  );
  process.exitCode = passes(result, flags) ? 0 : 1;
}

function passes(result: Simulation, { requireComplete }: SimulateFlags): boolean {
  const { completes, findings, coverage, certainty, assumptions, requirements } = result;
  if (!completes || findings.some(({ rule }) => rule === 'requirement-violated')) return false;
  const isSettled =
    certainty !== 'unknown' && !assumptions && requirements.every(({ verdict }) => verdict !== 'undecided');
  return !requireComplete || (coverage.complete && isSettled);
}

const amount = (text: string): number | string => (/^\d+$/.test(text) ? Number(text) : text);

export function defineSimulate(program: Command): void {
  // One list for both flags keeps their order.
  const disruptions: DisruptionStep[] = [];
  const command = inputCommand(
    program,
    'simulate',
    'simulate one drain, loss, rollout or upgrade, and say what goes down',
    [
      'stowage simulate dump.yaml --drain worker-1 --drain worker-2',
      'stowage simulate dump.yaml --lose topology.kubernetes.io/zone=us-east-1b',
      'stowage simulate dump.yaml --rollout shop/web',
      'stowage simulate must-gather/ apps.yaml --upgrade --max-unavailable 2',
    ],
  );
  withFleet(withRequireComplete(withSearch(withOutput(command))))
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
    .option('--upgrade', 'upgrade every node as its platform does, and say go or no-go')
    .option(
      '--max-unavailable <count|percent>',
      'in an upgrade, how many nodes are drained at once in each pool outside the control plane',
      amount,
    )
    .option('--max-surge <count|percent>', 'in an upgrade, how many nodes are added to each such pool first', amount)
    .option(
      '--pool <name>',
      'upgrade only this pool; repeat it for stages in order',
      (name, before: string[] | undefined) => [...(before ?? []), name],
    )
    .option('--to <version>', 'the release to upgrade to; by default, the next minor')
    .option('--node-time <duration>', 'how long a drained node takes to be updated or replaced, such as 5m')
    .option('--waivers <file>', 'waive rules for objects that cannot be annotated')
    .action((paths: string[], flags: SimulateFlags) => run(paths, flags, disruptions));
}
