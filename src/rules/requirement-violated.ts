import { neededBy, type ReadyMinimum } from '../control-plane/requirements.ts';
import type { World } from '../control-plane/world.ts';
import { groupBy, memo, unique } from '../model/collections.ts';
import type { Node } from '../model/node.ts';
import { type Pod, staysOnNode, type Workload } from '../model/pod.ts';
import type { ScenarioKind } from '../model/requirement.ts';
import { rollingStrategy } from '../scenario/rollout/rollout.ts';
import { readyPodsOf } from '../verify/bounds/ready-pods.ts';
import type { Effort } from '../verify/explore.ts';
import { isOutranked, MinReadyProver, priorityOf, readyIn } from '../verify/min-ready.ts';
import { drainScenario, lossScenario, rolloutScenario, type SingleScenario } from '../verify/single-scenario.ts';
import { type Missed, missedAtRest, missedIn } from './shared/breaches.ts';
import type { Rule, Violation } from './shared/rule.ts';
import { zonesOf } from './shared/scenarios.ts';

/** Told of each scenario in which a minimum is neither proved nor seen to be missed. */
type OnDoubt = (minimum: ReadyMinimum, scenario: string, reason?: string) => void;

/** Once so many scenarios of one kind are undecided, searching the rest would only take time. */
const MOST_SEARCHES = 3;

/** Judges minimums on the world as it stands, and shares the scenarios among them. */
export class RequirementJudge {
  readonly #world: World;
  readonly #prover: MinReadyProver;
  readonly #onDoubt: OnDoubt;
  readonly #scenarios = new Map<string, SingleScenario>();
  readonly #preempting = new Map<ScenarioKind, SingleScenario[]>();

