// Verifies a change before it is written, to find the running workloads that it would leave without nodes.
import { Checker } from '../../check/checker.ts';
import type { Found } from '../../check/checker.ts';
import { findingKey } from '../../check/findings.ts';
import { whyUnschedulable } from '../../control-plane/unschedulable-reason.ts';
import type { World } from '../../control-plane/world.ts';
import { refKey } from '../../model/document.ts';
import type { Document, ObjectRef } from '../../model/document.ts';
import { activePods } from '../../model/pod.ts';
import type { Workload } from '../../model/pod.ts';
import { seeded } from '../../model/random.ts';
import { count, listOf } from '../../model/words.ts';
import { prepare } from '../../prepare/prepare.ts';
import { usesDefaultScheduler } from '../../rules/shared/advice.ts';
import type { Rule, RuleContext } from '../../rules/shared/rule.ts';
import { wouldNotReturn } from '../../rules/would-not-return.ts';
import { convergence, rollsOut } from '../../scenario/converge.ts';
import { play } from '../../scenario/run.ts';
import { unplacedPods } from '../../verify/bounds/exposure.ts';
import { Bounds } from '../../verify/bounds/scheduling.ts';

/** A way in which a change hurts a running workload. */
export interface Harm {
  object: ObjectRef;
  how: 'stopped' | 'refused' | 'stalled' | 'displaced' | 'stranded';
  message: string;
  /** Set when some runs end without it. */
  sometimes?: boolean;
}

/** How the warning about a change that was neither proved harmless nor seen to do harm begins. */
export const UNPROVED = 'the change was not proved harmless';

const HOWS: readonly Harm['how'][] = ['stalled', 'refused', 'stopped', 'displaced', 'stranded'];

/** How many pods each running workload has on a node before the change. */
type Running = ReadonlyMap<Workload, number>;
type Injury = Pick<Harm, 'how' | 'message'>;

function placed(workload: Workload): number {
  return activePods(workload).filter(({ node }) => node).length;
}

/** Only pods that had a node count as lost. Extra replicas that stay Pending do not. */
function loss(world: World, workload: Workload, before: number): Injury | undefined {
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

/** The harm of one kind that one run ended with. */
function* injuries(how: Harm['how'], context: RuleContext, running: Running): Generator<[ObjectRef, string]> {
  const { world, workloads, settled } = context;
  if (how === 'stranded') {
    for (const { about, message } of wouldNotReturn.check(context))
      yield [about.ref, `would have nowhere to go: ${message.replace(/^It/, 'it')}`];
    return;
  }
  const asked = new Set(workloads.filter((workload) => running.has(workload)));
  for (const problem of how === 'stalled' ? settled.problems : []) {
    if (problem.kind === 'stalled' && problem.waiting && asked.has(problem.workload))
      yield [problem.workload.ref, `could not roll out: it ${problem.reason}`];
  }
  for (const workload of how === 'stalled' ? [] : asked) {
    const found = loss(world, workload, running.get(workload)!);
    if (found?.how === how) yield [workload.ref, found.message];
  }
}

/** Each kind of harm as a rule. `seen` keeps what any run shows, even one that `check` would think too rare to report. */
function harmRules(running: Running, seen: Map<string, Harm>): Rule[] {
  return HOWS.map((how) => ({
    name: how,
    severity: 'error',
    summary: 'A change harms a running workload',
    needs: 'pods',
    *check(context) {
      for (const [object, message] of injuries(how, context, running)) {
        const key = findingKey({ rule: how, object });
        // A strict run only serves a proof, and makes choices that the scheduler would not.
        if (!context.effort.strict && !seen.has(key)) seen.set(key, { object, how, message });
        yield { about: { ref: object, source: { file: '', line: 0 } }, certainty: 'always', message, remedy: '' };
      }
    },
  }));
}

/** The workloads with a new pod that counting alone does not assure of a node. */
function unassured(world: World): Workload[] {
  const workloads = world.cluster.workloads.filter(({ controller }) => !controller.perNode);
  const pods = workloads.flatMap((workload) => unplacedPods(world, workload));
  const bounds = new Bounds(world, pods, workloads.filter((each) => rollsOut(world, each)).flatMap(activePods));
  return [...new Set(pods.filter((pod) => !bounds.alwaysPlaced(pod)).map(({ template }) => template.workload))];
}

/** Verifies the changes that the documents carry, starting from the cluster as it is now. */
function harmIn(documents: readonly Document[]): { harms: Map<string, Harm>; undecided: string[] } {
  // The Placements' effects are in the documents already, except for those being held back.
  const objects = documents.filter(({ object }) => object.kind !== 'Placement');
  const prepared = prepare({ documents: objects, gaps: [], notices: [] });
  const { world } = prepared;
  const { workloads } = world.cluster;
  const running: Running = new Map(
    workloads
      .map((workload) => [workload, placed(workload)] as const)
      .filter(([workload, pods]) => pods > 0 && usesDefaultScheduler(workload)),
  );
  const harms = new Map<string, Harm>();
  if (running.size === 0) return { harms, undecided: [] };
  const checker = new Checker(prepared, {});
  const rules = harmRules(running, harms);
  const atRisk = unassured(world);
  const isSettled = atRisk.length === 0 && !workloads.some((each) => each.controller.perNode && rollsOut(world, each));
  // Where every new pod is sure of a node, one run stands for them all.
  const found: Found = isSettled
    ? checker.apply(rules, play(world, convergence(world), { random: seeded(0) }))
    : checker.overInitialPlacements({ rules });
  for (const [key, harm] of harms) harm.sometimes = (found.get(key)?.certainty ?? 'sometimes') === 'sometimes';
  // The doubts of a check also cover drains and losses, which are not asked about here.
  const doubted = new Set(checker.doubts.list().flatMap((doubt) => doubt.objects));
  const undecided = atRisk.filter((each) => running.has(each) && doubted.has(each.ref)).map(({ ref }) => refKey(ref));
  return { harms, undecided };
}

/**
 * The harm that some run shows in `after`, and that `before` does not show as surely. A change with no such run is let
 * through even if not every run could be tried, as a large, full pool could otherwise never change. `warn` is then told.
 */
export function newHarm(
  before: readonly Document[],
  after: readonly Document[],
  mayStop: boolean,
  warn?: (message: string) => void,
): Harm[] {
  const changed = harmIn(after);
  const suspects = [...changed.harms].filter(([, { how }]) => !mayStop || how !== 'stopped');
  if (suspects.length === 0 && changed.undecided.length === 0) return [];
  const known = harmIn(before);
  const added = suspects.filter(([key, { sometimes }]) => {
    const earlier = known.harms.get(key);
    return !earlier || (earlier.sometimes && !sometimes);
  });
  const undecided = changed.undecided.filter((name) => !known.undecided.includes(name));
  if (added.length === 0 && undecided.length > 0) {
    warn?.(
      `${UNPROVED}: the pods of ${listOf(undecided)} found a node in each run that was tried, ` +
        'but there are too many runs to try them all',
    );
  }
  return added.map(([, harm]) => {
    const when = harm.sometimes ? 'In some orders of scheduling, ' : '';
    return { ...harm, message: `${when}${refKey(harm.object)} ${harm.message}` };
  });
}
