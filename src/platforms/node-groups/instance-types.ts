// The size of a cloud's machine, from the rules by which the cloud names it.
import type { Labels, ResourceList } from '../../model/objects.ts';

export interface InstanceType {
  name: string;
  cpu: number;
  /** Gibibytes. */
  memory: number;
  gpus: number;
  architecture: 'amd64' | 'arm64';
  /** What Karpenter calls its family, category and so on. */
  labels: Labels;
}

export const INSTANCE_TYPE = 'node.kubernetes.io/instance-type';
export const GPU = 'nvidia.com/gpu';

/** Gibibytes for each thread, by the letter or word that names a family. */
const PER_THREAD: Record<string, number> = {
  c: 2,
  m: 4,
  r: 8,
  i: 8,
  t: 4,
  g: 4,
  D: 4,
  E: 8,
  F: 2,
  standard: 4,
  highmem: 8,
  highcpu: 1,
};
/** The burstable sizes that have two threads and less memory than their rule gives. */
const SMALL_BURSTABLE: Record<string, number> = { micro: 1, small: 2, medium: 4 };
/** The families g4dn, g5 and g6 have one GPU, except at these sizes. */
const GPUS: Record<string, number> = { '12xlarge': 4, '24xlarge': 4, '48xlarge': 8 };
const AWS_SIZES = ['large', 'xlarge', '2xlarge', '4xlarge', '8xlarge', '12xlarge', '16xlarge', '24xlarge', '48xlarge'];

function awsSize(category: string, size: string): { cpu: number; memory: number } | undefined {
  if (category === 't' && size in SMALL_BURSTABLE) return { cpu: 2, memory: SMALL_BURSTABLE[size]! };
  const [, times] = /^(\d*)xlarge$/.exec(size) ?? [];
  const cpu = times === undefined ? { medium: 1, large: 2 }[size] : 4 * Number(times || 1);
  return cpu === undefined ? undefined : { cpu, memory: cpu * PER_THREAD[category]! };
}

function aws(name: string): InstanceType | undefined {
  const [, family, size = ''] = /^((?:[cmr][5-8]|t[34]|i[47])[a-z-]*|g4dn|g5|g6)\.(\w+)$/.exec(name) ?? [];
  const category = family?.[0] ?? '';
  const found = family && awsSize(category, size);
  if (!found) return undefined;
  const gpus = category === 'g' ? (GPUS[size] ?? 1) : 0;
  const own = {
    family,
    category,
    size,
    generation: family[1],
    cpu: found.cpu,
    memory: found.memory * 1024,
    hypervisor: 'nitro',
    ...(gpus > 0 && { 'gpu-count': gpus, 'gpu-manufacturer': 'nvidia' }),
  };
  const prefixes = ['karpenter.k8s.aws', 'eks.amazonaws.com'];
  const labels = prefixes.flatMap((prefix) =>
    Object.entries(own).map(([key, value]) => [`${prefix}/instance-${key}`, String(value)]),
  );
  return {
    name,
    ...found,
    gpus,
    architecture: family[2] === 'g' ? 'arm64' : 'amd64',
    labels: Object.fromEntries(labels) as Labels,
  };
}

function azure(name: string): InstanceType | undefined {
  const [, family, threads, traits = '', version] = /^Standard_([DEF])(\d+)([a-z]*)_v([2-6])$/.exec(name) ?? [];
  // The second version of D and E, and the sixth of F, have other ratios.
  if (!family || (family === 'F') !== (version === '2')) return undefined;
  const cpu = Number(threads);
  const memory = cpu * (traits.includes('l') ? 2 : PER_THREAD[family]!);
  const own = { name, family, cpu, memory: memory * 1024, version };
  const labels = Object.fromEntries(
    Object.entries(own).map(([key, value]) => [`karpenter.azure.com/sku-${key}`, String(value)]),
  );
  return { name, cpu, memory, gpus: 0, architecture: traits.includes('p') ? 'arm64' : 'amd64', labels };
}

