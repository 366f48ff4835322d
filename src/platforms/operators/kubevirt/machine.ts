// The fields of a KubeVirt virtual machine that decide the size of its pod, and whether it can migrate.
import { type Decoder, someFields, flag, integer, list, quantity, text } from '../../../model/decode.ts';
import type { Documents } from '../../../model/document.ts';
import type { ClaimSpec, KubeObject, Quantity, Resources, Volume } from '../../../model/objects.ts';
import { valueAt } from '../../../model/patch.ts';
import { amountOf } from '../../../model/quantity.ts';
import { resourceList, texts } from '../../../model/schema/metadata.ts';

export interface MachineSpec {
  evictionStrategy?: string;
  domain?: {
    cpu?: { cores?: number; sockets?: number; threads?: number; dedicatedCpuPlacement?: boolean };
    memory?: { guest?: Quantity; hugepages?: { pageSize?: string } };
    resources?: Resources & { overcommitGuestOverhead?: boolean };
    devices?: {
      autoattachGraphicsDevice?: boolean;
      gpus?: { deviceName?: string }[];
      hostDevices?: { deviceName?: string }[];
      interfaces?: { name?: string; bridge?: object }[];
    };
  };
  networks?: { name?: string; pod?: object }[];
  volumes?: { name?: string; persistentVolumeClaim?: { claimName?: string }; dataVolume?: { name?: string } }[];
}

const devices = list(someFields({ deviceName: text }));

/** Volumes can hold cloud-init data with passwords, so only the names of claims are kept. */
export const MACHINE_FIELDS: Record<string, Decoder> = {
  evictionStrategy: text,
  domain: someFields({
    cpu: someFields({ cores: integer(0), sockets: integer(0), threads: integer(0), dedicatedCpuPlacement: flag }),
    memory: someFields({ guest: quantity, hugepages: someFields({ pageSize: text }) }),
    resources: someFields({ requests: resourceList, limits: resourceList, overcommitGuestOverhead: flag }),
    devices: someFields({
      autoattachGraphicsDevice: flag,
      gpus: devices,
      hostDevices: devices,
      interfaces: list(someFields({ name: text, bridge: someFields({}) })),
    }),
  }),
  networks: list(someFields({ name: text, pod: someFields({}) })),
  volumes: list(
    someFields({
      name: text,
      persistentVolumeClaim: someFields({ claimName: text }),
      dataVolume: someFields({ name: text }),
    }),
  ),
};

const claimFields = someFields({
  accessModes: texts,
  storageClassName: text,
  resources: someFields({ requests: resourceList }),
});
export const dataVolumeSpec = someFields({ pvc: claimFields, storage: claimFields });

const MEBIBYTE = 2 ** 20;

function virtualCpus({ domain: { cpu = {}, resources = {} } = {} }: MachineSpec): number {
  if (cpu.cores ?? cpu.sockets ?? cpu.threads)
    return [cpu.cores, cpu.sockets, cpu.threads].reduce<number>((all, each) => all * (each || 1), 1);
  return Math.max(1, Math.ceil(amountOf('cpu', resources.limits?.['cpu'] ?? resources.requests?.['cpu']) / 1000));
}

function passedDevices({ domain }: MachineSpec): string[] {
  return [...(domain?.devices?.gpus ?? []), ...(domain?.devices?.hostDevices ?? [])].flatMap(
    ({ deviceName }) => deviceName ?? [],
  );
}

/** What the hypervisor, page tables, virtual CPUs, graphics and passed devices take beside the guest's memory. */
function overheadBytes(machine: MachineSpec, guest: number): number {
  const { cpu, devices: own, resources } = machine.domain ?? {};
  if (resources?.overcommitGuestOverhead) return 0;
  const graphics = own?.autoattachGraphicsDevice === false ? 0 : 32;
  const extras = (passedDevices(machine).length > 0 ? 1024 : 0) + (cpu?.dedicatedCpuPlacement ? 100 : 0);
  return (248 + 8 * virtualCpus(machine) + graphics + extras) * MEBIBYTE + guest / 512;
}

function cpuRequest(machine: MachineSpec, ratio: number): Quantity {
  const { cpu, resources } = machine.domain ?? {};
  if (cpu?.dedicatedCpuPlacement) return virtualCpus(machine);
  return (
    resources?.requests?.['cpu'] ?? resources?.limits?.['cpu'] ?? `${Math.ceil((virtualCpus(machine) * 1000) / ratio)}m`
  );
}

function guestBytes({ domain: { memory, resources } = {} }: MachineSpec): number {
  return amountOf('memory', resources?.requests?.['memory'] ?? memory?.guest ?? resources?.limits?.['memory']);
}

/** The resources of the `compute` container. `ratio` is the number of virtual CPUs to a requested one. */
export function launcherResources(machine: MachineSpec, ratio: number): Resources {
  const { memory = {}, resources: { limits = {} } = {} } = machine.domain ?? {};
  const guest = guestBytes(machine);
  const mebibytes = (bytes: number): string => `${Math.ceil(bytes / MEBIBYTE)}Mi`;
  const pages = memory.hugepages?.pageSize;
  const exclusive: Record<string, Quantity> = pages ? { [`hugepages-${pages}`]: mebibytes(guest) } : {};
  for (const name of passedDevices(machine)) exclusive[name] = Number(exclusive[name] ?? 0) + 1;

  const overhead = overheadBytes(machine, guest);
  const most = limits['memory'] === undefined ? undefined : mebibytes(amountOf('memory', limits['memory']) + overhead);
  return {
    requests: {
      cpu: cpuRequest(machine, ratio),
      memory: mebibytes((pages ? 0 : guest) + overhead),
      ...exclusive,
    },
    limits: { ...limits, ...(most && { memory: most }), ...exclusive },
  };
}

export function claimVolumes({ volumes = [] }: MachineSpec): Volume[] {
  return volumes.flatMap(({ name, persistentVolumeClaim, dataVolume }) => {
    const claimName = persistentVolumeClaim?.claimName ?? dataVolume?.name;
    return claimName ? { name, persistentVolumeClaim: { claimName } } : [];
  });
}

/** What the manifests show to keep it from migrating, or leave open. */
export function migrationObstacle(
  machine: MachineSpec,
  { metadata }: KubeObject,
  annotations: object | undefined,
  documents: Documents,
): { cause?: string; doubt?: string } {
  const [device] = passedDevices(machine);
  if (device) return { cause: `it has the host device ${device}` };
  const onPodNetwork = (name: string | undefined): boolean =>
    machine.networks?.some((each) => each.name === name && each.pod) ?? false;
  const bridged = machine.domain?.devices?.interfaces?.find(({ name, bridge }) => bridge && onPodNetwork(name));
  if (bridged && valueAt(annotations, ['kubevirt.io/allow-pod-bridge-network-live-migration']) === undefined)
    return { cause: `its interface ${bridged.name} is bridged to the pod network` };
  const claims = claimVolumes(machine).map(({ persistentVolumeClaim }) => {
    const name = persistentVolumeClaim!.claimName;
    return {
      name,
      modes: documents.named<KubeObject<ClaimSpec>>('PersistentVolumeClaim', '', metadata.namespace, name)?.object.spec
        ?.accessModes,
    };
  });
  const single = claims.find(({ modes }) => modes && !modes.includes('ReadWriteMany'));
  if (single) return { cause: `its claim ${single.name} is not ReadWriteMany` };
  const open = claims.find(({ modes }) => !modes);
  return {
    doubt:
      open &&
      `the access mode of its claim ${open.name} is not in the input, so it is assumed to be ReadWriteMany, which live migration needs`,
  };
}
