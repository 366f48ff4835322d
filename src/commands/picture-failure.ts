import { describeRefusal } from '../control-plane/apiserver/eviction.ts';
import { etcdQuorum } from '../control-plane/etcd-quorum.ts';
import { quorumSize } from '../control-plane/quorum.ts';
import type { QuorumState } from '../control-plane/etcd-quorum.ts';
import type { World } from '../control-plane/world.ts';
import { groupBy, tally } from '../model/collections.ts';
import type { Node } from '../model/node.ts';
import { staysOnNode } from '../model/pod.ts';
import type { Pod, Workload } from '../model/pod.ts';
import { seeded } from '../model/random.ts';
import { Drain } from '../scenario/drain.ts';
import { Loss, whyNotReplaced } from '../scenario/loss.ts';
import { NOTHING } from '../scenario/outcome.ts';
import type { Problem, WorkloadOutcome } from '../scenario/outcome.ts';
import { play, recording } from '../scenario/run.ts';

/** What becomes of a workload, worst first. `gap` is down only until its replacements run. */
export const IMPACTS = ['blocks', 'down', 'degraded', 'gap', 'holds'] as const;
export type Impact = (typeof IMPACTS)[number];

export interface Effect {
  workload: Workload;
  impact: Impact;
  /** Its ready pods that are not touched. */
  kept: number;
  /** Its pods that must go, by what becomes of them. */
  moved: Pod[];
  stranded: Pod[];
  blocked: Pod[];
  /** How many replacements are scheduled to each node. */
  landed: Map<Node, number>;
  /** Why some are stranded or blocked. */
  reason: string | undefined;
  /** In a loss, when its pods are given up on. */
  afterSeconds: number | undefined;
}

export interface PlayedFailure {
  action: 'drain' | 'lose';
  /** A node's name, or a zone's. */
  name: string;
  isZone: boolean;
  nodes: readonly Node[];
  quorum: QuorumState;
  /** False where the failure is too large to reschedule, so that only what it takes is known. */
  played: boolean;
  /** Worst first. */
  effects: Effect[];
}

export type FailureTarget = Pick<PlayedFailure, 'action' | 'name' | 'isZone' | 'nodes'>;

/** Pods times nodes. Past this, placing every replacement would take longer than the check itself. */
const MOST_WORK = 10_000_000;

export function isMovable({ template: { workload }, terminating }: Pod): boolean {
  return !terminating && !staysOnNode(workload);
}

/** The kind that owns a pod without being its controller, as a CatalogSource does. */
function looseOwner({ controller, document }: Workload): string | undefined {
  return controller.bare ? document?.object.metadata.ownerReferences?.[0]?.kind : undefined;
}

function impactOf(world: World, effect: Omit<Effect, 'impact'>, isProtected: boolean): Impact {
  const { workload, kept, moved, stranded, blocked } = effect;
  const needed = quorumSize(world, workload) ?? 1;
  if (blocked.length > 0) return 'blocks';
  if (stranded.length > 0) return kept + moved.length < needed ? 'down' : 'degraded';
  return kept < needed && !isProtected ? 'gap' : 'holds';
}

function reasonOf(world: World, { action }: FailureTarget, pod: Pod, problems: readonly Problem[]): string {
  for (const problem of problems) {
    if (problem.kind === 'blocked') return describeRefusal(problem.refusal);
    if (problem.kind === 'pending') return problem.unplaced.reason;
  }
  if (action === 'lose' && !etcdQuorum(world).holds) return 'nothing is rescheduled without a quorum';
  return (action === 'lose' && whyNotReplaced(world, pod)) || 'nothing replaces it';
}

/** `pods` are those of one workload that must go. Without an outcome, the failure was not played and all are taken to move. */
function effectOn(
  world: World,
  target: FailureTarget,
  pods: Pod[],
  outcome: WorkloadOutcome | undefined,
): Omit<Effect, 'impact' | 'afterSeconds'> {
  const { workload } = pods[0]!.template;
  const { placed, problems } = outcome ?? { placed: new Map<Pod, Node>(), problems: [] };
  const landed = new Map<Node, number>();
  for (const node of placed.values()) tally(landed, node);
  const blocked = problems.flatMap((problem) => (problem.kind === 'blocked' ? problem.pod : []));
  const gone = pods.filter((pod) => !blocked.includes(pod));
  const owner = etcdQuorum(world).holds ? looseOwner(workload) : undefined;
  const replaced = outcome && !owner ? placed.size : gone.length;
  const isShort = blocked.length > 0 || gone.length > replaced;
  const going = new Set(pods);
  return {
    workload,
    kept: [...workload.pods].filter((pod) => pod.ready && !placed.has(pod) && !going.has(pod)).length,
    moved: gone.slice(0, replaced),
    stranded: gone.slice(replaced),
    blocked,
    landed,
    reason: isShort ? reasonOf(world, target, pods[0]!, problems) : owner && `its ${owner} is taken to replace it`,
  };
}

function worstFirst(a: Effect, b: Effect): number {
  return IMPACTS.indexOf(a.impact) - IMPACTS.indexOf(b.impact) || b.workload.replicas - a.workload.replicas;
}

/** One seeded run of a drain or a loss, told workload by workload. */
export function playFailure(world: World, target: FailureTarget, seed: number): PlayedFailure {
  const { cluster } = world;
  const { action, nodes } = target;
  const out = new Set(nodes);
  const leaving = nodes.flatMap(({ pods }) => pods.filter(isMovable));
  const quorum = etcdQuorum(world, (node) => action === 'lose' && out.has(node));
  const played = !quorum.holds || leaving.length * cluster.nodes.length <= MOST_WORK;
  const phase = action === 'drain' ? new Drain(world, nodes[0]!) : new Loss(world, nodes);

  const effects = world.trial(() =>
    recording(world, (events) => {
      const outcomes = played ? play(world, [phase], { random: seeded(seed) }).workloads() : NOTHING.workloads();
      const disrupted = [...outcomes.values()].flatMap(({ lost }) =>
        [...lost.keys()].filter((pod) => !out.has(pod.node!)),
      );
      const times = new Map(events.flatMap(({ action: what, pod, at }) => (what === 'delete' ? [[pod, at]] : [])));
      const byWorkload = groupBy([...leaving, ...disrupted], ({ template }) => template.workload);
      return [...byWorkload].map(([workload, pods]): Effect => {
        const effect = { ...effectOn(world, target, pods, outcomes.get(workload)), afterSeconds: times.get(pods[0]) };
        const isProtected = action === 'drain' && (pods[0]!.template.pdbs[0]?.status().desired ?? 0) > 0;
        return { ...effect, impact: impactOf(world, effect, isProtected) };
      });
    }),
  );
  return { ...target, quorum, played, effects: effects.sort(worstFirst) };
}
