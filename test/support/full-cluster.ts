import { settled } from '../../src/commands/plan.ts';
import { seeded } from '../../src/model/random.ts';
import { apart, deployment, inputOf, node, pdb, running } from './objects.ts';

interface Fullness {
  nodes: number;
  /** The millicores of each node. */
  cpu: number;
  priorities?: boolean;
  /** How many more workloads ask for room once the nodes are nearly full. */
  waiting?: number;
}

/** Running pods that mostly need nothing but cpu, on nodes that have little left. */
export function fullObjects(seed: number, { nodes, cpu, priorities = false, waiting = 2 }: Fullness): any[] {
  const below = seeded(seed);
  const pick = <T>(...choices: T[]) => choices[below(choices.length)]!;
  const free = new Map(Array.from({ length: nodes }, (_, at) => [`n${at}`, cpu]));
  const objects: any[] = [...free.keys()].map((name, at) => node(name, { cpu: `${cpu}m`, zone: `z${at % 3}` }));
  const target = nodes * cpu * pick(0.6, 0.75, 0.9);
  for (let [at, used, more] = [0, 0, below(waiting + 1)]; used < target || more-- > 0; at++) {
    const [name, size, replicas] = [`app${at}`, pick(200, 300, 500, 700), pick(1, 1, 2, 3)];
    const spec = {
      cpu: `${size}m`,
      ...(below(12) === 0 && apart(name)),
      ...(priorities && { priority: pick(0, 10, 20) }),
    };
    const hosts = Array.from({ length: used < target ? replicas : 0 }).flatMap(() => {
      const host = pick(...[...free.keys()].filter((each) => free.get(each)! >= size));
      if (host) free.set(host, free.get(host)! - size);
      return host ?? [];
    });
    used += size * replicas;
    const strategy = pick({}, {}, { rollingUpdate: { maxSurge: pick(0, 1), maxUnavailable: 1 } });
    objects.push(...running(deployment(name, replicas, spec, { strategy }), hosts));
    if (below(3) === 0) objects.push(pdb(name, { maxUnavailable: 1 }));
  }
  return objects;
}

export const fullWorld = (seed: number, fullness: Fullness) =>
  settled(inputOf(fullObjects(seed, fullness)), { seed }).world;
