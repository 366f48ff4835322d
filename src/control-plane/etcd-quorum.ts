import { type Node, NodeState } from '../model/node.ts';
import { labelOf } from '../model/selector.ts';
import type { World } from './world.ts';

/** On Nodes, `"true"` or `"false"`: says which hold etcd, where their roles do not. */
export const ETCD_ANNOTATION = 'stowage.dev/etcd';

export function majority(members: number): number {
  return Math.floor(members / 2) + 1;
}

function etcdNodesEver({ cluster, hooks }: World): Node[] {
  const said = (node: Node): string | undefined => labelOf(node.document.object.metadata.annotations, ETCD_ANNOTATION);
  if (cluster.nodes.some(said)) return cluster.nodes.filter((node) => said(node) === 'true');
  if (hooks.etcdNodes) return hooks.etcdNodes(cluster);
  const withRole = (...roles: string[]): Node[] =>
    cluster.nodes.filter((node) => node.roles.some((role) => roles.includes(role)));
  const dedicated = withRole('etcd');
  return dedicated.length > 0 ? dedicated : withRole('control-plane', 'controlplane', 'master', 'arbiter');
}

function findEtcdNodes(world: World): Node[] {
  return etcdNodesEver(world).filter((node) => !world.cluster.is(node, NodeState.Deleted));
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
