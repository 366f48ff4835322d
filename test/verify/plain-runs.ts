// Plain accounts of a drain and of a loss, which share no phase, task or search with the code that they check.
import type { World } from '../../src/control-plane/world.ts';
import { holderElsewhere, podsAwaitingVolumes, setAwaitsVolume } from '../../src/model/attachment.ts';
import { NodeState } from '../../src/model/node.ts';
import type { Node } from '../../src/model/node.ts';
import type { Pod } from '../../src/model/pod.ts';
import type { Outcome } from '../../src/scenario/outcome.ts';
import { volumeChoices } from '../../src/scheduler/claims.ts';

type Step = () => void;

export function permutations<T>(items: readonly T[]): T[][] {
  if (items.length < 2) return [[...items]];
  return items.flatMap((first, at) => permutations(items.toSpliced(at, 1)).map((rest) => [first, ...rest]));
}

const named = (kind: string, pods: Pod[]) => pods.map(({ template }) => `${kind} ${template.workload.ref.name}`);

/** An outcome in the form that the plain runs give. */
export function plainSummary({ pendingAfter, problems }: Outcome) {
  return [pendingAfter, ...problems.map(({ kind, workload }) => `${kind} ${workload.ref.name}`).sort()].join();
}

function schedulingSteps({ cluster, scheduler, controllers }: World, anyFeasible: boolean): Step[] {
  return [...cluster.pending].flatMap((pod): Step[] => {
    const feasible = scheduler.feasible(pod).slice();
    if (feasible.length === 0) {
      return scheduler.preemptions(pod).map(({ node, victims }) => () => {
        for (const victim of victims) controllers.delete(victim);
        controllers.bind(pod, node);
      });
    }
    const nodes = Array.from(anyFeasible ? feasible : scheduler.best(pod, feasible), (index) => cluster.nodes[index]!);
    return nodes.flatMap((node) =>
      volumeChoices(cluster.storage, pod, node).map((volumes) => () => controllers.bind(pod, node, volumes)),
    );
  });
}

function attachSteps({ cluster, controllers }: World): Step[] {
  const free = podsAwaitingVolumes(cluster).filter((pod) => !holderElsewhere(cluster, pod, pod.node!));
  return free.map((pod) => () => {
    setAwaitsVolume(cluster, pod, false);
    controllers.bind(pod, pod.node!);
  });
}

/** How every order of steps ends. Undefined if there are too many. */
function everyEnd(world: World, steps: () => Step[], problems: () => string[]) {
  const ends = new Set<string>();
  let left = 3000;
  const walk = () => {
    const next = steps();
    if (next.length === 0) ends.add([world.cluster.pending.size, ...problems().sort()].join());
    for (const step of next) if (--left > 0) world.trial(() => (step(), walk()));
  };
  walk();
  return left > 0 ? [...ends].sort() : undefined;
}

function mayEvict({ template: { pdbs }, ready, starting }: Pod) {
  if (starting) return true;
  if (pdbs.length !== 1) return pdbs.length === 0;
  const { allowed, healthy, desired } = pdbs[0]!.status();
  return allowed > 0 || (!ready && desired > 0 && healthy >= desired);
}

/** Every eviction, end of a termination and binding is a step of its own, and every Pending pod is always tried. */
export function plainDrain(world: World, node: Node, anyFeasible: boolean) {
  const { cluster, controllers } = world;
  const evictable = () => node.pods.filter(({ template }) => template.workload.ref.kind !== 'DaemonSet');
  const [listed, since] = [evictable(), cluster.nextPodId];
  const left = () => listed.filter(({ exists }) => exists);
  const isNew = ({ id }: Pod) => id >= since;
  const steps = () => [
    ...left().flatMap((pod) => {
      if (pod.terminating) return () => controllers.remove(pod);
      return mayEvict(pod) ? () => controllers.terminate(pod) : [];
    }),
    ...schedulingSteps(world, anyFeasible),
    ...attachSteps(world),
  ];
  return world.trial(() => {
    cluster.setState(node, NodeState.Cordoned, true);
    return everyEnd(world, steps, () => [
      ...named('blocked', left()),
      ...named('pending', [...cluster.pending, ...podsAwaitingVolumes(cluster)].filter(isNew)),
      ...named('returned', evictable().filter(isNew)),
    ]);
  });
}

/** The loss of two nodes of one zone whose pods all tolerate it equally long: one node's pods go, and then the other's. */
export function plainLoss(world: World, lost: Node[], anyFeasible: boolean) {
  const { cluster, controllers } = world;
  const since = cluster.nextPodId;
  const present = new Set(lost.flatMap(({ pods }) => pods));
  const deletable = ({ pods }: Node) =>
    pods.filter((pod) => present.has(pod) && !pod.terminating && pod.template.workload.ref.kind !== 'DaemonSet');
  const ends = permutations(lost).map((order) =>
    world.trial(() => {
      const pods = lost.flatMap(deletable);
      for (const node of lost) cluster.setState(node, NodeState.Unreachable, true);
      for (const pod of lost.flatMap((node) => node.pods)) cluster.update(pod, { ready: false });
      const steps = () => {
        const scheduling = schedulingSteps(world, anyFeasible);
        const node = order.find((each) => deletable(each).length > 0);
        const begun = pods.some((pod) => pod.node === node && pod.terminating);
        const deletions = node && (begun || scheduling.length === 0) ? deletable(node) : [];
        return [...scheduling, ...deletions.map((pod) => () => controllers.terminate(pod))];
      };
      return everyEnd(world, steps, () =>
        named(
          'pending',
          [...cluster.pending].filter(({ id }) => id >= since),
        ),
      );
    }),
  );
  return ends.includes(undefined) ? undefined : [...new Set(ends.flat())].map(String).sort();
}
