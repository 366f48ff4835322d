import { kubeletRefusal } from '../control-plane/kubelet.ts';
import type { World } from '../control-plane/world.ts';
import { makePod } from '../model/cluster.ts';
import { compareText, sum } from '../model/collections.ts';
import { qualifiedName } from '../model/document.ts';
import type { Input, NotModelled } from '../model/document.ts';
import { InputError } from '../model/errors.ts';
import { byId, podName } from '../model/pod.ts';
import type { Pod } from '../model/pod.ts';
import { seeded } from '../model/random.ts';
import { API_VERSION, prepare, requireNodes } from '../prepare/prepare.ts';
import type { Options } from '../prepare/prepare.ts';
import { convergence } from '../scenario/converge.ts';
import { play } from '../scenario/run.ts';

export interface ExplainOptions extends Options {
  /** `namespace/name` of a pod or of its workload. By default, every unplaced pod. */
  pod?: string;
}

export interface ExplainedNode {
  name: string;
  /** The scheduler's own words; empty for a feasible node. */
  reasons: string[];
  /** The taint, insufficient resource or pod behind the reasons. */
  details: string[];
  /** The weighted score from each plugin. */
  scores: Record<string, number>;
  total: number | null;
}

export interface ExplainedPod {
  namespace: string;
  name: string;
  /** Where it runs now. Such a pod is explained as if it had to be placed again. */
  node: string | null;
  feasible: string[];
  best: string[];
  message: string | null;
  /** The best preemption candidates, when no node is feasible. */
  preemption: { node: string; victims: string[] }[];
  nodes: ExplainedNode[];
}

export interface Explanation {
  apiVersion: typeof API_VERSION;
  kind: 'Explanation';
  pods: ExplainedPod[];
  notModelled: NotModelled[];
}

/** A pod with a nodeName bypasses the scheduler, so only that node's kubelet can refuse it. */
function explainWithNodeName(
  world: World,
  pod: Pod,
): Pick<ExplainedPod, 'feasible' | 'best' | 'message' | 'preemption' | 'nodes'> {
  const message = kubeletRefusal(world, pod) ?? null;
  const feasible = message === null ? [pod.nodeName!] : [];
  return { feasible, best: feasible, message, preemption: [], nodes: [] };
}

/** The scheduler counts a nominated pod of equal or higher priority as if it already ran on its nominated node. */
function bindNominatedPods({ cluster }: World, pod: Pod): void {
  for (const other of Array.from(cluster.pending)) {
    const node = cluster.node(other.nominatedNode);
    if (node && other !== pod && other.template.priority >= pod.template.priority) cluster.update(other, { node });
  }
}

function explainAlone(world: World, original: Pod): ExplainedPod {
  const { cluster, scheduler } = world;
  const about = { namespace: original.template.namespace, name: original.name, node: original.node?.name ?? null };
  const pod = original.node ? makePod({ ...original, node: undefined, nodeName: undefined }) : original;
  if (original.node) cluster.remove(original);
  if (pod.nodeName !== undefined) return { ...about, ...explainWithNodeName(world, pod) };

  bindNominatedPods(world, pod);
  const feasible = scheduler.feasible(pod).slice();
  const scores = new Map(scheduler.scores(pod, feasible).map((own, at) => [feasible[at], own]));
  const names = (indexes: Iterable<number>): string[] =>
    Array.from(indexes, (index) => cluster.nodes[index]!.name).sort(compareText);
  const failure = feasible.length === 0 ? scheduler.failure(pod) : undefined;
  const rejections = scheduler.rejections(pod);
  return {
    ...about,
    feasible: names(feasible),
    best: names(scheduler.best(pod, feasible)),
    message: failure?.message ?? null,
    preemption: (failure?.preemptions ?? []).map(({ node, victims }) => ({
      node: node.name,
      victims: victims.map(podName),
    })),
    nodes: cluster.nodes.map(({ name, index }) => {
      const rejection =
        'refusal' in rejections ? { reasons: [rejections.refusal], details: (): string[] => [] } : rejections[index];
      const own = scores.get(index) ?? {};
      const total = Object.keys(own).length > 0 ? sum(Object.values(own), (score) => score) : null;
      return { name, reasons: rejection?.reasons ?? [], details: rejection?.details() ?? [], scores: own, total };
    }),
  };
}

function find({ cluster }: World, wanted: string): Pod | undefined {
  const name = wanted.includes('/') ? wanted : `default/${wanted}`;
  const pods = [...cluster.pods()].sort(byId);
  const owned = pods.filter(({ template }) => qualifiedName(template.workload.ref) === name);
  return pods.find((pod) => podName(pod) === name) ?? owned.find((pod) => !pod.node) ?? owned[0];
}

/** Picks the pod to explain. If a replica stays Pending once the others are scheduled, that replica is chosen. */
function podToExplain(world: World, wanted: string, seed: number): Pod {
  const given = find(world, wanted);
  if (given?.source) return given;
  const phases = convergence(world);
  const unplaced = world.trial(
    () => (play(world, phases, { random: seeded(seed) }), find(world, wanted)?.node === undefined),
  );
  if (unplaced) play(world, phases, { random: seeded(seed) });
  else for (const workload of world.cluster.workloads) world.controllers.reconcile(workload);
  if (!find(world, wanted)) play(world, phases, { random: seeded(seed) });
  const pod = find(world, wanted);
  if (!pod) throw new InputError(`there is no pod or workload ${wanted}; give it as NAMESPACE/NAME`);
  return pod;
}

/** Explains for each node why a pod can or cannot run there. Each pod is considered alone, in the current cluster. */
export function explain(input: Input, options: ExplainOptions = {}): Explanation {
  const { world, notModelled } = prepare(input, options);
  requireNodes(world);
  if (options.pod === undefined) for (const workload of world.cluster.workloads) world.controllers.reconcile(workload);
  const pods =
    options.pod === undefined
      ? [...world.cluster.pending].sort(byId)
      : [podToExplain(world, options.pod, options.seed ?? 0)];
  return {
    apiVersion: API_VERSION,
    kind: 'Explanation',
    pods: pods.map((pod) => world.trial(() => explainAlone(world, pod))),
    notModelled: notModelled(),
  };
}
