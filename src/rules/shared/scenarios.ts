import type { World } from '../../control-plane/world.ts';
import { groupBy } from '../../model/collections.ts';
import type { Node } from '../../model/node.ts';
import type { Workload } from '../../model/pod.ts';
import { Drain } from '../../scenario/drain.ts';
import { Loss } from '../../scenario/loss.ts';
import type { Problem, ProblemOf } from '../../scenario/outcome.ts';
import type { Effort } from '../../verify/explore.ts';
import { verify } from '../../verify/verify.ts';
import type { Verified } from '../../verify/verify.ts';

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

/** Every drain and every loss, run on first use and shared by the rules. */
export class Scenarios {
  readonly progress: Progress;
  readonly #world: World;
  readonly #effort: Effort;
  readonly #focus: ReadonlySet<Workload> | undefined;
  #drains: (Verified & { node: Node })[] | undefined;

  /** With a `focus`, only the nodes that hold those workloads are drained and lost. */
  constructor(world: World, effort: Effort, progress: Progress, focus?: readonly Workload[]) {
    this.#world = world;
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
      return verify(world, (only) => new Drain(world, node, only), 'placed', this.#effort).map((verified) => ({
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
      return verify(world, (only) => new Loss(world, domain.nodes, { only }), 'capacity', this.#effort)
        .filter((verified): verified is Of<'pending'> => this.#concerns(verified, 'pending'))
        .filter(({ problems }) => problems[0]!.unplaced.lacksCapacity)
        .map((verified) => ({ ...verified, domain }));
    });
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
