import type { World } from '../../control-plane/world.ts';
import { groupBy } from '../../model/collections.ts';
import type { Node } from '../../model/node.ts';
import type { Workload } from '../../model/pod.ts';
import { Drain } from '../../scenario/drain.ts';
import { Loss } from '../../scenario/loss.ts';
import type { Problem, ProblemOf } from '../../scenario/outcome.ts';
import { Rollout } from '../../scenario/rollout/rollout.ts';
import { type Effort, explore } from '../../verify/explore.ts';
import type { Doubts } from '../../verify/undecided.ts';
import { type Disruption, type Goal, problemsOf, type Verified, verify } from '../../verify/verify.ts';

/** One node, or one zone. */
export interface FailureDomain {
  /** `node-1` or `zone a`. */
  label: string;
  nodes: Node[];
  has: (node: Node) => boolean;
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
    : [...zones].map(([zone, nodes]) => ({ label: `zone ${zone}`, nodes, has: (node) => node.zone === zone }));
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
  #drains: (Verified & { node: Node })[] | undefined;

  constructor(world: World, { effort, progress, doubts, focus }: ScenarioOptions) {
    this.#world = world;
    this.#doubts = doubts;
    this.#effort = effort;
    this.#focus = focus && new Set(focus);
    this.progress = progress;
  }

  drains<K extends Problem['kind']>(kind: K): (Of<K> & { node: Node })[] {
    const world = this.#world;
    const nodes = (): Node[] =>
      world.hooks.neverDrains ? [] : this.#relevant().filter((node) => world.cluster.isUp(node));
    this.#drains ??= nodes().flatMap((node, at, all) => {
      this.progress('Draining nodes', at, all.length);
      return this.#verify(`drain ${node.name}`, (only) => new Drain(world, node, only), 'placed').map((verified) => ({
        ...verified,
        node,
      }));
    });
    return this.#drains.filter((verified): verified is Of<K> & { node: Node } => this.#concerns(verified, kind));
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
      return this.#verify(`lose ${domain.label}`, (only) => new Loss(world, domain.nodes, { only }), 'capacity')
        .filter((verified): verified is Of<'pending'> => this.#concerns(verified, 'pending'))
        .filter(({ problems }) => problems[0]!.unplaced.lacksCapacity)
        .map((verified) => ({ ...verified, domain }));
    });
  }

  /** The ways in which the workload's next rollout stalls. */
  stalls(workload: Workload): Of<'stalled'>[] {
    const exploration = explore(this.#world, [new Rollout(this.#world, workload)], this.#effort);
    const found = problemsOf(exploration).filter((each): each is Of<'stalled'> => this.#concerns(each, 'stalled'));
    if (!exploration.exhaustive && !found.some(({ certainty }) => certainty === 'sometimes'))
      this.leaveUndecided('rollout', workload);
    return found;
  }

  leaveUndecided(scenario: string, workload: Workload): void {
    this.#doubts.add(scenario, [workload]);
  }

  #verify(scenario: string, disruption: Disruption, goal: Goal): Verified[] {
    const { verified, inDoubt } = verify(this.#world, disruption, goal, this.#effort);
    this.#doubts.add(
      scenario,
      inDoubt.filter((workload) => this.#focus?.has(workload) ?? true),
    );
    return verified;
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
