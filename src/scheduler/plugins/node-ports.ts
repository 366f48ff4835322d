import { podName } from '../../model/pod.ts';
import type { HostPort, Pod, Template } from '../../model/pod.ts';
import { STATIC } from '../declaration.ts';
import type { Context, FilterPlugin, Plugin } from '../framework.ts';

function clash(a: HostPort, b: HostPort): boolean {
  return a.key === b.key && (a.ip === b.ip || a.ip === '0.0.0.0' || b.ip === '0.0.0.0');
}

function filter({ cluster }: Context): FilterPlugin {
  return ({ template: { ports } }) => {
    if (ports.length === 0) return undefined;
    const taken = new Map<number, { port: HostPort; holder: Pod }>();
    for (const port of ports) {
      for (const holder of cluster.holdersOf(port.key)) {
        const node = holder.node!.index;
        if (!taken.has(node) && holder.template.ports.some((held) => clash(held, port)))
          taken.set(node, { port, holder });
      }
    }
    return {
      passes: (node) => !taken.has(node),
      reject: (node) => {
        const { port, holder } = taken.get(node.index)!;
        return {
          reasons: ["node(s) didn't have free ports for the requested pod ports"],
          resolvable: true,
          details: () => [`host port ${port.key} is held by ${podName(holder)}`],
        };
      },
    };
  };
}

const portKeys = ({ ports }: Template): string[] => ports.map(({ key }) => key);

export const nodePorts: Plugin = {
  name: 'NodePorts',
  filter,
  kubelet: true,
  declares: {
    ...STATIC,
    scope: 'node',
    holds: portKeys,
    watches: portKeys,
    constraints: ({ template }, passes, cluster) =>
      portKeys(template).map((key) => ({
        kind: 'exclusion',
        cause: 'host ports',
        passes: passes!,
        key,
        occupied: cluster.holdersOf(key).size,
      })),
    reads: () => () => undefined,
  },
};
