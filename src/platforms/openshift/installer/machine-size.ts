import type { Pool } from '../../topology/topology.ts';
import type { MachineSettings } from './install-config.ts';

/** Gibibytes for each thread, by the letter or word that names an instance family. */
const MEMORY_PER_THREAD: Record<string, number> = { c: 2, m: 4, r: 8, D: 4, E: 8, standard: 4, highmem: 8 };

/** The general families of AWS, Azure and Google Cloud, whose names give their size. */
function parseInstanceType(type: string): [family: string, threads: number] | undefined {
  const aws = /^([cmr])[5-8][a-z-]*\.(?:(\d*)(x))?large$/.exec(type);
  if (aws) return [aws[1]!, aws[3] ? 4 * Number(aws[2] || 1) : 2];
  const other =
    /^Standard_([DE])(\d+)[adps]*_v[3-6]$/.exec(type) ?? /^[ent]2[ad]?-(standard|highmem)-(\d+)$/.exec(type);
  return other ? [other[1]!, Number(other[2])] : undefined;
}

/** Returns the CPU and memory of a machine, as far as the install-config gives them. */
export function machineSize(settings: MachineSettings, platform: string): Pick<Pool, 'cpu' | 'memory'> {
  const [family, threads] = parseInstanceType(settings.type ?? '') ?? [];
  if (family && threads) return { cpu: threads, memory: `${threads * MEMORY_PER_THREAD[family]!}Gi` };
  const { cpus, coresPerSocket = 1, memoryMB, memoryMiB = memoryMB } = settings;
  // Nutanix counts sockets where vSphere counts threads.
  return {
    ...(cpus && { cpu: platform === 'nutanix' ? cpus * coresPerSocket : cpus }),
    ...(memoryMiB && { memory: `${memoryMiB}Mi` }),
  };
}
