// What a scenario does to each workload, and for how long.
import { quorumOf } from '../control-plane/quorum.ts';
import type { World } from '../control-plane/world.ts';
import { compareText, sum } from '../model/collections.ts';
import { type ObjectRef, refKey } from '../model/document.ts';
import { podLabelsOf, type Workload } from '../model/pod.ts';
import { seeded } from '../model/random.ts';
import type { ScenarioKind } from '../model/requirement.ts';
import { CONTROL_PLANE_LABEL } from '../placement/hosted-profile.ts';
import type { Prepared } from '../prepare/prepare.ts';
import { isUnowned } from '../scenario/lost-pods.ts';
import type { WorkloadOutcome } from '../scenario/outcome.ts';
import type { Phase } from '../scenario/phase.ts';
import { type Run, tryRun } from '../scenario/run.ts';
import { Timeline, type TimelineOptions } from '../scenario/timeline.ts';
import type { Effort } from '../verify/explore.ts';

export interface Impact {
  object: ObjectRef;
  /** Its Ready pods before, the fewest at any moment, and those at the end. */
  replicas: number;
  lowest: number;
  after: number;
  /** An estimate of the time with no Ready pod, or without its quorum. Null if it does not recover. */
  downSeconds: number | null;
  /** The same for the time with fewer Ready pods than before. */
  degradedSeconds: number | null;
  /** For a quorum: how many Ready pods it needs. */
  quorum?: number;
  /** Set where it is no workload of the user's own: the platform's, or part of a hosted control plane. */
  partOf?: 'platform' | 'hosted control plane';
  /** Set where nothing is lost while it has no Ready pod: it is a Job, others serve in its place, or a Requirement allows it. */
  mayGoDown?: true;
  /** Set for a pod that no controller replaces, but whose owner is taken to. The run does not show that. */
  replacedByOwner?: true;
}

/** Runs in which no replacement is Ready before it must be show the lowest counts. They may take so many steps. */
const EAGER_RUNS = { most: 8, steps: 4000 };

function eagerRuns(world: World, phases: readonly Phase[], shown: Run, { seed, strict }: Effort): Run[] {
  const cost = shown.events.length * (1 + world.cluster.nodes.length / 100);
  // Left to itself, only a rollout takes pods away later than it may.
  const least = Number(shown.events.some(({ action }) => action === 'rollout'));
  const length = Math.max(least, Math.min(EAGER_RUNS.most, Math.floor(EAGER_RUNS.steps / cost)));
  const random = seeded(seed);
  const breadth = strict ? 'feasible' : 'possible';
  return Array.from({ length }, (_, at) => tryRun(world, phases, { random, breadth, eager: true, shuffle: at > 0 }));
}

function secondsOrNever(seconds: number | null): number {
  return seconds ?? Number.MAX_SAFE_INTEGER;
}

function worstFirst(a: Impact, b: Impact): number {
  const downFor = ({ downSeconds, replacedByOwner }: Impact): number =>
    replacedByOwner && downSeconds === null ? 1 : secondsOrNever(downSeconds);
  const share = (ready: number, { replicas }: Impact): number => ready / Math.max(1, replicas);
  return (
    downFor(b) - downFor(a) ||
    share(a.after, a) - share(b.after, b) ||
    share(a.lowest, a) - share(b.lowest, b) ||
    compareText(refKey(a.object), refKey(b.object))
  );
}

function total(stretches: readonly number[] | null): number | null {
  return stretches && sum(stretches, (seconds) => seconds);
}

function rowOf({ world, platform }: Prepared, workload: Workload, own: WorkloadOutcome, timeline: Timeline): Impact {
  const quorum = quorumOf(world, workload);
  const members = quorum?.members ?? [workload];
  const ready = sum(members, (each) => each.ready);
  const isHosted = podLabelsOf(workload)[CONTROL_PLANE_LABEL] !== undefined;
  const partOf = isHosted ? 'hosted control plane' : platform.owns(workload) && 'platform';
  return {
    object: workload.ref,
    replicas: own.before,
    lowest: own.lowest,
    after: own.after,
    downSeconds: total(timeline.secondsBelow(members, ready, quorum?.needed ?? 1)),
    degradedSeconds: total(timeline.secondsBelow([workload], own.before, own.before)),
    ...(quorum && { quorum: quorum.needed }),
    ...(partOf && { partOf }),
    ...(workload.controller.bare && !isUnowned(workload) && { replacedByOwner: true }),
  };
}

function worseOf(a: Impact, b: Impact): Impact {
  const longer = (key: 'downSeconds' | 'degradedSeconds'): number | null =>
    (secondsOrNever(b[key]) > secondsOrNever(a[key]) ? b : a)[key];
  return {
    ...a,
    lowest: Math.min(a.lowest, b.lowest),
    after: Math.min(a.after, b.after),
    downSeconds: longer('downSeconds'),
    degradedSeconds: longer('degradedSeconds'),
  };
}

export interface ImpactQuestion {
  phases: readonly Phase[];
  kind?: ScenarioKind;
  timing?: TimelineOptions;
}

/** The worst that the run shown, and others like it, do to each workload. Call it with the world as they found it. */
export function impactOf(
  prepared: Prepared,
  { phases, kind, timing }: ImpactQuestion,
  shown: Run,
  effort: Effort,
): Impact[] {
  const { world } = prepared;
  const rows = new Map<Workload, Impact>();
  for (const run of [shown, ...eagerRuns(world, phases, shown, effort)]) {
    const timeline = new Timeline(world, run, timing);
    for (const [workload, own] of run.outcome.workloads()) {
      // A static pod is one of a set that only its nodes tell of.
      if (workload.controller.isStatic || workload.nodeBound) continue;
      const row = rowOf(prepared, workload, own, timeline);
      rows.set(workload, worseOf(rows.get(workload) ?? row, row));
    }
  }
  const isSpared = ({ controller, spec, mayGoDownIn }: Workload): boolean =>
    controller.runsToCompletion || spec?.operated?.redundant === true || mayGoDownIn?.includes(kind!) === true;
  return [...rows]
    .map(([workload, row]): Impact => (isSpared(workload) ? { ...row, mayGoDown: true } : row))
    .sort(worstFirst);
}
