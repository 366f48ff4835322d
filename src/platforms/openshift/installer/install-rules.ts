// The checks that the OpenShift installer makes on an install-config and an agent-config.
import { unique } from '../../../model/collections.ts';
import { count, listOf } from '../../../model/words.ts';
import { ARBITER_PROVIDERS, fault } from '../../topology/faults.ts';
import type { Fault } from '../../topology/faults.ts';
import { ARCHITECTURES } from '../../topology/topology.ts';
import type { AgentConfig, Host, InstallConfig } from './install-config.ts';
import { defaultedPools, HOST_ROLES, hostsByRole, platformOf, replicasByRole } from './install-topology.ts';
import type { DefaultedPool, HostRole } from './install-topology.ts';

type Replicas = Record<HostRole, number>;

const supportsArbiter = (platform: string): boolean =>
  ARBITER_PROVIDERS.some((name) => name.toLowerCase() === platform);

function fieldOf({ role, name }: DefaultedPool): string {
  return role === 'ControlPlane' ? 'controlPlane' : role === 'Arbiter' ? 'arbiter' : `compute[${name}]`;
}

function* replicaFaults(pools: readonly DefaultedPool[], replicas: Replicas, platform: string): Generator<Fault> {
  for (const pool of pools) {
    const least = pool.role === 'Worker' ? 0 : 1;
    const remedy = pool.role === 'Arbiter' ? 'Set it to 1, or remove the arbiter.' : `Set it to ${least} or more.`;
    if (pool.replicas < least)
      yield fault(`${fieldOf(pool)}.replicas is ${pool.replicas}, and must be at least ${least}.`, remedy);
  }
  if (!pools.some(({ role }) => role === 'Arbiter')) return;
  if (replicas.master < 2)
    yield fault(
      `arbiter.replicas: an arbiter needs at least 2 control-plane nodes, not ${replicas.master}.`,
      'Set controlPlane.replicas to 2, or remove the arbiter.',
    );
  if (!supportsArbiter(platform))
    yield fault(
      `arbiter.platform: an arbiter is not supported on ${platform}.`,
      'Use the platform baremetal, none or external, or three control-plane nodes.',
    );
}

function* fencingFaults(pools: readonly DefaultedPool[], replicas: Replicas, platform: string): Generator<Fault> {
  const credentials = pools[0]!.fencing?.credentials ?? [];
  const field = 'controlPlane.fencing.credentials';
  const given = count(credentials.length, 'entry', 'entries');
  if (replicas.arbiter === 0 && replicas.master === 2 && credentials.length !== 2)
    yield fault(
      `${field} has ${given}, and two control-plane nodes without an arbiter need exactly 2.`,
      'Give fencing credentials for both nodes, or add an arbiter.',
    );
  if (replicas.arbiter === 0 && replicas.master !== 2 && credentials.length > 0)
    yield fault(
      `${field} has ${given}, but fencing is only for two control-plane nodes.`,
      'Remove controlPlane.fencing.',
    );
  if (credentials.length > 0 && !supportsArbiter(platform))
    yield fault(
      `controlPlane.fencing is not supported on ${platform}.`,
      'Use the platform baremetal, none or external.',
    );
  for (const pool of pools.filter(({ role, fencing }) => role === 'Worker' && fencing))
    yield fault(`${fieldOf(pool)}.fencing: only the control plane is fenced.`, `Remove ${fieldOf(pool)}.fencing.`);
  yield* credentialFaults(field, credentials);
}

function* credentialFaults(field: string, credentials: readonly { faults: readonly string[] }[]): Generator<Fault> {
  for (const [at, { faults }] of credentials.entries()) {
    if (faults.length > 0)
      yield fault(
        `${field}[${at}] ${listOf(faults, 6)}.`,
        'Give each node its own hostname or macAddress, and Redfish address, with a username and password.',
      );
  }
}

function allowsMixedArchitectures(platform: string, controlPlane: string, compute: string): boolean {
  if (platform === 'baremetal') return controlPlane === 'amd64' && compute === 'arm64';
  return platform === 'aws' || platform === 'gcp';
}

function* poolNameFaults(pool: DefaultedPool, earlier: readonly DefaultedPool[], platform: string): Generator<Fault> {
  const { name } = pool;
  const field = fieldOf(pool);
  if (name !== 'worker' && name !== 'edge')
    yield fault(`${field}: a compute pool must be named worker or edge.`, 'Add other pools after the installation.');
  else if (earlier.some((other) => other.name === name))
    yield fault(`${field} is listed twice.`, 'Merge the two entries of compute into one.');
  if (name === 'edge' && platform !== 'aws')
    yield fault(`${field} exists only on aws.`, 'Remove the edge pool from compute.');
}

