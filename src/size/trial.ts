// Tests one cluster size: it schedules every pod, loses each node or zone in turn, and classifies what stays Pending.
import { whyUnschedulable } from '../control-plane/unschedulable-reason.ts';
import type { UnschedulableReason } from '../control-plane/unschedulable-reason.ts';
import type { World } from '../control-plane/world.ts';
import { NODE_NAME_KEY } from '../model/clone-node.ts';
import { groupBy, memo } from '../model/collections.ts';
import { refKey } from '../model/document.ts';
import type { ObjectRef } from '../model/document.ts';
import { NodeState } from '../model/node.ts';
import type { Node } from '../model/node.ts';
import { HOSTNAME } from '../model/objects.ts';
import { staysOnNode } from '../model/pod.ts';
import type { Pod, Template } from '../model/pod.ts';
import { seeded } from '../model/random.ts';
import { requiredNodeTerms } from '../model/selector.ts';
import { convergence } from '../scenario/converge.ts';
import { Loss } from '../scenario/loss.ts';
import { play } from '../scenario/run.ts';

export type Survive = 'node' | 'zone' | 'none';

export interface SizedLoss {
  /** `node-1` or `zone a`. */
  label: string;
  isZone: boolean;
  nodes: Node[];
}

/** A workload with a pod that has no node. */
export interface Shortfall {
  object: ObjectRef;
  /** The node or zone whose loss leaves the pod Pending. Null if it is Pending before any loss. */
  loss: string | null;
  /** Such as `cpu`, `memory`, `pods`, `anti-affinity` or `host ports`. */
  limitedBy: string;
  reason: string;
  /** Set where it misses this Requirement, and lacks no node. */
  requirement?: string;
}

/**
 * What a Pending pod says about the size being tested. `fails`: the size is too small. `hopeless`: no size would help.
 * `aside`: the cause is not the size, but is reported. `unrelated`: the pod is irrelevant and is not reported.
 */
export type PendingVerdict = 'fails' | 'hopeless' | 'aside' | 'unrelated';

export type PendingClassifier = (
  world: World,
  pod: Pod,
  loss: SizedLoss | undefined,
  unplaced: () => UnschedulableReason,
) => PendingVerdict;

export interface Trial {
  /** The first thing that failed. The trial stops there. */
  failure?: Shortfall;
  hopeless: Shortfall[];
  aside: Shortfall[];
  /** The workloads that some loss left Pending without failing the trial, by `refKey`. */
  excused: Set<string>;
}

export const NO_NODE_LEFT = 'surviving nodes';

const LIMITS: Record<string, string> = {
  InterPodAffinity: 'anti-affinity',
  PodTopologySpread: 'topology spread',
  NodePorts: 'host ports',
  NodeAffinity: 'node selector',
  TaintToleration: 'taints',
  NodeUnschedulable: NO_NODE_LEFT,
  NodeName: 'node name',
  PreFilter: 'scheduling preconditions',
};

export function isNodeAgent({ template }: Pod): boolean {
  return staysOnNode(template.workload);
}

/** Whether the pod can only ever run on one node, so that it cannot be rescheduled when that node is lost. */
export function isTiedToNode({ cluster: { storage } }: World, pod: Pod): boolean {
  const { spec, workload, claims } = pod.template;
  if (staysOnNode(workload) || (workload.spec?.template.spec?.nodeName !== undefined && !workload.controller.bare))
    return true;
  const volumeTerms = claims.flatMap((use) => {
    const claim = storage.claimOf(pod, use);
    return (claim && storage.volumeOf(claim))?.spec?.nodeAffinity?.required?.nodeSelectorTerms ?? [];
  });
  const named = [...(requiredNodeTerms(spec) ?? []), ...volumeTerms]
    .flatMap(({ matchExpressions = [], matchFields = [] }) => [...matchExpressions, ...matchFields])
    .some(({ key, operator, values }) => operator === 'In' && values?.length === 1 && NODE_NAME_KEY.test(key));
  return named || spec.nodeSelector?.[HOSTNAME] !== undefined;
}

