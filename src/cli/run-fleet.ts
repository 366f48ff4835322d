import { availableParallelism } from 'node:os';
import { Tinypool } from 'tinypool';
import { type ClusterResult, type FleetReport, joinFleet } from '../check/fleet.ts';
import { loadBaseline } from '../input/files/baseline.ts';
import { fleetEntries } from '../input/files/fleet.ts';
import { accessOf } from '../input/options.ts';
import { InputError } from '../model/errors.ts';
import type { UpgradeOptions } from '../upgrade/simulate-upgrade.ts';
import type { FleetFlags, InputFlags, SearchFlags } from './flags.ts';
import type { FleetTask } from './fleet-worker.ts';
import { engineOptions, readPaths, readWaivers } from './io.ts';
import { showProgress } from './progress.ts';

/** Each thread holds one cluster at a time, so this bounds the memory too. */
const MOST_THREADS = 4;

type Flags = InputFlags & FleetFlags & SearchFlags & { waivers?: string; baseline?: string };

async function entriesOf(flags: Flags): Promise<{ name: string; path?: string }[]> {
  if (flags.live || flags.context)
    throw new InputError('a fleet names its own clusters, so --live and --context do not go with it');
  if (flags.fleet !== undefined) return fleetEntries(flags.fleet);
  return (await import('../input/live/kubeconfig.ts')).contextNames(flags).map((name) => ({ name }));
}

/** Checks each cluster or, with `upgrade`, simulates its upgrade. One that fails stops no other. */
export async function judgeFleet(
  paths: readonly string[],
  flags: Flags,
  upgrade?: UpgradeOptions,
): Promise<FleetReport> {
  const entries = await entriesOf(flags);
  const baseline = flags.baseline === undefined ? undefined : await loadBaseline(flags.baseline);
  const { documents, gaps } = await readPaths(paths, flags);
  const shared = {
    reading: { ...accessOf(flags), namespace: flags.namespace, skipInvalid: flags.skipInvalid },
    change: { documents, gaps, notices: [] },
    options: { ...engineOptions(flags), waivers: await readWaivers(flags), ...upgrade },
    upgrade: upgrade !== undefined,
  };
  const threads = Math.min(availableParallelism(), MOST_THREADS, entries.length);
  const pool = new Tinypool({
    filename: new URL('fleet-worker.js', import.meta.url).href,
    minThreads: threads,
    maxThreads: threads,
  });
  let done = 0;
  const run = (task: FleetTask): Promise<ClusterResult[]> =>
    (pool.run(task) as Promise<ClusterResult[]>)
      .catch((error: Error) => [{ name: task.name, error: error.message, findings: [] }])
      .finally(() => showProgress(`${++done} of ${entries.length} clusters`, 0, 1));
  try {
    return joinFleet((await Promise.all(entries.map((entry) => run({ ...entry, ...shared })))).flat(), baseline);
  } finally {
    await pool.destroy();
  }
}

/** 1 if anything was found, or else 2 if a cluster could not be read. */
export function fleetStatus(fleet: FleetReport, fails: () => boolean): number {
  if (fails()) return 1;
  return fleet.clusters.some(({ error }) => error !== undefined) ? 2 : 0;
}
