// Finds the largest safe maxUnavailable for an upgrade, which this module calls its width. It takes the largest width
// that is proved safe, and then simulates larger ones.
import { describeRefusal } from '../control-plane/apiserver/eviction.ts';
import type { World } from '../control-plane/world.ts';
import { bisect } from '../model/bisect.ts';
import type { Bracket } from '../model/bisect.ts';
import { refKey } from '../model/document.ts';
import type { Workload } from '../model/pod.ts';
import { seeded } from '../model/random.ts';
import { activePools } from '../platforms/upgrade-plan.ts';
import type { UpgradePlan, UpgradePool } from '../platforms/upgrade-plan.ts';
import type { Outcome } from '../scenario/outcome.ts';
import { tryRun } from '../scenario/run.ts';
import type { AnyLayout } from '../verify/bounds/any-layout.ts';
import { type Effort, stepsOf } from '../verify/explore.ts';
import type { Range } from './duration.ts';
import { proveUpgrade } from './proof.ts';
import type { Proof } from './proof.ts';
import { Upgrade } from './upgrade.ts';

/** How many nodes of each pool outside the control plane can be upgraded at the same time. */
export interface MostAtOnce {
  /** 0 if the upgrade does not complete even a node at a time. */
  nodes: number;
  /** Whether every run is proved safe at that number, rather than every run that was tried. */
  proved: boolean;
  /** The smallest number that was seen to be unsafe, and what goes wrong with it. Null where none was. */
  unsafeAt: number | null;
  limitedBy: string | null;
  /** The setting that gives that number, and how long the upgrade then takes. Absent if there is no safe number. */
  setting?: 'maxSurge' | 'maxUnavailable';
  duration?: Range;
}

/** The work limit counts events, weighted by cluster size, and not time, so the same input gives the same answer. */
const WORK = { all: 500_000, perWidth: 6000 };
const MAX_SHUFFLES = 12;
/** Up to this width every value is tried, since a lucky drain order can let a larger one pass where a smaller fails. */
const STEPWISE = 8;

/** The setting by which the pool takes more nodes at once. */
export function settingOf({ procedure }: UpgradePool): 'maxSurge' | 'maxUnavailable' {
  return procedure.maxSurge > 0 && procedure.surgeWidens ? 'maxSurge' : 'maxUnavailable';
}

function poolWithWidth(pool: UpgradePool, width: number): UpgradePool {
  const { procedure, nodes } = pool;
  if (settingOf(pool) === 'maxSurge')
    return { ...pool, maxUnavailable: 0, procedure: { ...procedure, maxSurge: Math.min(nodes.length, width) } };
  const maxSurge = procedure.maxSurge && Math.max(procedure.maxSurge, Math.min(nodes.length, width));
  return { ...pool, maxUnavailable: width, procedure: { ...procedure, maxSurge } };
}

export function withWidth(plan: UpgradePlan, width: number): UpgradePlan {
  return {
    ...plan,
    lanes: plan.lanes.map((lane) => lane.map((pool) => (pool.controlPlane ? pool : poolWithWidth(pool, width)))),
  };
}

function whyItStops({ completes, problems }: Outcome, forced: ReadonlySet<Workload>): string | undefined {
  for (const problem of problems.filter(({ workload }) => !forced.has(workload))) {
    const name = refKey(problem.workload.ref);
    if (problem.kind === 'blocked')
      return `${name} cannot leave ${problem.node.name}: ${describeRefusal(problem.refusal)}`;
    if (problem.kind === 'returned') return `${name} keeps returning to ${problem.node.name}`;
  }
  return completes ? undefined : 'the upgrade does not complete';
}

/** The largest number up to `most` that passes, given that `least` does. `passes` gives undefined to stop trying. */
function largest(least: number, most: number, passes: (width: number) => boolean | undefined): number {
  const fails = (width: number): boolean | undefined => {
    const passed = passes(width);
    return passed === undefined ? undefined : !passed;
  };
  // The geometric mean gives the closest answer if the work limit ends the search early.
  const probe = ({ low, high }: Bracket): number =>
    high - 1 <= STEPWISE ? low + 1 : Math.ceil(Math.sqrt((low + 1) * (high - 1)));
  return bisect(fails, { low: least, high: most + 1 }, probe).low;
}

/** A width is safe if the upgrade completes, and harms no workload that is unharmed when nodes go one at a time. */
export function mostAtOnce(world: World, plan: UpgradePlan, layout: AnyLayout, effort: Effort): MostAtOnce {
  const pools = activePools(plan).filter(({ controlPlane }) => !controlPlane);
  const most = Math.max(1, ...pools.map(({ nodes }) => nodes.length));
  const proofAt = (width: number): Proof => proveUpgrade(world, withWidth(plan, width), layout);
  const narrowest = proofAt(1);
  const [blocker] = narrowest.blockers;
  if (blocker)
    return {
      nodes: 0,
      proved: true,
      unsafeAt: 1,
      limitedBy: `${refKey(blocker.template.workload.ref)} can never be evicted`,
    };

  const proved = largest(0, most, (width) => {
    const { completes, keepsPlaced, neverWaits } = width === 1 ? narrowest : proofAt(width);
    return completes === true && keepsPlaced && (neverWaits || width === 1);
  });
  const forced = new Set(narrowest.overridden.map(({ template }) => template.workload));
  let unavoidable: ReadonlyMap<Workload, string> = new Map();
  const harms = new Map<number, string | undefined>();
  // Each pod is evicted and scheduled at least once.
  const perRun = 2 * world.cluster.podCount * (1 + world.cluster.nodes.length / 100);
  let left = WORK.all;
  const isSafe = (width: number): boolean | undefined => {
    if (left <= 0 || (proved > 0 && perRun > WORK.all)) return undefined;
    const upgrade = new Upgrade(world, withWidth(plan, width));
    const random = seeded(effort.seed);
    for (let run = 0, spent = 0; run <= MAX_SHUFFLES && spent < WORK.perWidth && !harms.get(width); run++) {
      const breadth = effort.strict ? 'feasible' : 'possible';
      const played = tryRun(world, [upgrade], { random, breadth, shuffle: run > 0 });
      const cost = stepsOf(world, played);
      [spent, left] = [spent + cost, left - cost];
      if (width === 1) unavoidable = upgrade.setbacks;
      const setback = [...upgrade.setbacks].find(([workload]) => !unavoidable.has(workload));
      harms.set(width, whyItStops(played.outcome, forced) ?? (setback && `${refKey(setback[0].ref)} ${setback[1]}`));
    }
    return harms.get(width) === undefined;
  };
  const from = proved === most || proved > 1 || isSafe(1) !== false ? Math.max(1, proved) : 0;
  const nodes = from && largest(from, most, isSafe);
  const [unsafe] = [...harms].filter(([, harm]) => harm).sort(([a], [b]) => a - b);
  return {
    nodes,
    proved: nodes > 0 ? nodes <= proved : narrowest.completes === false,
    unsafeAt: unsafe?.[0] ?? null,
    limitedBy: unsafe?.[1] ?? null,
  };
}
