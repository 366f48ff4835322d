import type { World } from '../control-plane/world.ts';
import { groupBy } from '../model/collections.ts';
import type { Workload } from '../model/pod.ts';
import { explorePartition } from './doubt.ts';
import type { Effort } from './explore.ts';
import { partitionsOf } from './independence.ts';
import { decompose, type Disruption, type Goal, type Part } from './parts.ts';
import { preemptorsOf, showsPreemption, type VerifiedCascade } from './preemptors.ts';
import { problemsOf, type Verified } from './problems.ts';

/** What a scenario does to the workloads. */
export interface Verification {
  verified: Verified[];
  cascades: VerifiedCascade[];
  /** Those that a run which was not tried could leave worse off. */
  inDoubt: Workload[];
}

/** What goes wrong in a drain or loss. It is simulated in full only where the bounds and the parts leave doubt. */
export function verify(world: World, disruption: Disruption, goal: Goal, effort: Effort): Verification {
  const parts = decompose(world, disruption, goal, effort);
  const isSettled = ({ exploration, isScored }: Part): boolean =>
    exploration.exhaustive &&
    (effort.strict || !isScored || problemsOf(exploration).every(({ certainty }) => certainty === 'always'));
  const settled = parts.filter(isSettled);
  const proved = settled.flatMap(({ exploration }) => problemsOf(exploration));
  if (settled.length === parts.length) return { verified: proved, cascades: [], inDoubt: [] };
  const open = parts.filter((part) => !isSettled(part));
  const partitionOf = world.derived(partitionsOf);
  const results = [...groupBy(open, ({ workloads: [first] }) => partitionOf(first!))].map(([partition, own]) => {
    const { exploration, seen, inDoubt } = explorePartition({ world, disruption, goal, effort }, own);
    const upsets = own.some((part) => part.preempts) || showsPreemption(exploration);
    return { partition, seen, cascades: preemptorsOf(exploration), inDoubt, preempts: upsets };
  });
  // Preemption moves pods that no part knew of.
  const upset = new Set(results.filter((result) => result.preempts).map(({ partition }) => partition));
  // A DaemonSet is in no partition, and may lose a pod in any.
  const isUpset = (each: Workload): boolean =>
    each.controller.perNode ? upset.size > 0 : upset.has(partitionOf(each));
  const known = new Set(settled.flatMap(({ workloads }) => [...workloads].filter((each) => !isUpset(each))));
  const isKnown = ({ problems }: Verified): boolean => known.has(problems[0]!.workload);
  return {
    verified: [...proved.filter(isKnown), ...results.flatMap(({ seen }) => seen.filter((each) => !isKnown(each)))],
    cascades: results.flatMap(({ cascades }) => cascades),
    inDoubt: results.flatMap(({ inDoubt }) => inDoubt),
  };
}
