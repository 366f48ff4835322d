// Derives OpenShift's controlPlaneTopology and infrastructureTopology from node counts, as the installer does.
import { nodesWithRole } from './topology.ts';
import type { Pool, TopologySpec, TopologyStatus } from './topology.ts';

export const HIGHLY_AVAILABLE = 'HighlyAvailable';
export const WITH_ARBITER = 'HighlyAvailableArbiter';
export const DUAL_REPLICA = 'DualReplica';
export const SINGLE_REPLICA = 'SingleReplica';
export const EXTERNAL = 'External';

export interface Counts {
  masters: number;
  arbiters: number;
  workers: number;
}

export function countsOf(pools: readonly Pool[]): Counts {
  return {
    masters: nodesWithRole(pools, 'ControlPlane'),
    arbiters: nodesWithRole(pools, 'Arbiter'),
    workers: nodesWithRole(pools, 'Worker', 'Infra'),
  };
}

export function controlPlaneTopology({ masters, arbiters }: Counts): string {
  if (masters < 2) return masters === 0 ? EXTERNAL : SINGLE_REPLICA;
  if (arbiters > 0) return WITH_ARBITER;
  return masters === 2 ? DUAL_REPLICA : HIGHLY_AVAILABLE;
}

/** Infrastructure pods run on the workers, even if there is only one. With no workers they run on the masters. */
export function infrastructureTopology({ masters, workers }: Counts): string {
  return (workers || masters) > 1 ? HIGHLY_AVAILABLE : SINGLE_REPLICA;
}

/** The status that the installer would give a cluster with these pools. */
export function deriveStatus({ platform, pools, mastersSchedulable, fencing }: TopologySpec): TopologyStatus {
  const counts = countsOf(pools);
  const controlPlane = controlPlaneTopology(counts);
  return {
    controlPlaneTopology: controlPlane,
    infrastructureTopology: infrastructureTopology(counts),
    mastersSchedulable: mastersSchedulable ?? counts.workers === 0,
    // OpenShift has no two-node shape without fencing.
    fenced: controlPlane === DUAL_REPLICA && (fencing ?? platform !== 'Kubernetes'),
  };
}
