import { compareText, groupBy, sum } from '../model/collections.ts';
import { refKey } from '../model/document.ts';
import type { Node } from '../model/node.ts';
import type { Workload } from '../model/pod.ts';
import { labelOf } from '../model/selector.ts';
import type { World } from './world.ts';

const QUORUM_ANNOTATION = 'stowage.dev/quorum';

/** On Nodes, `"true"` or `"false"`: says which hold etcd, where their roles do not. */
export const ETCD_ANNOTATION = 'stowage.dev/etcd';

export function majority(members: number): number {
  return Math.floor(members / 2) + 1;
}

function findEtcdNodes({ cluster, hooks }: World): Node[] {
  const said = (node: Node): string | undefined => labelOf(node.document.object.metadata.annotations, ETCD_ANNOTATION);
  if (cluster.nodes.some(said)) return cluster.nodes.filter((node) => said(node) === 'true');
  if (hooks.etcdNodes) return hooks.etcdNodes(cluster);
  const withRole = (...roles: string[]): Node[] =>
    cluster.nodes.filter((node) => node.roles.some((role) => roles.includes(role)));
  const dedicated = withRole('etcd');
  return dedicated.length > 0 ? dedicated : withRole('control-plane', 'controlplane', 'master', 'arbiter');
}

/** The nodes that hold the cluster's etcd. Without a word from the platform, it is taken to be stacked. */
export function etcdNodes(world: World): Node[] {
  return world.derived(findEtcdNodes);
}

export interface QuorumState {
  members: number;
  left: number;
  needed: number;
  holds: boolean;
}

/** Etcd's quorum if the given nodes go, on top of any that are down already. */
export function etcdQuorum(world: World, isLost: (node: Node) => boolean = () => false): QuorumState {
  const members = etcdNodes(world);
  const left = members.filter((node) => world.cluster.isUp(node) && !isLost(node)).length;
  const needed = world.hooks.fenced ? 1 : majority(members.length);
  return { members: members.length, left, needed, holds: members.length === 0 || left >= needed };
}

/** Workloads whose pods vote together. Findings about it are on the first. */
export interface Quorum {
  members: readonly Workload[];
  size: number;
  needed: number;
}

function votingKey({ ref, spec }: Workload): string | undefined {
  return spec?.operated?.quorum && `${ref.namespace} ${spec.operated.quorum.name}`;
}

function votingGroups({ cluster }: World): Map<string | undefined, Workload[]> {
  const voters = cluster.workloads.filter(votingKey).sort((a, b) => compareText(refKey(a.ref), refKey(b.ref)));
  return groupBy(voters, votingKey);
}

/** The quorum to which a workload belongs, by its kind or because it is marked as one: `"true"` is a majority. */
export function quorumOf(world: World, workload: Workload): Quorum | undefined {
  const mark =
    labelOf(workload.document?.object.metadata.annotations, QUORUM_ANNOTATION) ??
    labelOf(workload.spec?.template.metadata?.annotations, QUORUM_ANNOTATION);
  const own = workload.spec?.operated?.quorum;
  if (mark === undefined ? !own && !world.hooks.isQuorum?.(workload) : mark === 'false') return undefined;
  const voting = own
    ? world
        .derived(votingGroups)
        .get(votingKey(workload))!
        .filter(({ replicas }) => replicas > 0)
    : [];
  if (own && !voting.includes(workload)) return undefined;
  const members = own ? voting : [workload];
  const size = sum(members, ({ replicas }) => replicas);
  return { members, size, needed: Number(mark) >= 1 ? Number(mark) : (own?.needed ?? majority(size)) };
}

/** How many ready replicas a workload needs for its quorum, while the other members stay as they are now. */
export function quorumSize(world: World, workload: Workload): number | undefined {
  const quorum = quorumOf(world, workload);
  return quorum && Math.max(0, quorum.needed - sum(quorum.members, (each) => (each === workload ? 0 : each.ready)));
}
