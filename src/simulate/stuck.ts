import { groupBy } from '../model/collections.ts';
import type { Pod } from '../model/pod.ts';
import { count, listOf } from '../model/words.ts';
import { NODE_RESOURCES_FIT } from '../scheduler/plugins/node-resources-fit.ts';
import { kubeletRefusal } from './scheduling.ts';
import type { World } from './world.ts';

/** Why a pod has no node, taken down while the cluster is still in that state. */
export interface Stuck {
  /** The scheduler's whole message. */
  message: string;
  /** The nearest miss in plain words, with the nodes and numbers that the message hides. */
  reason: string;
  /** The plugin behind `reason`. */
  plugin: string;
  /** Whether some node would take the pod if only it had room. */
  shortOfRoom: boolean;
}

/** Filters run in this order, so a node that fails a later one came closer. */
const ORDER = [
  'NodeUnschedulable',
  'TaintToleration',
  'NodeAffinity',
  'NodePorts',
  'VolumeRestrictions',
  'NodeVolumeLimits',
  'VolumeBinding',
  'VolumeZone',
  'PodTopologySpread',
  'InterPodAffinity',
  NODE_RESOURCES_FIT,
];

export function whyStuck(world: World, pod: Pod): Stuck {
  const { cluster, scheduler } = world;
  if (pod.nodeName !== undefined) {
    const message = kubeletRefusal(world, pod) ?? '';
    return { message, reason: message, plugin: 'NodeName', shortOfRoom: false };
  }
  const { message, summary, rejections } = scheduler.failure(pod);
  if (rejections.length === 0)
    return {
      message,
      reason: summary.replace(/^0\/\d+ nodes are available: |\.$/g, ''),
      plugin: 'PreFilter',
      shortOfRoom: false,
    };

  // A full node may fail a later filter too, and then room is not what the pod lacks.
  const roomless = scheduler.rejections(pod, NODE_RESOURCES_FIT);
  const nodes = cluster.nodes.filter((node) => pod.pinnedTo === undefined || node.name === pod.pinnedTo);
  const verdicts = nodes.map((node) => {
    const own = ('refusal' in roomless ? undefined : roomless[node.index]) ?? rejections[node.index]!;
    // Where the selector matches, the taint is the nearer miss.
    const selected = scheduler.nodeSets.of(pod.template).selected[node.index] === 1;
    const early = ORDER.indexOf(own.plugin) <= ORDER.indexOf('NodeAffinity');
    const rank = early
      ? selected
        ? ORDER.indexOf(own.plugin) / 10 + 1
        : ORDER.indexOf(own.plugin) / 10
      : ORDER.indexOf(own.plugin);
    return { node, rejection: own, rank };
  });
  const byRank = groupBy(verdicts, ({ rank }) => rank);
  const nearest = byRank.get(Math.max(...byRank.keys())) ?? [];
  const [first] = nearest;
  if (!first) return { message, reason: summary, plugin: 'NodeAffinity', shortOfRoom: false };
  const others = nearest.slice(1).map(({ node }) => node.name);
  const likewise =
    others.length === 0 ? '' : ` (likewise ${others.length > 2 ? count(others.length, 'other node') : listOf(others)})`;
  const { plugin, details } = first.rejection;
  const reason = `on ${first.node.name}, ${details().join(' and ')}${likewise}`;
  return { message, reason, plugin, shortOfRoom: plugin === NODE_RESOURCES_FIT };
}
