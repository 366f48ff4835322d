import type { NodeGroup } from '../model/node-group.ts';
import type { Node } from '../model/node.ts';
import { hasLabels, labelOf, parseLabels } from '../model/selector.ts';
import { POOL_ANNOTATION } from './topology/nodes.ts';
import { isArbiter, isMaster } from './topology/roles.ts';

/** The pool of the Topology that the node was generated from, if it was. */
export function annotatedPool({ document }: Node): string | undefined {
  return labelOf(document.object.metadata.annotations, POOL_ANNOTATION);
}

/** The name of the node's pool: its Topology pool, or else its most specific role. */
export function poolOf(node: Node): string {
  const role = isArbiter(node)
    ? 'arbiter'
    : isMaster(node)
      ? 'control-plane'
      : node.roles.find((each) => each !== 'worker');
  return annotatedPool(node) ?? role ?? 'worker';
}

/** The nodes of a pool, which is given as the name of a pool or node group, a node role or `LABEL=VALUE`. */
export function nodesInPool(nodes: readonly Node[], name: string, groups: readonly NodeGroup[] = []): Node[] {
  const members = new Set(groups.find((group) => group.name === name)?.members);
  if (members.size > 0) return nodes.filter((node) => members.has(node.name));
  if (name.includes('=')) return nodes.filter(({ labels }) => hasLabels(parseLabels(name), labels));
  const pooled = nodes.filter((node) => annotatedPool(node) === name);
  if (pooled.length > 0) return pooled;
  if (name === 'master' || name === 'control-plane') return nodes.filter(isMaster);
  // Masters and infra nodes often have the worker role too, and are the pool only if no other node is.
  const own = nodes.filter((node) => poolOf(node) === name || (name === 'worker' && node.roles.join() === name));
  return own.length > 0 ? own : nodes.filter(({ roles }) => roles.includes(name));
}

/** Lists all of the node's roles for display, such as `master, worker`. */
export function describeRoles({ roles }: Node): string {
  const own = roles.includes('master') ? roles.filter((role) => role !== 'control-plane') : roles;
  return own.join(', ') || 'node';
}
