// Answers `size --fit`: how many more replicas of a workload, or copies of a HostedCluster, the cluster can hold.
import type { UnschedulableReason } from '../control-plane/unschedulable-reason.ts';
import type { World } from '../control-plane/world.ts';
import { leastThat } from '../model/bisect.ts';
import { PODS } from '../model/cluster.ts';
import { memo, sum } from '../model/collections.ts';
import { isNamed, refKey, refOf } from '../model/document.ts';
import type { Document, Input, ObjectRef } from '../model/document.ts';
import { InputError } from '../model/errors.ts';
import { MAX_PODS } from '../model/limits.ts';
import type { Node } from '../model/node.ts';
import type { Pod, Workload } from '../model/pod.ts';
import { count, listOf } from '../model/words.ts';
import { controlPlaneNamespace, hostedClustersIn } from '../platforms/hypershift/hosted-cluster.ts';
import { prepare } from '../prepare/prepare.ts';
import type { Prepared } from '../prepare/prepare.ts';
import { openNodes } from '../verify/bounds/packing.ts';
import { provedShortOf } from './capacity.ts';
import { attemptOn, describeShortfall, explainLimit } from './sizing.ts';
import type { Attempt, SizeAnswer, SizeSettings } from './sizing.ts';
import type { PendingClassifier, Trial } from './trial.ts';

/** The workload or HostedCluster that is being scaled up. */
interface ScaleTarget {
  ref: ObjectRef;
  noun: [string, string];
  current: number;
  /** An estimate of the answer, at which the search starts. */
  guess: number;
  /** The names of the nodes that it can use. */
  nodes: Set<string>;
  grows: (workload: Workload) => boolean;
  /** Calls `work` with that many replicas or copies added, before any pod is scheduled. */
  withMore: <T>(more: number, work: (prepared: Prepared) => T) => T;
}

function nodesOf(world: World, workloads: readonly Workload[]): Node[] {
  return workloads.flatMap((workload) => {
    const pod = world.controllers.specimen(workload);
    return 'rejected' in pod ? [] : openNodes(world, pod);
  });
}

function moreReplicas(prepared: Prepared, workload: Workload): ScaleTarget {
  const { world } = prepared;
  const { ref, replicas, controller, source } = workload;
  const counted = controller.modelled && (controller.scalable || controller.runsToCompletion);
  if (!counted || (controller.rollout !== 'replica-sets' && !workload.spec))
    throw new InputError(`${refKey(ref)} has no count of replicas to raise`, source);
  const pod = world.controllers.specimen(workload);
  if ('rejected' in pod)
    throw new InputError(`the API server refuses the pods of ${refKey(ref)}: ${pod.rejected}`, source);
  const nodes = openNodes(world, pod);
  const replicasThatFit = ({ index }: Node): number[] =>
    pod.template.requests.map(({ resource, amount }) => {
      const { allocatable, requested } = world.cluster.resources[resource]!;
      return Math.floor((allocatable[index]! - requested[index]!) / amount);
    });
  return {
    ref,
    noun: ['more replica', 'more replicas'],
    current: replicas,
    guess: sum(nodes.slice(1), (node) => Math.min(...replicasThatFit(node))) - (replicas - workload.pods.size),
    nodes: new Set(nodes.map(({ name }) => name)),
    grows: (other) => other === workload,
    withMore: (more, work) =>
      world.trial(() => {
        world.cluster.scale(workload, replicas + more);
        return work(prepared);
      }),
  };
}

function moreCopies(input: Input, settings: SizeSettings, { world }: Prepared, hosted: Document): ScaleTarget {
  const { namespace, name, labels, annotations } = hosted.object.metadata;
  const copyOf = (at: number): Document => {
    const metadata = { namespace, name: `${name}-copy-${at + 1}`, labels, annotations };
    return { object: { ...hosted.object, metadata }, source: hosted.source, generated: true };
  };
  const home = controlPlaneNamespace(hosted.object);
  const components = world.cluster.workloads.filter(({ ref }) => ref.namespace === home);
  return {
    ref: refOf(hosted.object),
    noun: ['more copy', 'more copies'],
    current: 1,
    guess: 1,
    nodes: new Set(nodesOf(world, components).map((node) => node.name)),
    grows: ({ ref }) => ref.namespace === home || ref.namespace.startsWith(`${home}-copy-`),
    withMore: (more, work) => {
      const copies = Array.from({ length: more }, (_, at) => copyOf(at));
      return work(prepare({ ...input, documents: [...input.documents, ...copies] }, settings));
    },
  };
}

