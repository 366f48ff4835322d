import type { ReadyMinimum } from '../../control-plane/requirements.ts';
import type { World } from '../../control-plane/world.ts';
import { groupBy, memo } from '../../model/collections.ts';
import type { Node } from '../../model/node.ts';
import type { Pod, Workload } from '../../model/pod.ts';
import type { ScenarioKind } from '../../model/requirement.ts';
import { Drain } from '../../scenario/drain.ts';
import { Loss } from '../../scenario/loss.ts';
import type { Problem, ProblemOf } from '../../scenario/outcome.ts';
import type { Effort, Exploration } from '../../verify/explore.ts';
import { preemptorsOf, type VerifiedCascade } from '../../verify/preemptors.ts';
import { exploreRollout } from '../../verify/rollout.ts';
import { type Doubts, TOO_MANY_RUNS } from '../../verify/undecided.ts';
import type { Disruption, Goal } from '../../verify/parts.ts';
import { problemsOf, type Verified } from '../../verify/problems.ts';
import { type Verification, verify } from '../../verify/verify.ts';

/** One node, or one zone. */
export interface FailureDomain {
  /** `node-1` or `zone a`. */
  label: string;
  /** Set where it is a zone. */
  zone?: string;
  nodes: Node[];
  has: (node: Node) => boolean;
}

export function lossKind({ zone }: { zone?: string }): ScenarioKind {
  return zone === undefined ? 'NodeLoss' : 'ZoneLoss';
}

type Of<K extends Problem['kind']> = Verified<ProblemOf<K>>;

export type Progress = (doing: string, done: number, total: number) => void;

/** A zone is lost only where at least two are labelled. */
export function zonesOf({ cluster }: World): FailureDomain[] {
  const zones = groupBy(
    cluster.nodes.filter(({ zone }) => zone !== undefined),
    ({ zone }) => zone,
  );
  return zones.size < 2
    ? []
    : [...zones].map(([zone, nodes]) => ({ label: `zone ${zone}`, zone, nodes, has: (node) => node.zone === zone }));
}

export function failureDomains(world: World): FailureDomain[] {
  const nodes = world.cluster.nodes.map((node) => ({
    label: node.name,
    nodes: [node],
    has: (other: Node) => other === node,
  }));
  return [...nodes, ...world.derived(zonesOf)];
}

export interface ScenarioOptions {
  effort: Effort;
  progress: Progress;
  /** Told of what the searches leave undecided. */
  doubts: Doubts;
  /** Only the nodes that hold these workloads are drained and lost. */
  focus?: readonly Workload[];
}

/** Every drain, loss and rollout, run on first use and shared by the rules. */
export class Scenarios {
  readonly progress: Progress;
  readonly #world: World;
  readonly #effort: Effort;
  readonly #doubts: Doubts;
  readonly #focus: ReadonlySet<Workload> | undefined;
  readonly #rollouts = new Map<Workload, Exploration>();
  #drains: (Verification & { node: Node })[] | undefined;

  constructor(world: World, { effort, progress, doubts, focus }: ScenarioOptions) {
    this.#world = world;
    this.#doubts = doubts;
    this.#effort = effort;
    this.#focus = focus && new Set(focus);
    this.progress = progress;
  }

  drains<K extends Problem['kind']>(kind: K): (Of<K> & { node: Node })[] {
    return this.#everyDrain().flatMap(({ verified, node }) =>
      verified.filter((each): each is Of<K> => this.#concerns(each, kind)).map((each) => ({ ...each, node })),
    );
  }

  /** The workloads whose replacements preempt when a node is drained. */
  drainCascades(): (VerifiedCascade & { node: Node })[] {
    return this.#everyDrain().flatMap(({ cascades, node }) =>
      cascades.filter(({ workload }) => this.#focus?.has(workload) ?? true).map((each) => ({ ...each, node })),
    );
  }