  constructor(world: World, effort: Effort, onDoubt: OnDoubt, prover = new MinReadyProver(world, effort)) {
    [this.#world, this.#onDoubt, this.#prover] = [world, onDoubt, prover];
  }

  /** The worst way in which each kind of scenario misses the minimum. `only` takes the place of them all. */
  misses(minimum: ReadyMinimum, only?: SingleScenario): Missed[] {
    const who = `Requirement ${minimum.name}`;
    const found =
      readyIn(minimum) < neededBy(minimum)
        ? [missedAtRest(minimum, who)]
        : (only ? [only.kind] : minimum.through).flatMap((kind) => this.#miss(minimum, kind, only) ?? []);
    return found.map((each) => ({ ...each, breach: { requirement: minimum.name, ...each.breach } }));
  }

  #miss(minimum: ReadyMinimum, kind: ScenarioKind, only?: SingleScenario): Missed | undefined {
    if (neededBy(minimum) === 0) return undefined;
    const ready = readyPodsOf(minimum.members);
    const nodes = new Set(only?.nodes);
    const all = only
      ? new Map([[only, ready.filter(({ node }) => nodes.has(node!))]])
      : this.#all(minimum, kind, ready);
    const worstFirst = [...all]
      .map(([scenario, pods]) => ({ scenario, pods, taken: scenario.mostTaken(minimum.members, pods) }))
      .sort((a, b) => b.taken - a.taken || (a.scenario.nodes[0]?.index ?? 0) - (b.scenario.nodes[0]?.index ?? 0));
    const open: string[] = [];
    for (const { scenario, pods } of worstFirst) {
      const judged = this.#prover.judge(minimum, scenario, pods);
      if (typeof judged !== 'string') return missedIn(minimum, `Requirement ${minimum.name}`, scenario, judged);
      if (judged === 'undecided') open.push(scenario.label);
      if (open.length === MOST_SEARCHES) break;
    }
    if (open[0]) this.#onDoubt(minimum, open[0]);
    return undefined;
  }

  /** The scenarios of one kind that can take a pod of the members, each with those of `ready` that are on its nodes. */
  #all(minimum: ReadyMinimum, kind: ScenarioKind, ready: readonly Pod[]): Map<SingleScenario, Pod[]> {
    if (kind === 'Rollout') return new Map(this.#rollouts(minimum).map((each) => [each, []]));
    if (!this.#applies(minimum, kind)) return new Map();
    const all = groupBy(ready, ({ node }) => this.#at(kind, node!));
    for (const each of isOutranked(this.#world, minimum) ? this.#preemptingIn(kind) : []) memo(all, each, () => []);
    all.delete(undefined);
    return all as Map<SingleScenario, Pod[]>;
  }

  /** `simulate --upgrade` judges an upgrade. */
  #applies(minimum: ReadyMinimum, kind: ScenarioKind): boolean {
    const { hooks, cluster } = this.#world;
    if (kind === 'Upgrade' || (kind === 'Drain' && hooks.neverDrains)) return false;
    if (kind !== 'ZoneLoss' || this.#world.derived(zonesOf).length > 0) return true;
    if (minimum.isExplicit && cluster.nodes.every(({ zone }) => zone === undefined))
      this.#onDoubt(minimum, 'lose a zone', 'No node has a zone label.');
    return minimum.isExplicit === true;
  }

  #rollouts(minimum: ReadyMinimum): SingleScenario[] {
    const isUnread = ({ spec, controller }: Workload): boolean => !spec && !controller.bare && !controller.isStatic;
    if (minimum.members.some(isUnread)) this.#onDoubt(minimum, 'rollout', 'Only the pods are in the input.');
    return minimum.members
      .filter(rollingStrategy)
      .map((each) => memo(this.#scenarios, `Rollout ${each.id}`, () => rolloutScenario(this.#world, each)));
  }

  #at(kind: ScenarioKind, node: Node): SingleScenario | undefined {
    const world = this.#world;
    const { zone } = node;
    if (kind !== 'ZoneLoss')
      return memo(this.#scenarios, `${kind} ${node.name}`, () =>
        kind === 'Drain' ? drainScenario(world, node) : lossScenario(world, [node], {}),
      );
    const inZone = (): Node[] => world.cluster.nodes.filter((each) => each.zone === zone);
    return zone === undefined
      ? undefined
      : memo(this.#scenarios, `${kind} ${zone}`, () => lossScenario(world, inZone(), { zone }));
  }

  #preemptingIn(kind: ScenarioKind): SingleScenario[] {
    const { cluster } = this.#world;
    const outranks = ({ template: { workload } }: Pod): boolean =>
      !staysOnNode(workload) && priorityOf(this.#world, workload) > cluster.templates.lowestPriority;
    const mayPreempt = (node: Node): boolean =>
      cluster.isUp(node) && (cluster.pending.size > 0 || node.pods.some(outranks));
    return memo(this.#preempting, kind, () =>
      unique(cluster.nodes.filter(mayPreempt).flatMap((node) => this.#at(kind, node) ?? [])).filter(
        ({ survey }) => survey().preemptors.length > 0,
      ),
    );
  }
}

/** A violation for each of the members that is asked about. */
export function aboutMembers(missed: readonly Missed[], members: readonly Workload[]): Violation[] {
  return missed.flatMap((each) => members.map((about) => ({ ...each, about })));
}

export const requirementViolated: Rule = {
  name: 'requirement-violated',
  severity: 'error',
  summary: 'A Requirement does not hold, or selects nothing',
  needs: 'pods',
  *check({ world, workloads, scenarios, effort }) {
    if (world.requirements.all.size === 0) return;
    const judge = new RequirementJudge(world, effort, (...doubt) => scenarios.leaveRequirementUndecided(...doubt));
    const asked = new Set(workloads);
    for (const minimum of unique(workloads.flatMap((each) => world.requirements.of(each))))
      yield* aboutMembers(
        judge.misses(minimum),
        minimum.members.filter((each) => asked.has(each)),
      );
  },
};
