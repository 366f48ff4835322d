// Derives a Topology from an install-config.
import { CLUSTER_REF } from '../../../model/document.ts';
import type { Document, NotModelled } from '../../../model/document.ts';
import { REGION, ROLE_PREFIX } from '../../../model/objects.ts';
import { noSchedule } from '../../topology/roles.ts';
import { PROVIDERS } from '../../topology/topology.ts';
import type { Pool, Role, Topology } from '../../topology/topology.ts';
import type { AgentConfig, Host, InstallConfig, MachinePool, PlatformSettings } from './install-config.ts';
import { machineSize } from './machine-size.ts';

/** A machine pool after the installer's defaults. */
export interface DefaultedPool extends MachinePool {
  name: string;
  role: Role;
  replicas: number;
  architecture: string;
}

export const HOST_ROLES = ['master', 'arbiter', 'worker'] as const;
export type HostRole = (typeof HOST_ROLES)[number];

const EDGE = `${ROLE_PREFIX}edge`;

/** The platform's key, such as `baremetal`, and its settings. */
export function platformOf({ platform = {} }: InstallConfig): [string, PlatformSettings] {
  return Object.entries(platform)[0] ?? ['none', {}];
}

/** Returns the pools with defaults applied: the control plane, then any arbiter, then the compute pools. */
export function defaultedPools({ controlPlane, arbiter, compute = [] }: InstallConfig): DefaultedPool[] {
  const architecture = controlPlane?.architecture ?? 'amd64';
  const pools: DefaultedPool[] = [{ architecture, replicas: 3, ...controlPlane, name: 'master', role: 'ControlPlane' }];
  if (arbiter) pools.push({ architecture, replicas: 0, ...arbiter, name: 'arbiter', role: 'Arbiter' });
  const hasWorker = compute.some(({ name = 'worker' }) => name === 'worker');
  for (const pool of hasWorker ? compute : [...compute, {}]) {
    const { name = 'worker' } = pool;
    pools.push({ architecture, replicas: name === 'worker' ? 3 : 0, ...pool, name, role: 'Worker' });
  }
  return pools;
}

export function replicasByRole(pools: readonly DefaultedPool[]): Record<HostRole, number> {
  const of = (wanted: Role): number =>
    pools.reduce((total, { role, replicas }) => total + (role === wanted ? Math.max(0, replicas) : 0), 0);
  return { master: of('ControlPlane'), arbiter: of('Arbiter'), worker: of('Worker') };
}

/** Hosts with a role keep it. The others fill the master replicas, then the arbiter's, and the rest are workers. */
export function hostsByRole(hosts: readonly Host[], replicas: Record<HostRole, number>): Record<HostRole, Host[]> {
  const named = (wanted: HostRole): Host[] => hosts.filter(({ role }) => role === wanted);
  const byRole = { master: named('master'), arbiter: named('arbiter'), worker: named('worker') };
  for (const host of hosts.filter(({ role }) => !role)) {
    byRole[HOST_ROLES.find((role) => byRole[role].length < replicas[role]) ?? 'worker'].push(host);
  }
  return byRole;
}

/** An agent-config's hosts take precedence over those of the bare-metal platform. */
export function hostsOf(install: InstallConfig, agent: AgentConfig | undefined): Host[] {
  return agent?.hosts?.length ? agent.hosts : (platformOf(install)[1].hosts ?? []);
}

/** What a cloud's zones are called when the installer is left to use all of a region's. */
const REGION_ZONES: Record<string, (region: string) => string[]> = {
  aws: (region) => ['a', 'b', 'c'].map((letter) => region + letter),
  gcp: (region) => ['a', 'b', 'c'].map((letter) => `${region}-${letter}`),
  azure: (region) => [1, 2, 3].map((number) => `${region}-${number}`),
  ibmcloud: (region) => [1, 2, 3].map((number) => `${region}-${number}`),
};

function namedZones(pool: DefaultedPool, platform: string, settings: PlatformSettings): string[] | undefined {
  const { failureDomains: domains = [], region, defaultMachinePlatform } = settings;
  const given = [pool.platform?.[platform], defaultMachinePlatform].map((each) => each?.zones ?? each?.failureDomains);
  const all = platform === 'vsphere' && domains.length > 1 ? domains.flatMap(({ name }) => name ?? []) : undefined;
  return (given.find((zones) => zones?.length) ?? all)?.map((zone) =>
    platform === 'azure' && region ? `${region}-${zone}` : (domains.find(({ name }) => name === zone)?.zone ?? zone),
  );
}

/** The cluster that the installer would build. The rule `topology-invalid` reports what it would reject. */
export function installTopology(
  { object: install, source }: Document<InstallConfig>,
  agent: AgentConfig | undefined,
  assumed: NotModelled[],
): Document<Topology> {
  const [platform, settings] = platformOf(install);
  const defaulted = defaultedPools(install);
  const replicas = replicasByRole(defaulted);
  const credentials = install.controlPlane?.fencing?.credentials ?? [];
  const listed = hostsOf(install, agent);
  const fenced = credentials.map(({ hostname }): Host => ({ name: hostname, role: 'master' }));
  const hosts = hostsByRole(listed.length > 0 ? listed : fenced, replicas);
  const seen = new Set<string | undefined>([undefined]);
  const regionZones = REGION_ZONES[platform]?.(settings.region ?? 'region');

  const pools = defaulted.map((pool): Pool => {
    const { name, role, architecture } = pool;
    const count = Math.max(0, pool.replicas);
    const own = hosts[role === 'Worker' ? 'worker' : (name as HostRole)].splice(0, count);
    const zones = namedZones(pool, platform, settings);
    if (!zones && regionZones && count > 0) {
      const reason = `pool ${name} names no zones, and is assumed to spread over three zones of its region`;
      assumed.push({ object: CLUSTER_REF, reason });
    }
    return {
      name,
      role,
      count,
      architecture,
      hosts: own.flatMap((host) => (seen.size < seen.add(host.name).size ? host.name! : [])),
      zones: zones ?? regionZones,
      ...machineSize({ ...settings.defaultMachinePlatform, ...pool.platform?.[platform] }, platform),
      labels: { ...(settings.region && { [REGION]: settings.region }), ...(name === 'edge' && { [EDGE]: '' }) },
      taints: name === 'edge' ? [noSchedule(EDGE)] : [],
    };
  });
  if (platform === 'none' && !agent && replicas.master > 2 && replicas.worker === 0) {
    const reason =
      'with no workers the masters are assumed to be schedulable; if you add workers by hand, give them in a Topology';
    assumed.push({ object: CLUSTER_REF, reason });
  }
  const provider = PROVIDERS.find((name) => name.toLowerCase() === platform);
  const spec = {
    provider,
    pools,
    fencing: credentials.length > 0,
    ...(install.cpuPartitioningMode === 'AllNodes' && { cpuPartitioningMode: 'AllNodes' as const }),
  };
  const object = { apiVersion: 'stowage.dev/v1', kind: 'Topology', metadata: install.metadata, spec };
  return { object, source, generated: true };
}