  /** What the workload's own pods preempt in its next rollout. */
  rolloutCascade(workload: Workload): VerifiedCascade | undefined {
    const exploration = this.#rollout(workload);
    const found = preemptorsOf(exploration).find((each) => each.workload === workload);
    if (!found && !exploration.exhaustive) this.leaveUndecided('rollout', workload);
    return found;
  }

  /** The replacements that a loss leaves Pending for lack of capacity. */
  shortfalls(): (Of<'pending'> & { domain: FailureDomain })[] {
    const world = this.#world;
    const relevant = new Set(this.#relevant());
    const domains = world
      .derived(failureDomains)
      .filter(({ nodes }) => nodes.some((node) => relevant.has(node) && node.ready));
    return domains.flatMap((domain, at) => {
      this.progress('Losing nodes and zones', at, domains.length);
      return this.#verify(
        `lose ${domain.label}`,
        (only) => new Loss(world, domain.nodes, { only, zone: domain.zone, quiet: true }),
        'capacity',
      )
        .verified.filter((verified): verified is Of<'pending'> => this.#concerns(verified, 'pending'))
        .filter(({ problems }) => problems[0]!.unplaced.lacksCapacity)
        .map((verified) => ({ ...verified, domain }));
    });
  }

  /** What the loss of a zone does to some of its pods, if the others do not move. */
  lossOf(pods: readonly Pod[], { label, nodes, zone }: FailureDomain): Of<'pending'>[] {
    const loss: Disruption = (only = new Set(pods)) => new Loss(this.#world, nodes, { only, zone });
    const { verified } = this.#verify(`lose ${label}`, loss, 'placed');
    return verified.filter((each): each is Of<'pending'> => this.#concerns(each, 'pending'));
  }

  /** The ways in which the workload's next rollout stalls. */
  stalls(workload: Workload): Of<'stalled'>[] {
    const exploration = this.#rollout(workload);
    const found = problemsOf(exploration).filter((each): each is Of<'stalled'> => this.#concerns(each, 'stalled'));
    if (!exploration.exhaustive && !found.some(({ certainty }) => certainty === 'sometimes'))
      this.leaveUndecided('rollout', workload);
    return found;
  }

  leaveUndecided(scenario: string, workload: Workload): void {
    this.#doubts.add(scenario, [workload]);
  }

  leaveRequirementUndecided({ name, members }: ReadyMinimum, scenario: string, reason = TOO_MANY_RUNS): void {
    this.#doubts.requirements.add(name);
    this.#doubts.add(scenario, members, `Requirement ${name} is not proved. ${reason}`);
  }

  #everyDrain(): (Verification & { node: Node })[] {
    const world = this.#world;
    const nodes = (): Node[] =>
      world.hooks.neverDrains ? [] : this.#relevant().filter((node) => world.cluster.isUp(node));
    return (this.#drains ??= nodes().map((node, at, all) => {
      this.progress('Draining nodes', at, all.length);
      return { ...this.#verify(`drain ${node.name}`, (only) => new Drain(world, node, only), 'placed'), node };
    }));
  }

  #rollout(workload: Workload): Exploration {
    return memo(this.#rollouts, workload, () => exploreRollout(this.#world, workload, this.#effort));
  }

  #verify(scenario: string, disruption: Disruption, goal: Goal): Verification {
    const verification = verify(this.#world, disruption, goal, this.#effort);
    this.#doubts.add(
      scenario,
      verification.inDoubt.filter((workload) => this.#focus?.has(workload) ?? true),
    );
    return verification;
  }

  #concerns({ problems: [problem] }: Verified, kind: Problem['kind']): boolean {
    return problem!.kind === kind && (this.#focus?.has(problem!.workload) ?? true);
  }

  #relevant(): readonly Node[] {
    if (!this.#focus) return this.#world.cluster.nodes;
    const nodes = new Set([...this.#focus].flatMap(({ pods }) => [...pods].flatMap(({ node }) => node ?? [])));
    return [...nodes].sort((a, b) => a.index - b.index);
  }
}
