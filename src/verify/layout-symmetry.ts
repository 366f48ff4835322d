import type { World } from '../control-plane/world.ts';
import { makePod } from '../model/cluster.ts';
import { compareText, groupBy, memo, unique } from '../model/collections.ts';
import type { Node } from '../model/node.ts';
import type { Pod, Workload } from '../model/pod.ts';
import { volumeLikeness } from '../scheduler/claims.ts';
import { templatesOf } from './independence.ts';
import { type StateNames, tieOf } from './symmetry.ts';

/**
 * A coarser `Symmetry`, for workloads whose fate free capacity cannot decide. Two nodes are alike if the workloads'
 * constraints cannot tell them apart and they hold the same pods of those workloads, whatever else runs there.
 */
export class LayoutSymmetry implements StateNames {
  readonly #world: World;
  readonly #workloads: readonly Workload[];
  readonly #describe: (node: Node) => string;
  readonly #classes = new Map<Node, string>();
  #version = -1;
  #held = new Map<Node | undefined, Pod[]>();

  constructor(world: World, workloads: readonly Workload[]) {
    const { cluster, scheduler } = world;
    this.#world = world;
    this.#workloads = workloads;
    const templates = workloads.flatMap((workload) => templatesOf(world, workload));
    const sets = unique(templates.map((template) => scheduler.nodeSets.of(template)));
    const topologies = unique(
      templates.flatMap(({ spread, terms }) => [...spread, ...terms].map((each) => each.topology)),
    );
    const readsMore = templates.some((template) => readsMoreOfNodes(world, makePod({ name: '', template })));
    const keys = readsMore ? world.derived(nodeKeys) : [];
    this.#describe = ({ index, zone, ready }) => {
      let text = `${zone} ${ready} ${cluster.state[index]} ${keys[index]}`;
      for (const { selected, tolerated } of sets) text += ` ${selected[index]}${tolerated[index]}`;
      for (const { domainOf, perNode } of topologies) text += ` ${perNode ? domainOf[index]! < 0 : domainOf[index]}`;
      return text;
    };
  }

  release(): void {}

  tiedNodes(): Set<string> {
    return new Set(this.#pods().get(undefined)?.map(tieOf));
  }

  keyOf(subject: Node | Pod, tied: ReadonlySet<string>): string {
    if ('template' in subject)
      return `${this.#token(subject)} ${subject.node ? this.keyOf(subject.node, tied) : tieOf(subject)}`;
    if (tied.has(subject.name)) return `#${subject.index}`;
    const own = memo(this.#classes, subject, () => this.#describe(subject));
    const pods = this.#pods().get(subject);
    const tokens = pods?.map((pod) => this.#token(pod)).sort(compareText);
    return tokens ? `${own} ${tokens.join()}` : own;
  }

  state(tied: ReadonlySet<string>): string {
    return [...this.#pods()]
      .flatMap(([node, pods]) => (node ? [node] : pods).map((each) => this.keyOf(each, tied)))
      .sort(compareText)
      .join(';');
  }

  /** It includes the existing PersistentVolumes that the pod took, as two on one node can differ in their node affinity. */
  #token(pod: Pod): string {
    const { storage } = this.#world.cluster;
    const { template, ready, terminating } = pod;
    const taken = (storage.volumes.size > 0 ? template.claims : []).flatMap((use) => {
      const claim = storage.claimOf(pod, use);
      const volume = claim && storage.volumeOf(claim);
      return volume && storage.volumes.get(volume.metadata.name) === volume ? volumeLikeness(volume) : [];
    });
    return `${template.id}.${Number(ready)}${Number(terminating)}${taken.join()}`;
  }

  #pods(): Map<Node | undefined, Pod[]> {
    const { version } = this.#world.cluster.journal;
    if (version !== this.#version)
      this.#held = groupBy(
        this.#workloads.flatMap(({ pods }) => [...pods]),
        ({ node }) => node,
      );
    this.#version = version;
    return this.#held;
  }
}

function nodeKeys({ scheduler }: World): string[] {
  return scheduler.conflicts.nodeKeys();
}

/** Whether a constraint, such as a volume's, tells nodes apart by more than selectors, taints and topology keys. */
function readsMoreOfNodes({ scheduler }: World, pod: Pod): boolean {
  return scheduler.constraints(pod)?.some(({ kind }) => ['fixed', 'steady', 'opaque'].includes(kind)) ?? false;
}
