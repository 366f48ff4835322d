// Decodes the OpenShift installer's install-config.yaml and agent-config.yaml.
import { anyText, fields, integer, isRecord, list, oneOf } from '../../../model/decode.ts';
import type { Decoder } from '../../../model/decode.ts';
import type { Document, Documents } from '../../../model/document.ts';
import type { KubeObject } from '../../../model/objects.ts';
import { defineKind } from '../../../model/schema/kind.ts';
import type { Kind } from '../../../model/schema/kind.ts';
import { PROVIDERS } from '../../topology/topology.ts';

export interface Host {
  name?: string;
  role?: string;
  /** Whether an agent-config's `rendezvousIP` is one of its addresses. */
  rendezvous?: boolean;
}

/** What can be wrong with a fencing credential. Its address, user name and password are never kept. */
export interface FencingCredential {
  hostname?: string;
  faults: string[];
}

/** A pool's settings for one platform. */
export interface MachineSettings {
  zones?: string[];
  failureDomains?: string[];
  type?: string;
  cpus?: number;
  coresPerSocket?: number;
  memoryMB?: number;
  memoryMiB?: number;
}

export interface MachinePool {
  name?: string;
  replicas?: number;
  architecture?: string;
  platform?: Record<string, MachineSettings>;
  fencing?: { credentials?: FencingCredential[] };
}

export interface PlatformSettings {
  region?: string;
  hosts?: Host[];
  defaultMachinePlatform?: MachineSettings;
  failureDomains?: { name?: string; zone?: string }[];
  loadBalancer?: { type?: string };
}

export interface InstallConfig extends KubeObject {
  controlPlane?: MachinePool;
  arbiter?: MachinePool;
  compute?: MachinePool[];
  platform?: Record<string, PlatformSettings>;
  cpuPartitioningMode?: string;
  capabilities?: { baselineCapabilitySet?: string; additionalEnabledCapabilities?: string[] };
}

export interface AgentConfig extends KubeObject {
  hosts?: Host[];
}

export function installConfigsIn(documents: Documents): readonly Document<InstallConfig>[] {
  return documents.of<InstallConfig>('InstallConfig', 'install.openshift.io');
}

export function agentConfigIn(documents: Documents): Document<AgentConfig> | undefined {
  return documents.of<AgentConfig>('AgentConfig', 'agent.openshift.io')[0];
}

/** Returns the text unless it is a placeholder, such as `<name>`, `${NAME}`, `$NAME` or `{{ name }}`. */
const filled: Decoder<string | undefined> = (value) =>
  typeof value === 'string' && value !== '' && !/[<>{}$]/.test(value) ? value : undefined;

const amount: Decoder<number | undefined> = (value) =>
  typeof value === 'number' && Number.isSafeInteger(value) && value > 0 ? value : undefined;

/** Azure's zones are numbers. */
const names = list((value) => (typeof value === 'number' ? String(value) : anyText(value)));

/** Decodes a map, and also accepts a placeholder in place of the whole map. */
function loose<T>(shape: Record<string, Decoder>): Decoder<T | undefined> {
  const decode = fields<T>(shape, { unknown: 'drop' });
  return (value) => (isRecord(value) ? decode(value) : undefined);
}

function looseList<T>(item: Decoder<T | undefined>): Decoder<T[] | undefined> {
  return (value) => (Array.isArray(value) ? list(item)(value) : undefined);
}

/** A map from a platform's name to its settings. `none:` is often written with no value. */
function byPlatform<T>(settings: Decoder<T | undefined>): Decoder {
  return (value) => {
    if (!isRecord(value)) return undefined;
    const given = PROVIDERS.map((name) => name.toLowerCase()).filter((name) => name in value);
    return fields(Object.fromEntries(given.map((name) => [name, (each: unknown) => settings(each) ?? {}])))(
      Object.fromEntries(given.map((name) => [name, value[name] ?? {}])),
    );
  };
}

