import type { Plan } from '../../commands/plan.ts';
import { compareText, groupBy, unique } from '../../model/collections.ts';
import { listOf } from '../../model/words.ts';
import { table } from './table.ts';
import type { TextStyle } from './terminal.ts';

/** Which hosted control planes share which nodes. */
export function hostedLines({ hostedControlPlanes }: Plan, style: TextStyle): string[] {
  if (hostedControlPlanes.length === 0) return [];
  const most = style.verbose ? Infinity : 4;
  const placements = hostedControlPlanes.flatMap(({ namespace, nodes }) => nodes.map((node) => ({ namespace, node })));
  const onNode = groupBy(placements, ({ node }) => node);
  const tenants = (node: string): string[] => onNode.get(node)!.map(({ namespace }) => namespace);
  const planes = hostedControlPlanes.map(({ namespace, nodes, pods, pending }) => [
    namespace,
    pending > 0 ? `${pods} (${pending} Pending)` : String(pods),
    listOf(nodes, most) || '-',
    listOf(
      unique(nodes.flatMap(tenants))
        .filter((other) => other !== namespace)
        .sort(compareText),
      most,
    ) || '-',
  ]);
  const groups = [...groupBy([...onNode.keys()].sort(compareText), (node) => tenants(node).join()).values()];
  const shared = groups.map((nodes) => [listOf(nodes, most), listOf(tenants(nodes[0]!), most)]);
  return [
    '',
    ...table(['HOSTED CONTROL PLANE', 'PODS', 'NODES', 'SHARES NODES WITH'], planes, style),
    ...(planes.length > 1 && shared.length > 0
      ? ['', ...table(['NODES', 'HOSTED CONTROL PLANES'], shared, style)]
      : []),
  ];
}
