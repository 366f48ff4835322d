import { groupBy } from '../model/collections.ts';
import { type Node, NodeState } from '../model/node.ts';
import type { NodeSelectorTerm } from '../model/objects.ts';
import type { Pod } from '../model/pod.ts';
import type { VolumeObject } from '../model/storage.ts';
import { barringTaints, formatTaint, isConditionTaint } from '../model/taints.ts';
import { count, listOf } from '../model/words.ts';
import { claimsOf, reaches } from '../scheduler/claims.ts';
import type { Plugin } from '../scheduler/framework.ts';
import { volumeZoneConflict } from '../scheduler/volume-zones.ts';
import { type Obstacle, obstacleToGrowth } from './autoscaler/obstacle.ts';
import { type Closest, closestNodes, NAMED, outsized } from './closest-nodes.ts';
import { kubeletRefusal } from './kubelet.ts';
import type { World } from './world.ts';

/** Why a pod has no node, taken down while the cluster is still in that state. */
export interface UnschedulableReason {
  /** The nearest miss in plain words, with the nodes and numbers that the scheduler's message hides. */
  reason: string;
  /** The plugin behind `reason`. */
  plugin: string;
  tests?: Plugin['tests'];
  /** Whether some node would take the pod if it had the free capacity. */
  lacksCapacity: boolean;
  /** The resources of which it asks more than any open node has when empty. Evicting other pods cannot help then. */
  tooLarge?: string[];
  /** Whether the only nodes that are large enough, or have its volume, have a taint that it does not tolerate. */
  untolerated?: boolean;
  /** A bound volume that is on one node, so that a new node cannot help. `node` is absent if that node is gone. */
  localVolume?: { name: string; node: string | undefined };
  /** Why no autoscaler adds a node for it. `reason` says so too. */
  growth?: Obstacle;
  pod: Pod;
}

type Miss = Pick<UnschedulableReason, 'reason' | 'plugin' | 'tests' | 'tooLarge' | 'untolerated'>;

/** The labels by which the drivers of local volumes name a node. */
const NODE_LABEL = /(^|[/.-])(hostname|node|nodename|nodeid|node-name)$/i;

function isLocal({ spec }: VolumeObject): boolean {
  const terms = spec?.nodeAffinity?.required?.nodeSelectorTerms ?? [];
  const namesNode = ({ matchExpressions = [], matchFields = [] }: NodeSelectorTerm): boolean =>
    matchFields.some(({ operator }) => operator === 'In') ||
    matchExpressions.some(({ key, operator }) => operator === 'In' && NODE_LABEL.test(key));
  return terms.length > 0 && terms.every(namesNode);
}

function localVolumeOf({ cluster }: World, pod: Pod): UnschedulableReason['localVolume'] {
  const claims = pod.template.claims.length > 0 ? claimsOf(cluster.storage, pod) : undefined;
  const volume = claims && !('refusal' in claims) ? claims.bound.find(isLocal) : undefined;
  return volume && { name: volume.metadata.name, node: cluster.nodes.find((node) => reaches(volume, node))?.name };
}

function likewise({ first, count: all }: Closest): string {
  if (all < 2) return '';
  return ` (likewise ${all > NAMED ? count(all - 1, 'other node') : listOf(first.slice(1).map(({ name }) => name))})`;
}

/** Says why those of the nodes that are closed only for now take no pod. Undefined if there is none. */
function awayForNow({ cluster }: World, pod: Pod, nodes: readonly Node[]): string | undefined {
  const stateOf = (node: Node): string =>
    !cluster.isUp(node) ? 'down' : cluster.is(node, NodeState.Cordoned) ? 'cordoned' : 'unhealthy';
  const away = nodes.filter((node) =>
    barringTaints(pod.template.spec.tolerations, node.taints).every(isConditionTaint),
  );
  if (away.length === 0) return undefined;
  return [...groupBy(away, stateOf)]
    .map(([state, own]) => `${own[0]!.name} is ${state}${likewise({ first: own, count: own.length })}`)
    .join(', ');
}