function credentialFaults(credential: Record<string, unknown>, earlier: Record<string, unknown>[]): string[] {
  const needed = [...(credential['macAddress'] ? [] : ['hostname']), 'address', 'username', 'password'];
  const missing = needed.filter((key) => (credential[key] ?? '') === '');
  const repeated = ['hostname', 'macAddress', 'address'].filter(
    (key) => filled(credential[key]) && earlier.some((other) => other[key] === credential[key]),
  );
  const verification = filled(credential['certificateVerification']) ?? 'Enabled';
  return [
    ...missing.map((key) => `has no ${key}`),
    ...repeated.map((key) => `repeats an earlier ${key}`),
    ...(filled(credential['address'])?.includes('redfish') === false ? ['has an address that is not Redfish'] : []),
    ...(/^(En|Dis)abled$/.test(verification) ? [] : ['has a certificateVerification other than Enabled or Disabled']),
  ];
}

const credentials: Decoder<FencingCredential[] | undefined> = (value) =>
  looseList((each): Record<string, unknown> => (isRecord(each) ? { hostname: each['hostName'], ...each } : {}))(
    value,
  )?.map((credential, at, all) => ({
    hostname: filled(credential['hostname']),
    faults: credentialFaults(credential, all.slice(0, at)),
  }));

const machineSettings = loose<MachineSettings>({
  zones: names,
  failureDomains: names,
  type: filled,
  cpus: amount,
  coresPerSocket: amount,
  memoryMB: amount,
  memoryMiB: amount,
});

const machinePool = fields<MachinePool>(
  {
    name: filled,
    replicas: integer(),
    architecture: filled,
    platform: byPlatform(machineSettings),
    fencing: loose({ credentials }),
  },
  { unknown: 'drop' },
);

const platformSettings = loose<PlatformSettings>({
  region: filled,
  hosts: looseList(loose<Host>({ name: filled, role: filled })),
  defaultMachinePlatform: machineSettings,
  failureDomains: looseList(loose({ name: anyText, zone: filled })),
  loadBalancer: loose({ type: filled }),
});

/** These files need no name of their own, and a template's is often a placeholder. */
function unnamed(name: string, decode: (value: Record<string, unknown>) => object): Kind {
  return {
    ...defineKind(name, 'Cluster', {}),
    decode: (value) => {
      const given = isRecord(value) ? value : {};
      const metadata = loose<{ name?: string }>({ name: filled })(given['metadata']);
      return { ...decode(given), metadata: { name: metadata?.name ?? 'cluster' } } as KubeObject;
    },
  };
}

export const INSTALL_CONFIG_KIND = unnamed(
  'InstallConfig.install.openshift.io',
  fields(
    {
      controlPlane: machinePool,
      arbiter: machinePool,
      compute: list(machinePool),
      platform: byPlatform(platformSettings),
      cpuPartitioningMode: (value) => filled(value) && oneOf('None', 'AllNodes')(value),
      capabilities: loose({ baselineCapabilitySet: filled, additionalEnabledCapabilities: looseList(filled) }),
    },
    { unknown: 'drop' },
  ),
);

function addressesOf(host: Record<string, unknown>): string[] {
  const family = loose({ address: looseList(loose({ ip: filled })) });
  type Interface = Record<string, { address?: { ip?: string }[] }>;
  const config = loose<{ interfaces?: Interface[] }>({ interfaces: looseList(loose({ ipv4: family, ipv6: family })) });
  const families = config(host['networkConfig'])?.interfaces?.flatMap((each) => Object.values(each)) ?? [];
  return families.flatMap(({ address = [] }) => address.flatMap(({ ip }) => ip ?? []));
}

export const AGENT_CONFIG_KIND = unnamed('AgentConfig.agent.openshift.io', ({ hosts, rendezvousIP }) => ({
  hosts: looseList((host): Host | undefined => {
    if (!isRecord(host)) return undefined;
    const rendezvous = addressesOf(host).some((address) => address === rendezvousIP);
    return { name: filled(host['hostname']), role: filled(host['role']), rendezvous };
  })(hosts),
}));