function google(name: string): InstanceType | undefined {
  const [, family, type, threads, custom] =
    /^(e2|n2d?|t2[ad]|c2d?|c3d?|n4)-(standard|highmem|highcpu|custom)-(\d+)(?:-(\d+))?$/.exec(name) ?? [];
  // Only these families give a highcpu machine one gibibyte for each thread.
  if (!family || (type === 'highcpu' && !/^(e2|n2)/.test(family)) || (type === 'custom') !== Boolean(custom))
    return undefined;
  const cpu = Number(threads);
  const memory = custom ? Number(custom) / 1024 : cpu * PER_THREAD[type!]!;
  return {
    name,
    cpu,
    memory,
    gpus: 0,
    architecture: family === 't2a' ? 'arm64' : 'amd64',
    labels: { 'cloud.google.com/machine-family': family },
  };
}

/** Undefined where the name does not give the size. */
export function instanceType(name: string | undefined): InstanceType | undefined {
  return name === undefined ? undefined : (aws(name) ?? azure(name) ?? google(name));
}

/** The standard sizes of an AWS family. */
export function awsFamily(family: string): InstanceType[] {
  const most =
    { t: '2xlarge', i: '16xlarge' }[family[0]!] ??
    (/^(g[56]|[cmr](6a|[78][ai]))$/.test(family) ? '48xlarge' : /^(..g|g4)/.test(family) ? '16xlarge' : '24xlarge');
  const sizes = AWS_SIZES.slice(Number(family.startsWith('g')), AWS_SIZES.indexOf(most) + 1);
  return [...(family.startsWith('t') ? ['medium'] : []), ...sizes].flatMap((size) => aws(`${family}.${size}`) ?? []);
}

/** What stands for all of a cloud's types, where a pool names none. */
export function standardTypes(cloud: 'AWS' | 'Azure'): InstanceType[] {
  if (cloud === 'AWS') {
    const general = ['6i', '7i', '7a', '5', '6g', '7g', '8g', '8i'].flatMap((series) =>
      ['m', 'c', 'r'].map((category) => category + series),
    );
    return [...general, 't3', 't4g', 'i4i', 'g4dn', 'g5', 'g6'].flatMap(awsFamily);
  }
  const names = ['D#s_v5', 'E#s_v5', 'F#s_v2', 'D#ps_v5'].flatMap((series) =>
    [2, 4, 8, 16, 32, 48, 64].map((threads) => `Standard_${series.replace('#', String(threads))}`),
  );
  return names.flatMap((name) => azure(name) ?? []);
}

export function capacityOf({ cpu, memory, gpus }: InstanceType, pods: number): ResourceList {
  return {
    cpu,
    memory: `${Math.round(memory * 1024)}Mi`,
    'ephemeral-storage': '100Gi',
    pods,
    ...(gpus > 0 && { [GPU]: gpus }),
  };
}

/** The pods that the VPC CNI has addresses for, which mostly follows from the threads. */
export function addressablePods({ cpu, memory }: InstanceType): number {
  if (cpu <= 2) return memory <= 2 ? 8 : 29;
  return cpu <= 8 ? 58 : cpu < 64 ? 234 : 737;
}

/** What the kubelet of a managed cloud node leaves for pods, by the figures of EKS. */
export function afterCloudReservation(type: InstanceType, pods: number): ResourceList {
  const { cpu, memory } = type;
  const reservedCpu = 60 + 10 * Number(cpu >= 2) + 5 * Math.max(0, Math.min(cpu, 4) - 2) + 2.5 * Math.max(0, cpu - 4);
  const mebibytes = Math.floor(memory * 1024 * 0.925) - (11 * pods + 255) - 100;
  return {
    ...capacityOf(type, pods),
    cpu: `${Math.floor(cpu * 1000 - reservedCpu)}m`,
    memory: `${Math.max(0, mebibytes)}Mi`,
  };
}
