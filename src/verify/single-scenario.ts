// The scenarios that a Requirement names, one at a time: the loss of a node or zone, a drain, or a rollout.
import type { World } from '../control-plane/world.ts';
import { once } from '../model/collections.ts';
import { refKey } from '../model/document.ts';
import type { Node } from '../model/node.ts';
import type { Pod, Workload } from '../model/pod.ts';
import type { ScenarioKind } from '../model/requirement.ts';
import { Drain } from '../scenario/drain.ts';
import { Loss, type LossOptions } from '../scenario/loss.ts';
import { mayFailJob } from '../scenario/lost-pods.ts';
import { placeablePending } from '../scenario/pending.ts';
import type { Phase } from '../scenario/phase.ts';
import { Rollout } from '../scenario/rollout/rollout.ts';
import { isHard } from '../scheduler/spread-domains.ts';
import { mostEvicted, mostRolledAtOnce } from './bounds/ready-pods.ts';
import { rolloutMayPreempt, surelyRollsOut } from './bounds/rollout.ts';
import { Bounds } from './bounds/scheduling.ts';

/** What the bounds leave in doubt about a scenario. */
export interface Survey {
  /** The pods that may preempt. */
  preemptors: Pod[];
  /** Whether every pod that the workload loses is sure to be made again and to get a node. */
  recovers: (workload: Workload) => boolean;
}

export interface SingleScenario {
  kind: ScenarioKind;
  /** Such as `lose zone a`, `drain worker-1` or `rollout of Deployment shop/web`. */
  label: string;
  nodes: readonly Node[];
  rolls?: Workload;
  phase: (only?: ReadonlySet<Pod>) => Phase;
  /** The most Ready pods that it takes from the members at once, preemption apart. `pods` are theirs on its nodes. */
  mostTaken: (members: readonly Workload[], pods: readonly Pod[]) => number;
  survey: () => Survey;
}

const newLowest = (): Map<unknown, number> => new Map();

/** Whether a pod of a lower priority can be in its way other than by using up capacity. */
function isObstructed(world: World, { template }: Pod): boolean {
  const { conflicts } = world.scheduler;
  const { all } = world.cluster.templates;
  const known = world.derived(newLowest);
  if (known.get(all) !== all.length) {
    for (const each of all)
      for (const key of conflicts.held(each)) known.set(key, Math.min(each.priority, known.get(key) ?? Infinity));
    known.set(all, all.length);
  }
  return conflicts.watched(template).some((key) => (known.get(key) ?? Infinity) < template.priority);
}

function surveyOf(world: World, phase: Drain | Loss): Survey {
  return world.trial(() => {
    phase.begin();
    const { arrivals, leaving, doubtful } = phase.movement();
    const pods = arrivals.map(({ pod }) => pod);
    const bounds = new Bounds(world, pods, leaving);
    const addsNodes = phase instanceof Loss && phase.deletesNodes;
    const open = pods.filter((pod) => !bounds.alwaysPlaced(pod) || (addsNodes && pod.template.spread.some(isHard)));
    const replaced = new Set(arrivals.map(({ of }) => of));
    const gone = (phase instanceof Loss ? phase.named.flatMap((node) => node.pods) : leaving).filter(
      (pod) => !replaced.has(pod) || (phase instanceof Loss && pod.template.claims.length > 0),
    );
    const unsure = new Set([...open, ...doubtful, ...gone].map(({ template }) => template.workload));
    const outranks = ({ template: { priority, spec } }: Pod): boolean =>
      priority > world.cluster.templates.lowestPriority && spec.preemptionPolicy !== 'Never';
    return {
      preemptors: open.filter((pod) => outranks(pod) && (!bounds.neverLacksCapacity(pod) || isObstructed(world, pod))),
      recovers: (workload) => !unsure.has(workload),
    };
  });
}

/** `zone` is set where the nodes are a whole zone. */
export function lossScenario(world: World, nodes: readonly Node[], how: Omit<LossOptions, 'only'>): SingleScenario {
  const phase = (only?: ReadonlySet<Pod>): Loss => new Loss(world, nodes, { lostNodes: 'platform', ...how, only });
  return {
    kind: how.zone === undefined ? 'NodeLoss' : 'ZoneLoss',
    label: how.zone === undefined ? `lose ${nodes[0]!.name}` : `lose zone ${how.zone}`,
    nodes,
    phase,
    // A Job that fails takes its other pods with it.
    mostTaken: (_, pods) => (pods.some((pod) => mayFailJob(world, pod)) ? Infinity : pods.length),
    survey: once(() => surveyOf(world, phase())),
  };
}

export function drainScenario(world: World, node: Node): SingleScenario {
  const phase = (only?: ReadonlySet<Pod>): Drain => new Drain(world, node, only);
  return {
    kind: 'Drain',
    label: `drain ${node.name}`,
    nodes: [node],
    phase,
    mostTaken: (members, pods) => mostEvicted(world, members, pods),
    survey: once(() => surveyOf(world, phase())),
  };
}

export function rolloutScenario(world: World, workload: Workload, restart = true): SingleScenario {
  const survey = (): Survey => {
    const own = !restart || rolloutMayPreempt(world, workload) ? [world.controllers.specimen(workload)] : [];
    return {
      preemptors: [...own.flatMap((pod) => ('rejected' in pod ? [] : pod)), ...placeablePending(world)],
      recovers: once(() => restart && surelyRollsOut(world, workload)),
    };
  };
  return {
    kind: 'Rollout',
    label: `rollout of ${refKey(workload.ref)}`,
    nodes: [],
    rolls: workload,
    phase: () => new Rollout(world, workload, restart),
    mostTaken: () => mostRolledAtOnce(world, workload),
    survey: once(survey),
  };
}
