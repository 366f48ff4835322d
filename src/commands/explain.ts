import { kubeletRefusal } from '../control-plane/kubelet.ts';
import type { World } from '../control-plane/world.ts';
import { makePod } from '../model/cluster.ts';
import { compareText, groupBy, sum } from '../model/collections.ts';
import { qualifiedName } from '../model/document.ts';
import type { Input, NotModelled } from '../model/document.ts';
import { InputError } from '../model/errors.ts';
import { byId, isPending, podName } from '../model/pod.ts';
import type { Pod, Workload } from '../model/pod.ts';
import { seeded } from '../model/random.ts';
import { API_VERSION, prepare, requireNodes } from '../prepare/prepare.ts';
import type { Options, Prepared } from '../prepare/prepare.ts';
import { convergence } from '../scenario/converge.ts';
import { play } from '../scenario/run.ts';
import { whyNotCreated, whyNotStarted, whyPending } from './root-cause.ts';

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
  /** Why it does not run, and what to do next. Both are absent if nothing is in its way. */
  cause?: string;
  action?: string;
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

type Verdicts = Pick<ExplainedPod, 'feasible' | 'best' | 'message' | 'preemption' | 'nodes'>;

/** A pod with a nodeName bypasses the scheduler, so only that node's kubelet can refuse it. */
function explainWithNodeName(world: World, pod: Pod): Verdicts {
  const message = kubeletRefusal(world, pod) ?? null;
  const feasible = message === null ? [pod.nodeName!] : [];
  return { feasible, best: feasible, message, preemption: [], nodes: [] };
}

function nominatedPods({ cluster }: World): Pod[] {
  return [...cluster.pending].filter(({ nominatedNode }) => nominatedNode);
}

/** The scheduler counts a nominated pod of equal or higher priority as if it already ran on its nominated node. */
function bindNominatedPods(world: World, pod: Pod): void {
  const { cluster } = world;
  for (const other of world.derived(nominatedPods).filter(isPending)) {
    const node = cluster.node(other.nominatedNode);
    if (node && other !== pod && other.template.priority >= pod.template.priority) cluster.update(other, { node });
  }
}

function explainWithScheduler(world: World, pod: Pod): Verdicts {
  const { cluster, scheduler } = world;
  bindNominatedPods(world, pod);
  const feasible = scheduler.feasible(pod).slice();
  const scores = new Map(scheduler.scores(pod, feasible).map((own, at) => [feasible[at], own]));
  const names = (indexes: Iterable<number>): string[] =>
    Array.from(indexes, (index) => cluster.nodes[index]!.name).sort(compareText);
  const failure = feasible.length === 0 ? scheduler.failure(pod) : undefined;
  const rejections = scheduler.rejections(pod);
  return {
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

function explainAlone(prepared: Prepared, original: Pod): ExplainedPod {
  const { world } = prepared;
  const { node, name, template } = original;
  const unstarted = node && whyNotStarted(prepared, original);
  const pod = node ? makePod({ ...original, node: undefined, nodeName: undefined }) : original;
  if (node) world.cluster.remove(original);
  const verdicts = (pod.nodeName === undefined ? explainWithScheduler : explainWithNodeName)(world, pod);
  const fits = verdicts.feasible.length > 0;
  const why = unstarted ?? (node && fits ? undefined : whyPending(prepared, pod, fits));
  return { namespace: template.namespace, name, node: node?.name ?? null, ...why, ...verdicts };
}

function qualified(wanted: string): string {
  return wanted.includes('/') ? wanted : `default/${wanted}`;
}

function find({ cluster }: World, wanted: string): Pod | undefined {
  const name = qualified(wanted);
  const pods = [...cluster.pods()].sort(byId);
  const owned = pods.filter(({ template }) => qualifiedName(template.workload.ref) === name);
  return (
    pods.find((pod) => podName(pod) === name) ??
    owned.find((pod) => !pod.node) ??
    owned.find((pod) => !pod.ready) ??
    owned[0]
  );
}

/** Picks the pod to explain. If a replica stays Pending once the others are scheduled, that replica is chosen. */
function podToExplain(world: World, wanted: string, seed: number): Pod | undefined {
  const given = find(world, wanted);
  if (given?.source) return given;
  const phases = convergence(world);
  const staysPending = world.trial(
    () => (play(world, phases, { random: seeded(seed) }), find(world, wanted)?.node === undefined),
  );
  if (staysPending) play(world, phases, { random: seeded(seed) });
  else for (const workload of world.cluster.workloads) world.controllers.reconcile(workload);
  if (!find(world, wanted)) play(world, phases, { random: seeded(seed) });
  return find(world, wanted);
}

/** One explanation, and the names of all the pods that it holds for. */
interface Alike {
  pod: ExplainedPod;
  names: string[];
}

export interface Explaining {
  /** Each is worked out as it is asked for, as there may be a row for each of very many pods and nodes. */
  sets: Iterable<Alike>;
  notModelled: () => NotModelled[];
}

function uncreated(prepared: Prepared, workloads: readonly Workload[]): Alike[] {
  return workloads.flatMap((workload) => {
    const why = whyNotCreated(prepared, workload);
    const { namespace, name } = workload.ref;
    return why
      ? {
          names: [name],
          pod: {
            namespace,
            name,
            node: null,
            ...why,
            feasible: [],
            best: [],
            message: null,
            preemption: [],
            nodes: [],
          },
        }
      : [];
  });
}

function named(prepared: Prepared, wanted: string, seed: number): Alike[] {
  const { world } = prepared;
  const pod = podToExplain(world, wanted, seed);
  const refused = uncreated(
    prepared,
    world.cluster.workloads.filter(({ ref }) => qualifiedName(ref) === qualified(wanted)),
  );
  if (refused.length > 0 && (!pod || pod.ready)) return refused;
  if (!pod) throw new InputError(`there is no pod or workload ${wanted}; give it as NAMESPACE/NAME`);
  return [{ pod: world.trial(() => explainAlone(prepared, pod)), names: [pod.name] }];
}

function* unplaced(prepared: Prepared): Generator<Alike> {
  const { world } = prepared;
  const pods = [...world.cluster.pending].sort(byId);
  const isPlain = ({ template, pinnedTo, nodeName, nominatedNode }: Pod): boolean =>
    template.claims.length === 0 && (pinnedTo ?? nodeName ?? nominatedNode) === undefined;
  for (const own of groupBy(pods, (pod) => (isPlain(pod) ? pod.template : pod)).values())
    yield { pod: world.trial(() => explainAlone(prepared, own[0]!)), names: own.map(({ name }) => name) };
}

export function explaining(input: Input, { pod, ...options }: ExplainOptions = {}): Explaining {
  const prepared = prepare(input, options);
  const { world, notModelled } = prepared;
  requireNodes(world);
  if (pod !== undefined) return { sets: named(prepared, pod, options.seed ?? 0), notModelled };
  for (const workload of world.cluster.workloads) world.controllers.reconcile(workload);
  return { sets: unplaced(prepared), notModelled };
}

/** Explains for each node why a pod can or cannot run there. Each pod is considered alone, in the current cluster. */
export function explain(input: Input, options: ExplainOptions = {}): Explanation {
  const { sets, notModelled } = explaining(input, options);
  const pods = [...sets].flatMap(({ pod, names }) => names.map((name) => ({ ...pod, name })));
  return { apiVersion: API_VERSION, kind: 'Explanation', pods, notModelled: notModelled() };
}
