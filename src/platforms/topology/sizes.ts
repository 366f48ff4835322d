import type { ResourceList } from '../../model/objects.ts';
import { amountOf } from '../../model/quantity.ts';
import type { Counts } from './derive.ts';
import type { Role } from './topology.ts';

const GI = 2 ** 30;

/** Threads, and gigabytes as OpenShift's documentation gives them. */
export interface Size {
  cpu: number;
  memory: number;
  disk: number;
}

/** The documented minimum for one node of a role. */
export function minimumSize(role: Role, { masters, arbiters, workers }: Counts): Size {
  if (role === 'Arbiter') return { cpu: 2, memory: 8, disk: 50 };
  if (role !== 'ControlPlane') return { cpu: 2, memory: 8, disk: 100 };
  return { cpu: masters + workers === 1 ? 8 : 4, memory: 16, disk: masters === 2 || arbiters > 0 ? 120 : 100 };
}

function reservedGibibytes(total: number): number {
  if (total <= 8) return 1;
  return Math.round(total <= 128 ? 1 + 0.06 * (total - 8) : 7.72 + 0.02 * (total - 120));
}

/** What OpenShift's kubelet leaves for pods, after the system's share and the 100Mi eviction threshold. */
export function afterReservation(role: Role, capacity: ResourceList): ResourceList {
  const [cpu, memory] = [amountOf('cpu', capacity['cpu']), amountOf('memory', capacity['memory'])];
  const fixed = role === 'ControlPlane' || role === 'Arbiter';
  const reservedCpu = fixed ? 500 : Math.max(500, Math.round(60 + 12 * (cpu / 1000 - 1)));
  const reservedMemory = (fixed ? 1 : reservedGibibytes(memory / GI)) * GI + 100 * 2 ** 20;
  return {
    ...capacity,
    cpu: `${Math.max(0, cpu - reservedCpu)}m`,
    memory: String(Math.max(0, memory - reservedMemory)),
  };
}
