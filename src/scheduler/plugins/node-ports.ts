import { podName } from '../../model/pod.ts';
import type { HostPort, Pod } from '../../model/pod.ts';
import type { Context, FilterPlugin } from '../framework.ts';

function clash(a: HostPort, b: HostPort): boolean {
  return a.key === b.key && (a.ip === b.ip || a.ip === '0.0.0.0' || b.ip === '0.0.0.0');
}

export function nodePorts({ cluster }: Context): FilterPlugin {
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
      plugin: 'NodePorts',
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
