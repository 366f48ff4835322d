// A DaemonSet's pods have no choice of node. Runs can still differ in which of them gets a node, and in their victims.
import type { World } from '../control-plane/world.ts';
import { unique } from '../model/collections.ts';
import type { Pod, Workload } from '../model/pod.ts';
import { preemptingUnderOnePdb } from '../scenario/contention.ts';
import type { Outcome } from '../scenario/outcome.ts';
import { partitionsOf } from '../verify/independence.ts';

/** The seeded placement. `movers` are the workloads that it had to schedule. */
export interface FirstPlacement {
  settled: Outcome;
  movers: readonly Workload[];
  /** The pods that it left Pending. */
  pending: readonly Pod[];
}

export interface Races {
  /** The workloads whose pods may end differently from run to run. */
  racing: Workload[];
  /** The partitions in which that happens. */
  partitions: ReadonlySet<unknown>;
}

function racingAgents(agents: readonly Workload[], { settled, pending }: FirstPlacement): readonly Workload[] {
  const outcomes = settled.workloads();
  const waiting = new Set(pending.map(({ template }) => template.workload));
  const active = agents.filter((agent) => (outcomes.get(agent)?.placed.size ?? 0) > 0);
  const stalled = agents.filter((agent) => outcomes.get(agent)?.problems.length);
  const left = agents.filter((agent) => waiting.has(agent));
  return active.length > 0 && left.length > 0 && unique([...active, ...left]).length > 1 ? agents : stalled;
}

/** The workloads among which the DaemonSets' pods have a choice of victims. */
function preemptedBy(world: World, agents: readonly Workload[], { settled }: FirstPlacement): Workload[] {
  if (![...settled.workloads().values()].some(({ lost }) => lost.size > 0)) return [];
  const { cluster, controllers, scheduler } = world;
  return world.trial(() => {
    for (const agent of agents) controllers.reconcile(agent);
    const waiting = agents.flatMap(({ pods }) => [...pods].filter((pod) => cluster.pending.has(pod)));
    const byOrder = preemptingUnderOnePdb(world, waiting);
    const victims = waiting.flatMap((pod) => {
      const ways = scheduler.feasible(pod).length === 0 ? scheduler.preemptions(pod) : [];
      const others = ways.length > 0 ? (byOrder.get(pod) ?? []) : [];
      return [...others, ...(ways.length > 1 ? ways.flatMap((way) => way.victims) : [])];
    });
    return victims.map(({ template }) => template.workload);
  });
}

/** Call it with the pods still unplaced. */
export function daemonSetRaces(world: World, first: FirstPlacement): Races {
  const agents = first.movers.filter(({ controller }) => controller.perNode);
  const racing = unique([...racingAgents(agents, first), ...preemptedBy(world, agents, first)]);
  const contested = first.pending.flatMap(({ template, pinnedTo }) =>
    racing.includes(template.workload) ? (world.cluster.node(pinnedTo) ?? []) : [],
  );
  return { racing, partitions: new Set([...racing, ...contested].map(world.derived(partitionsOf))) };
}