/**
 * Whether the pod needs another node once its own is lost. No controller recreates a bare pod, and the scheduler would
 * put a pod that tolerates the unreachable taint back on the lost node.
 */
export function movesOnLoss(world: World, pod: Pod): boolean {
  const { template } = pod;
  const avoidsLostNodes = (world.scheduler.nodeSets.of(template).barredBy & NodeState.Unreachable) !== 0;
  return avoidsLostNodes && !pod.terminating && !template.workload.controller.bare && !isTiedToNode(world, pod);
}

export function lossesOf({ cluster }: World, survive: Survive): SizedLoss[] {
  const up = survive === 'none' ? [] : cluster.nodes.filter((node) => cluster.isUp(node));
  if (survive === 'node') return up.map((node) => ({ label: node.name, isZone: false, nodes: [node] }));
  return [...groupBy(up, ({ zone }) => zone)].flatMap(([zone, nodes]) =>
    zone === undefined ? [] : { label: `zone ${zone}`, isZone: true, nodes },
  );
}

function limitOf({ cluster, scheduler }: World, pod: Pod, { plugin, lacksCapacity }: UnschedulableReason): string {
  const nodes = [...scheduler.candidates(pod)].filter((index) => cluster.isUp(cluster.nodes[index]!));
  if (!lacksCapacity) {
    if (plugin === 'InterPodAffinity' && !pod.template.terms.some(({ anti, required }) => anti && required))
      return 'pod affinity';
    return LIMITS[plugin] ?? 'volumes';
  }
  const lacking = pod.template.requests.map(({ resource, amount }) => {
    const { name, allocatable, requested } = cluster.resources[resource]!;
    return { name, on: nodes.filter((index) => allocatable[index]! - requested[index]! < amount).length };
  });
  return lacking.sort((a, b) => b.on - a.on)[0]!.name;
}

/** Schedules every pod in one seeded run, then simulates each loss in turn. Each loss is undone afterwards. */
export function runTrial(world: World, survive: Survive, seed: number, classify: PendingClassifier): Trial {
  const { cluster } = world;
  const trial: Trial = { hopeless: [], aside: [], excused: new Set() };
  const listed = new Set<string>();
  const classifyPending = (pods: Iterable<Pod>, loss?: SizedLoss): void => {
    const seen = new Set<Template | Pod>();
    const known = new Map<Pod, UnschedulableReason>();
    for (const pod of pods) {
      if (seen.size === seen.add(pod.pinnedTo === undefined ? pod.template : pod).size) continue;
      const unplaced = (): UnschedulableReason => memo(known, pod, () => whyUnschedulable(world, pod));
      const object = pod.template.workload.ref;
      const verdict = classify(world, pod, loss, unplaced);
      const shortfall = (): Shortfall => ({
        object,
        loss: loss?.label ?? null,
        limitedBy: limitOf(world, pod, unplaced()),
        reason: unplaced().reason,
      });
      if (verdict === 'fails') return void (trial.failure = shortfall());
      trial.excused.add(refKey(object));
      if (verdict !== 'unrelated' && listed.size < listed.add(`${verdict} ${refKey(object)}`).size)
        trial[verdict].push(shortfall());
    }
  };
  play(world, convergence(world), { random: seeded(seed) });
  for (const [{ ref }, reason] of world.controllers.refusals())
    trial.aside.push({
      object: ref,
      loss: null,
      limitedBy: 'admission',
      reason: `the API server refuses the pod: ${reason}`,
    });
  classifyPending(cluster.pending);
  for (const loss of lossesOf(world, survive)) {
    if (trial.failure) break;
    world.trial(() => {
      const only = new Set(loss.nodes.flatMap(({ pods }) => pods).filter((pod) => movesOnLoss(world, pod)));
      const { problems } = play(world, [new Loss(world, loss.nodes, { only, outOfService: true })], {
        random: seeded(seed),
      });
      classifyPending(
        problems.flatMap((problem) => (problem.kind === 'pending' ? problem.pod : [])),
        loss,
      );
    });
  }
  return trial;
}