function findScaleTarget(input: Input, settings: SizeSettings, wanted: string, prepared: Prepared): ScaleTarget {
  const hosted = hostedClustersIn(prepared.documents).filter(({ object }) => isNamed(refOf(object), wanted));
  const workloads = prepared.world.cluster.workloads.filter(({ ref }) => isNamed(ref, wanted));
  const kinds = [...hosted.map(({ object }) => object), ...workloads.map(({ ref }) => ref)].map(
    ({ kind }) => `a ${kind}`,
  );
  if (kinds.length > 1) throw new InputError(`${wanted} is both ${listOf(kinds)}; give it as KIND/NAMESPACE/NAME`);
  if (hosted[0]) return moreCopies(input, settings, prepared, hosted[0]);
  if (workloads[0]) return moreReplicas(prepared, workloads[0]);
  throw new InputError(`there is no workload or HostedCluster ${wanted}; give it as NAMESPACE/NAME`);
}

/**
 * Decides whether a Pending pod means that too much was added. `before` is the trial with nothing added. With
 * `mayWait`, a pod that is Pending after a loss fails the trial only if it lacks capacity.
 */
function pendingClassifierFor(target: ScaleTarget, before: Trial | undefined, mayWait: boolean): PendingClassifier {
  const competes = (world: World, pod: Pod, { lacksCapacity }: UnschedulableReason): boolean =>
    lacksCapacity && openNodes(world, pod).some(({ name }) => target.nodes.has(name));
  const beforeLoss: PendingClassifier = (world, pod, _loss, unplaced) => {
    const { workload } = pod.template;
    if (target.grows(workload)) return 'fails';
    const wasPending = before?.aside.some(
      ({ object, loss }) => loss === null && refKey(object) === refKey(workload.ref),
    );
    return (wasPending ?? (pod.source !== undefined || !competes(world, pod, unplaced()))) ? 'aside' : 'fails';
  };
  const afterLoss: PendingClassifier = (world, pod, _loss, unplaced) => {
    const { workload } = pod.template;
    if (competes(world, pod, unplaced())) return 'fails';
    if (unplaced().tests?.startsWith('volume')) return 'aside';
    if (target.grows(workload)) return mayWait ? 'hopeless' : 'fails';
    return !before || before.excused.has(refKey(workload.ref)) || mayWait ? 'unrelated' : 'fails';
  };
  return (world, pod, loss, unplaced) => (loss ? afterLoss : beforeLoss)(world, pod, loss, unplaced);
}

/** How many more replicas, or copies of a HostedCluster, the scheduler places, before and after each loss. */
export function mostThatFit(input: Input, prepared: Prepared, wanted: string, settings: SizeSettings): SizeAnswer {
  const { survive } = settings;
  const { cluster } = prepared.world;
  const target = findScaleTarget(input, settings, wanted, prepared);
  const nodes = cluster.nodes.filter(({ name }) => target.nodes.has(name));
  const unsized = nodes.find(({ sized }) => !sized);
  if (unsized)
    throw new InputError(`the input does not say how large ${unsized.name} is, so nothing can be counted into it`);
  const slots = sum(nodes, ({ index }) => cluster.resources[PODS]!.allocatable[index]!);
  const most = Math.min(slots + 1, Math.floor(MAX_PODS / 2));

  const search = (mayWait: boolean): { fits: number | undefined; attempt: (more: number) => Attempt } => {
    const trials = new Map<number, Attempt>();
    const attempt = (more: number): Attempt =>
      memo(trials, more, () =>
        target.withMore(more, (grown) =>
          attemptOn(grown, settings, pendingClassifierFor(target, trials.get(0), mayWait)),
        ),
      );
    if (attempt(0).failure) return { fits: undefined, attempt };
    const tooMany = leastThat((more) => attempt(more).failure !== undefined, {
      least: 1,
      most,
      start: target.guess + 1,
    });
    if (tooMany === undefined) throw new InputError(`more than ${most} fit, which is past what Stowage counts`);
    return { fits: tooMany - 1, attempt };
  };

  const { fits, attempt } = search(false);
  const failing = fits === undefined ? 0 : fits + 1;
  const failure = attempt(failing).failure!;
  const { caveats, excused } = attempt(fits ?? 0);
  const short = target.withMore(failing, ({ world }) => provedShortOf(world, survive, excused));
  const lenient = !fits && failure.loss !== null ? search(true) : undefined;
  const forTheRest = lenient?.fits
    ? { countForTheRest: lenient.fits, beyondHelp: lenient.attempt(lenient.fits).hopeless }
    : {};
  return {
    ...caveats,
    fit: target.ref,
    count: fits ?? 0,
    current: target.current,
    ...explainLimit(count(failing, ...target.noun), failure, short),
    ...(fits === undefined && { holds: false, reason: `Already, ${describeShortfall(failure)}.` }),
    beyondHelp: [],
    ...forTheRest,
  };
}
