// Judges one cluster of a fleet, in a worker thread.
import { check, type Report } from '../check/check.ts';
import { countBySeverity } from '../check/findings.ts';
import { type ClusterResult, type FleetReport, splitFleet } from '../check/fleet.ts';
import { savedResult } from '../input/files/fleet.ts';
import { load } from '../input/load.ts';
import type { ReadOptions } from '../input/live/read.ts';
import type { Input } from '../model/document.ts';
import { InputError } from '../model/errors.ts';
import { overlay } from '../model/overlay.ts';
import { simulateUpgrade, type UpgradeOptions, type UpgradeSimulation } from '../upgrade/simulate-upgrade.ts';

export interface FleetTask {
  name: string;
  /** Absent for a context of the kubeconfig, which is then `name`. */
  path?: string;
  reading: ReadOptions & { skipInvalid?: boolean };
  /** What is applied over the cluster. */
  change: Input;
  options: UpgradeOptions;
  upgrade: boolean;
}

function resultOf(name: string, result: Report | UpgradeSimulation): ClusterResult {
  const findings = result.findings.map(({ steps: _steps, ...finding }) => finding);
  const { coverage } = result;
  if (result.kind === 'Report') {
    const undecided =
      result.undecided.length + (result.requirements ?? []).filter(({ verdict }) => verdict === 'undecided').length;
    return { name, summary: result.summary, coverage, ...(undecided > 0 && { undecided }), findings };
  }
  const { verdict, duration, pools } = result.upgrade;
  const nodes = pools.flatMap((pool) => pool.nodes).length;
  const summary = {
    nodes,
    pods: result.impact.reduce((all, { replicas }) => all + replicas, 0),
    workloads: result.impact.length,
    ...countBySeverity(findings),
  };
  return {
    name,
    summary,
    coverage,
    upgrade: { verdict, duration: { minSeconds: duration.minSeconds, maxSeconds: duration.maxSeconds } },
    findings,
  };
}

function fromSaved(
  { name, upgrade, change }: FleetTask,
  saved: Report | FleetReport | UpgradeSimulation,
): ClusterResult[] {
  if (change.documents.length > 0) throw new InputError('it is a saved report, and no change can be applied over that');
  const results = saved.kind === 'FleetReport' ? splitFleet(saved) : [resultOf(name, saved)];
  if (results.some((each) => each.summary && Boolean(each.upgrade) !== upgrade))
    throw new InputError(`it is a saved report, but not of ${upgrade ? 'simulate --upgrade' : 'check'}`);
  return results;
}

async function judged(task: FleetTask): Promise<ClusterResult[]> {
  const { name, path, reading, change, options, upgrade } = task;
  const saved = path && (await savedResult(path));
  if (saved) return fromSaved(task, saved as Report);
  const own = path
    ? await load([path], { ...reading, refuseEmpty: true })
    : await (await import('../input/live/read.ts')).readCluster({ ...reading, context: name });
  const input = {
    documents: overlay([own.documents, change.documents]),
    gaps: [...own.gaps, ...change.gaps],
    notices: [],
  };
  return [resultOf(name, upgrade ? simulateUpgrade(input, options) : check(input, options))];
}

export default judged;
