import type { ResourceList } from '../../model/objects.ts';
import { amountOf } from '../../model/quantity.ts';
import type { Counts } from './derive.ts';
import type { Role, TopologyStatus } from './topology.ts';
import { sum } from '../../model/collections.ts';
import { isBefore } from '../openshift/config.ts';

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

/** Since OpenShift 4.22, a single node needs only 4 CPUs. */
export function supportedSize(role: Role, counts: Counts, version: string | undefined): Size {
  const minimum = minimumSize(role, counts);
  return isBefore(version, 22) ? minimum : { ...minimum, cpu: Math.min(minimum.cpu, 4) };
}

function reservedGibibytes(total: number): number {
  if (total <= 8) return 1;
  return Math.round(total <= 128 ? 1 + 0.06 * (total - 8) : 7.72 + 0.02 * (total - 120));
}

/** Millicores and bytes that pods cannot request. */
export interface Reservation {
  cpu: number;
  memory: number;
  /** The hard eviction threshold for memory. The default is 100Mi. */
  eviction?: number;
}

export const FIXED_RESERVATION: Reservation = { cpu: 500, memory: GI };

export function autoSized(capacity: ResourceList): Reservation {
  const [cpu, memory] = [amountOf('cpu', capacity['cpu']), amountOf('memory', capacity['memory'])];
  return { cpu: Math.max(500, Math.round(60 + 12 * (cpu / 1000 - 1))), memory: reservedGibibytes(memory / GI) * GI };
}

/** OpenShift sizes the reservation of workers by their capacity from 4.21 on, and that of hosted ones from 4.23. */
export function openShiftReservation(
  role: Role,
  capacity: ResourceList,
  { status, version }: { status: TopologyStatus; version?: string },
): Reservation {
  if (role === 'ControlPlane' && status.fenced) return { ...FIXED_RESERVATION, memory: 1.5 * GI };
  const isFixed =
    role === 'ControlPlane' ||
    role === 'Arbiter' ||
    isBefore(version, status.controlPlaneTopology === 'External' ? 23 : 21);
  return isFixed ? FIXED_RESERVATION : autoSized(capacity);
}

/** What the kubelet leaves for pods. Huge pages come out of memory. */
export function afterReservation(
  capacity: ResourceList,
  { cpu, memory, eviction = 100 * 2 ** 20 }: Reservation,
): ResourceList {
  const pages = sum(Object.entries(capacity), ([name, amount]) =>
    name.startsWith('hugepages-') ? amountOf('memory', amount) : 0,
  );
  if (cpu + memory + eviction + pages === 0) return capacity;
  return {
    ...capacity,
    cpu: `${Math.max(0, amountOf('cpu', capacity['cpu']) - cpu)}m`,
    memory: String(Math.max(0, amountOf('memory', capacity['memory']) - memory - eviction - pages)),
  };
}