function* poolFaults(pools: readonly DefaultedPool[], platform: string): Generator<Fault> {
  const main = pools[0]!.architecture;
  for (const [at, pool] of pools.entries()) {
    const { role, architecture } = pool;
    const field = fieldOf(pool);
    if (!ARCHITECTURES.some((known) => known === architecture) && (at === 0 || architecture !== main))
      yield fault(`${field}.architecture is ${architecture}.`, `Use one of ${ARCHITECTURES.join(', ')}.`);
    if (role !== 'Worker') continue;
    yield* poolNameFaults(pool, pools.slice(0, at), platform);
    if (architecture !== main && !allowsMixedArchitectures(platform, main, architecture))
      yield fault(
        `${field}.architecture is ${architecture}, which cannot join a control plane of ${main} on ${platform}.`,
        'Give both one architecture, and add the other nodes after the installation.',
      );
  }
}

function* hostFaults(field: string, hosts: readonly Host[]): Generator<Fault> {
  const roles = unique(hosts.flatMap(({ role }) => (HOST_ROLES.some((known) => known === role) ? [] : (role ?? []))));
  if (roles.length > 0) yield fault(`${field} has the role ${listOf(roles)}.`, 'Use master, arbiter or worker.');
  const names = hosts.flatMap(({ name }) => name ?? []).sort();
  const repeated = unique(names.filter((name, at) => name === names[at - 1]));
  if (repeated.length > 0) yield fault(`${field} names ${listOf(repeated)} twice.`, 'Give each host its own name.');
}

function describeHostCount(field: string, role: HostRole, hosts: readonly Host[], replicas: Replicas): string {
  return `${field} has ${count(hosts.length, `${role} host`)} for ${count(replicas[role], 'replica')}.`;
}

function* bareMetalFaults(hosts: readonly Host[], replicas: Replicas): Generator<Fault> {
  const field = 'platform.baremetal.hosts';
  yield* hostFaults(field, hosts);
  const byRole = hostsByRole(hosts, replicas);
  for (const role of HOST_ROLES.filter((each) => byRole[each].length < replicas[each]))
    yield fault(describeHostCount(field, role, byRole[role], replicas), 'List a host for each replica.');
  const unassigned = hosts.filter(({ role }) => !role).length;
  if (unassigned > 0)
    yield fault(
      `${field} gives ${count(unassigned, 'host')} no role, so the order of the list decides.`,
      'Give each host a role.',
      'warning',
    );
}

function* agentReplicaFaults(replicas: Replicas, platform: string): Generator<Fault> {
  const { master, arbiter, worker } = replicas;
  const subject = 'The agent-based installer';
  if (master > 5)
    yield fault(`${subject} takes 1 to 5 control-plane nodes, not ${master}.`, 'Set controlPlane.replicas to 3 or 5.');
  if (master === 2 && arbiter > 1)
    yield fault(`${subject} takes exactly 1 arbiter beside 2 masters.`, 'Set arbiter.replicas to 1.');
  if (master === 1 && worker > 0)
    yield fault(`${subject} takes no workers beside a single node.`, 'Set the compute replicas to 0.');
  if (master === 1 && platform !== 'none' && platform !== 'external')
    yield fault(`${subject} does not install a single node on ${platform}.`, 'Use the platform none or external.');
}

function* agentFaults({ hosts = [] }: AgentConfig, replicas: Replicas, platform: string): Generator<Fault> {
  yield* agentReplicaFaults(replicas, platform);
  const field = "The agent-config's hosts list";
  yield* hostFaults(field, hosts);
  const byRole = hostsByRole(hosts, replicas);
  for (const role of HOST_ROLES) {
    const { length } = byRole[role];
    if (length > 0 && length !== replicas[role]) {
      const severity = length > replicas[role] ? 'error' : 'warning';
      yield fault(describeHostCount(field, role, byRole[role], replicas), 'List one host for each replica.', severity);
    }
  }
  if (hosts.some(({ role, rendezvous }) => rendezvous && role === 'worker'))
    yield fault("The agent-config's rendezvousIP belongs to a worker.", 'Use the address of a master.');
}

/** Yields what the installer would reject or warn about. */
export function* installFaults(install: InstallConfig, agent: AgentConfig | undefined): Generator<Fault> {
  const [platform, { hosts = [] }] = platformOf(install);
  const pools = defaultedPools(install);
  const replicas = replicasByRole(pools);
  yield* replicaFaults(pools, replicas, platform);
  yield* fencingFaults(pools, replicas, platform);
  yield* poolFaults(pools, platform);
  if (agent) yield* agentFaults(agent, replicas, platform);
  // With no hosts at all, they may be in an agent-config that is not in the input.
  else if (platform === 'baremetal' && hosts.length > 0) yield* bareMetalFaults(hosts, replicas);
}
