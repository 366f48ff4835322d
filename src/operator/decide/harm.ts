// Simulates a change before it is written, to find the running workloads that it would leave without nodes.
import { Checker } from '../../check/checker.ts';
import { whyUnschedulable } from '../../control-plane/unschedulable-reason.ts';
import type { World } from '../../control-plane/world.ts';
import { refKey } from '../../model/document.ts';
import type { Document, ObjectRef } from '../../model/document.ts';
import { activePods } from '../../model/pod.ts';
import type { Workload } from '../../model/pod.ts';
import { seeded } from '../../model/random.ts';
import { count } from '../../model/words.ts';
import { prepare } from '../../prepare/prepare.ts';
import { usesDefaultScheduler } from '../../rules/shared/advice.ts';
import { wouldNotReturn } from '../../rules/would-not-return.ts';
import { convergence } from '../../scenario/converge.ts';
import { play } from '../../scenario/run.ts';

/** A way in which a change hurts a running workload. */
export interface Harm {
  object: ObjectRef;
  how: 'stopped' | 'refused' | 'stalled' | 'displaced' | 'stranded';
  message: string;
}

function placed(workload: Workload): number {
  return activePods(workload).filter(({ node }) => node).length;
}

/** Only pods that had a node count as lost. Extra replicas that stay Pending do not. */
function loss(world: World, workload: Workload, before: number): Omit<Harm, 'object'> | undefined {
  const rejected = world.controllers.rejected.get(workload);
  if (rejected) return { how: 'refused', message: `would have its pods refused: ${rejected}` };
  const isDaemonSet = workload.controller.perNode;
  const now = placed(workload);
  if (now === 0 && (isDaemonSet || workload.replicas === 0)) {
    return { how: 'stopped', message: 'would be left with no pod, as no node can take one' };
  }
  const waiting = activePods(workload).find(({ node }) => !node);
  const lost = Math.min(before, isDaemonSet ? before : workload.replicas) - now;
  if (!waiting || lost <= 0) return undefined;
  return { how: 'displaced', message: `would lose ${count(lost, 'pod')}: ${whyUnschedulable(world, waiting).reason}` };
}

/** Simulates the changes that the documents carry, starting from the cluster as it is now. */
function harmIn(documents: readonly Document[]): Harm[] {
  // The Placements' effects are in the documents already, except for those being held back.
  const objects = documents.filter(({ object }) => object.kind !== 'Placement');
  const prepared = prepare({ documents: objects, gaps: [], notices: [] });
  const { world } = prepared;
  const running = new Map(
    world.cluster.workloads
      .map((workload) => [workload, placed(workload)] as const)
      .filter(([workload, pods]) => pods > 0 && usesDefaultScheduler(workload)),
  );
  if (running.size === 0) return [];
  const outcome = play(world, convergence(world), { random: seeded(0) });
  const harms: Harm[] = [];
  const add = (object: ObjectRef, { how, message }: Omit<Harm, 'object'>): void => {
    harms.push({ object, how, message: `${refKey(object)} ${message}` });
  };
  for (const problem of outcome.problems) {
    if (problem.kind !== 'stalled' || !problem.waiting || !running.has(problem.workload)) continue;
    add(problem.workload.ref, { how: 'stalled', message: `could not roll out: it ${problem.reason}` });
  }
  for (const [workload, before] of running) {
    const found = loss(world, workload, before);
    if (found) add(workload.ref, found);
  }
  for (const { about, message } of new Checker(prepared, {}).apply([wouldNotReturn], outcome).values()) {
    add(about.ref, { how: 'stranded', message: `would have nowhere to go: ${message.replace(/^It/, 'it')}` });
  }
  return harms;
}

/** The harm found in `after` but not in `before`. Most changes are harmless, and then one simulation is enough. */
export function newHarm(before: readonly Document[], after: readonly Document[], mayStop: boolean): Harm[] {
  const harms = harmIn(after).filter(({ how }) => !mayStop || how !== 'stopped');
  if (harms.length === 0) return [];
  const keyOf = ({ object, how }: Harm): string => `${how} ${refKey(object)}`;
  const known = new Set(harmIn(before).map(keyOf));
  return harms.filter((harm) => !known.has(keyOf(harm)));
}