/** Where no open node could ever take the pod, the closest is a closed one that could. */
function closedMiss(world: World, pod: Pod, suits: (node: number) => boolean, only: string): Partial<Miss> | undefined {
  const { cluster, scheduler } = world;
  const { selected, tolerated, barredBy } = scheduler.nodeSets.of(pod.template);
  const isClosed = (index: number): boolean => !tolerated[index] || (cluster.state[index]! & barredBy) !== 0;
  const nodes = cluster.nodes.filter(({ index }) => selected[index] && isClosed(index) && suits(index));
  if (!nodes[0] || pod.pinnedTo !== undefined) return undefined;
  const away = awayForNow(world, pod, nodes);
  if (away) return { reason: `${away}, and ${only}` };
  const taints = listOf(barringTaints(pod.template.spec.tolerations, nodes[0].taints).map(formatTaint));
  return { reason: `on ${nodes[0].name}, it does not tolerate ${taints}, and ${only}`, untolerated: true };
}

function nearestMiss(world: World, pod: Pod): Miss {
  if (pod.nodeName !== undefined) return { reason: kubeletRefusal(world, pod) ?? '', plugin: 'NodeName' };
  const { cluster, scheduler } = world;
  const conflict = volumeZoneConflict(cluster.storage, pod);
  if (conflict) return { reason: conflict, plugin: 'VolumeConflict' };
  const found = scheduler.nearestMiss(pod);
  if ('refusal' in found) return { reason: found.refusal, plugin: 'PreFilter' };
  const { filter, nodes } = found;
  const { name: plugin, tests } = filter.plugin;
  // A cordon or an outage passes, so such a node came closer than one that is tainted for good.
  const away =
    tests === 'taints' &&
    awayForNow(
      world,
      pod,
      Array.from(nodes, (index) => cluster.nodes[index]!),
    );
  if (away) return { reason: `${away}, and it may run nowhere else`, plugin: 'NodeUnschedulable' };

  const closest = closestNodes(cluster, pod, filter, nodes);
  const first = closest.first[0]!;
  const details = filter.reject(first).details().join(' and ');
  const miss = { reason: `on ${first.name}, ${details}${likewise(closest)}`, plugin, tests };
  const local = tests === 'volume-reach' && localVolumeOf(world, pod);
  if (local) {
    const only = `its volume ${local.name} is on no other node`;
    return { ...miss, ...closedMiss(world, pod, scheduler.volumesReach(pod), only) };
  }
  const tooLarge = tests === 'capacity' ? outsized(cluster, pod, first.index) : [];
  if (tooLarge.length === 0) return miss;
  const reach = scheduler.volumesReach(pod);
  const suits = (node: number): boolean => outsized(cluster, pod, node).length === 0 && reach(node);
  const only = `no other node that it may use has enough ${listOf(tooLarge)}`;
  return { ...miss, tooLarge, ...closedMiss(world, pod, suits, only) };
}

const newShortages = (): Map<string | undefined, Miss> => new Map();

/** Thousands of pods in a full cluster have the same few sizes. */
function sharedMiss(world: World, pod: Pod): Miss {
  const [known, size] = [world.current(newShortages), world.scheduler.sizeKey(pod)];
  const miss = known.get(size) ?? nearestMiss(world, pod);
  if (size && miss.tests === 'capacity' && !miss.tooLarge) known.set(size, miss);
  return miss;
}

export function whyUnschedulable(world: World, pod: Pod): UnschedulableReason {
  const miss = sharedMiss(world, pod);
  const growth = ['PreFilter', 'VolumeConflict'].includes(miss.plugin) ? undefined : obstacleToGrowth(world, pod);
  const { plugin, tests, tooLarge, untolerated } = miss;
  const reason = growth ? `${miss.reason}; no node is added, as ${growth.reason}` : miss.reason;
  const localVolume = localVolumeOf(world, pod);
  return {
    reason,
    plugin,
    tests,
    lacksCapacity: tests === 'capacity',
    tooLarge,
    untolerated,
    localVolume,
    growth,
    pod,
  };
}

/** The scheduler's whole message, or the kubelet's for a pod that skips the scheduler. It costs far more than the reason. */
export function unschedulableMessage(world: World, pod: Pod): string {
  return pod.nodeName === undefined ? world.scheduler.failure(pod).message : (kubeletRefusal(world, pod) ?? '');
}
