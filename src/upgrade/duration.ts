// How long an upgrade takes, as a range: its rounds of nodes, what each drain waits for, and the platform's own part.
import { evictionRefusal } from '../control-plane/apiserver/eviction.ts';
import type { World } from '../control-plane/world.ts';
import { groupBy, sum } from '../model/collections.ts';
import { refKey } from '../model/document.ts';
import type { Node } from '../model/node.ts';
import type { Pod } from '../model/pod.ts';
import { count } from '../model/words.ts';
import { atOnce, type Procedure, type UpgradePlan, type UpgradePool } from '../platforms/upgrade-plan.ts';
import { drainable } from '../scenario/drain.ts';
import { graceOf, probeDelayOf, USUAL_PACE } from '../scenario/timeline.ts';

export interface Range {
  minSeconds: number;
  maxSeconds: number;
}

export interface UpgradeDuration extends Range {
  /** What it is made of, longest first. */
  parts: (Range & { what: string })[];
}

export interface Clock {
  /** To update or replace a drained node, where the user has said. */
  nodeSeconds?: number;
  /** OpenShift's update of its own operators. Past updates took `history`, the control plane's nodes included. */
  payload?: { history: readonly number[]; hops: number; onMetal: boolean };
}

type Part = UpgradeDuration['parts'][number];

const REBOOT = { cloud: [180, 480], metal: [300, 1200] } as const;
const NEW_NODE = [120, 360] as const;
const PAYLOAD = [3600, 7200] as const;
/** A pod that handles SIGTERM stops within this time. */
const QUICK_STOP = 5;

function rangeOf([minSeconds, maxSeconds]: readonly number[], times = 1): Range {
  return { minSeconds: minSeconds! * times, maxSeconds: maxSeconds! * times };
}

function total(ranges: readonly Range[]): Range {
  return rangeOf([sum(ranges, ({ minSeconds }) => minSeconds), sum(ranges, ({ maxSeconds }) => maxSeconds)]);
}

/** The pods of one PodDisruptionBudget leave in waves, each of which waits for the replacements of the last. */
function leavingTime(pods: readonly Pod[], { drainSeconds = Infinity, forces }: Procedure): Range & { pod: Pod } {
  const pod = pods.reduce((slowest, each) => (graceOf(each) > graceOf(slowest) ? each : slowest));
  if (forces && drainSeconds < Infinity && evictionRefusal(pod))
    return { ...rangeOf([drainSeconds, drainSeconds]), pod };
  const waves = Math.ceil(pods.length / Math.max(1, pod.template.pdbs[0]?.status().allowed ?? Infinity)) || 1;
  const start = USUAL_PACE.start + probeDelayOf(pod);
  const isSerial = pod.template.workload.controller.replacement === 'once-gone';
  const time = (stop: number): number => Math.min(drainSeconds, stop + (waves - 1) * (start + (isSerial ? stop : 0)));
  return { ...rangeOf([time(Math.min(QUICK_STOP, graceOf(pod))), time(graceOf(pod))]), pod };
}

function slowest<T extends Range>(ranges: readonly T[]): T | undefined {
  return ranges.toSorted((a, b) => b.maxSeconds - a.maxSeconds || b.minSeconds - a.minSeconds)[0];
}

function drainPart({ hooks }: World, { name, procedure }: UpgradePool, rounds: readonly Node[][]): Part[] {
  const each = (hooks.neverDrains ? [] : rounds).flatMap((nodes) => {
    const times = nodes.flatMap((node) =>
      [...groupBy(drainable(node), ({ template }) => template.pdbs[0]).values()].map((pods) =>
        leavingTime(pods, procedure),
      ),
    );
    const longest = slowest(times);
    return longest
      ? { ...longest, minSeconds: times.reduce((most, { minSeconds }) => Math.max(most, minSeconds), 0) }
      : [];
  });
  const worst = slowest(each);
  return worst
    ? [
        {
          what: `the drains of ${name}, which wait longest for ${refKey(worst.pod.template.workload.ref)}`,
          ...total(each),
        },
      ]
    : [];
}

function partsOf(world: World, pool: UpgradePool, { nodeSeconds, payload }: Clock): Part[] {
  const { name, nodes, procedure } = pool;
  const { oldNodes, maxSurge, soakSeconds } = procedure;
  const width = atOnce(pool);
  const rounds = Array.from({ length: Math.ceil(nodes.length / width) }, (_, at) =>
    nodes.slice(at * width, (at + 1) * width),
  );
  const usual = oldNodes === 'reboot' ? REBOOT[payload?.onMetal ? 'metal' : 'cloud'] : NEW_NODE;
  // Surge nodes that stay are the first round's replacements, and blue-green starts all at once.
  const waits =
    oldNodes === 'deleted-last' ? 1 : rounds.length + Number(maxSurge > 0 && procedure.surgeNodes === 'removed');
  const soak = soakSeconds ? soakSeconds.batch * rounds.length + soakSeconds.pool : 0;
  const what = `${count(waits, 'round')} of ${oldNodes === 'reboot' ? 'updating' : 'starting'} the nodes of ${name}`;
  return [
    { what, ...rangeOf(nodeSeconds === undefined ? usual : [nodeSeconds, nodeSeconds], waits) },
    ...drainPart(world, pool, rounds),
    ...(soak > 0 ? [{ what: `the soak time of ${name}`, ...rangeOf([soak, soak]) }] : []),
  ];
}

function payloadPart({ history, hops }: NonNullable<Clock['payload']>, controlPlane: Range): Part {
  if (history.length === 0) return { what: "the update of OpenShift's operators", ...rangeOf(PAYLOAD, hops) };
  const [least, most] = [
    Math.min(...history) - controlPlane.minSeconds,
    Math.max(...history) - controlPlane.minSeconds,
  ];
  const what = `the update of OpenShift's operators, going by ${count(history.length, 'earlier update')}`;
  return { what, ...rangeOf([Math.max(0, least), Math.max(0, most)], hops) };
}

/** Call it with the world at rest. Each drain is timed by the pods that its node has now. */
export function durationOf(world: World, { lanes, byOperator }: UpgradePlan, clock: Clock): UpgradeDuration {
  const timed = lanes.map((lane) =>
    lane.filter(({ paused }) => !paused).map((pool) => ({ pool, parts: partsOf(world, pool, clock) })),
  );
  const controlPlane = timed
    .flat()
    .filter(({ pool }) => pool.controlPlane)
    .flatMap(({ parts }) => parts);
  const paths = timed.map((lane) => [
    ...(byOperator ? [] : controlPlane),
    ...lane.filter(({ pool }) => byOperator || !pool.controlPlane).flatMap(({ parts }) => parts),
  ]);
  const longest = slowest(paths.map((parts) => ({ ...total(parts), parts })))?.parts ?? [];
  const own = clock.payload && controlPlane.length > 0 ? [payloadPart(clock.payload, total(controlPlane))] : [];
  const parts = [...own, ...longest].sort((a, b) => b.minSeconds + b.maxSeconds - a.minSeconds - a.maxSeconds);
  const least = Math.max(0, ...paths.map((each) => total(each).minSeconds)) + total(own).minSeconds;
  return { minSeconds: least, maxSeconds: total(parts).maxSeconds, parts };
}
