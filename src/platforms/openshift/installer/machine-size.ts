import { instanceType } from '../../node-groups/instance-types.ts';
import type { Pool } from '../../topology/topology.ts';
import type { MachineSettings } from './install-config.ts';

/** Returns the CPU and memory of a machine, as far as the install-config gives them. */
export function machineSize(settings: MachineSettings, platform: string): Pick<Pool, 'cpu' | 'memory'> {
  const type = instanceType(settings.type);
  if (type) return { cpu: type.cpu, memory: `${type.memory}Gi` };
  const { cpus, coresPerSocket = 1, memoryMB, memoryMiB = memoryMB } = settings;
  // Nutanix counts sockets where vSphere counts threads.
  return {
    ...(cpus && { cpu: platform === 'nutanix' ? cpus * coresPerSocket : cpus }),
    ...(memoryMiB && { memory: `${memoryMiB}Mi` }),
  };
}
