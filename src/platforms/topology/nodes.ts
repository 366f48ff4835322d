import { sum } from '../../model/collections.ts';
import type { Document } from '../../model/document.ts';
import { InputError } from '../../model/errors.ts';
import { MAX_NODES } from '../../model/limits.ts';
import { HOSTNAME, ZONE } from '../../model/objects.ts';
import type { Labels, NodeObject, Taint } from '../../model/objects.ts';
import { countsOf, deriveStatus } from './derive.ts';
import { ARBITER, CONTROL_PLANE, INFRA, isOnPremises, MASTER, noSchedule, WORKER } from './roles.ts';
import { afterReservation, minimumSize, openShiftReservation } from './sizes.ts';
import { countOf, roleOf } from './topology.ts';
import type { Pool, Role, Topology, TopologySpec, TopologyStatus } from './topology.ts';
import { amountOf } from '../../model/quantity.ts';

export const POOL_ANNOTATION = 'stowage.dev/pool';

/** The keys of the labels, and of the NoSchedule taints, that a role gives. */
function roleKeys(role: Role, spec: TopologySpec, mastersSchedulable: boolean): { labels: string[]; taints: string[] } {
  if (spec.roleLabels === false) return { labels: [], taints: [] };
  const openshift = spec.platform !== 'Kubernetes';
  if (role === 'Worker') return { labels: [WORKER], taints: [] };
  if (role === 'Infra') return { labels: [INFRA, WORKER], taints: [] };
  if (role === 'Arbiter') {
    return { labels: [ARBITER], taints: openshift && isOnPremises(spec.provider) ? [ARBITER, MASTER] : [ARBITER] };
  }
  const labels = openshift ? [CONTROL_PLANE, MASTER] : [CONTROL_PLANE];
  if (mastersSchedulable) return { labels: [...labels, WORKER], taints: [] };
  return { labels, taints: [openshift ? MASTER : CONTROL_PLANE] };
}

function statusOf(
  pool: Pool,
  spec: TopologySpec,
  cluster: { status: TopologyStatus; version?: string },
): NodeObject['status'] {
  const openshift = spec.platform !== 'Kubernetes';
  const minimum = minimumSize(roleOf(pool), countsOf(spec.pools));
  const capacity = {
    ...pool.resources,
    cpu: pool.cpu ?? minimum.cpu,
    memory: pool.memory ?? `${minimum.memory}Gi`,
    'ephemeral-storage': pool.disk ?? `${minimum.disk}G`,
    pods: pool.pods ?? (openshift ? 250 : 110),
  };
  const usual = openshift ? openShiftReservation(roleOf(pool), capacity, cluster) : { cpu: 0, memory: 0, eviction: 0 };
  const of = (name: 'cpu' | 'memory'): number =>
    pool.reserved?.[name] === undefined ? usual[name] : amountOf(name, pool.reserved[name]);
  return { capacity, allocatable: afterReservation(capacity, { ...usual, cpu: of('cpu'), memory: of('memory') }) };
}

function systemLabels({ architecture = 'amd64' }: Pool, { platform }: TopologySpec): Labels {
  return {
    'kubernetes.io/os': 'linux',
    'kubernetes.io/arch': architecture,
    'beta.kubernetes.io/os': 'linux',
    'beta.kubernetes.io/arch': architecture,
    ...(platform !== 'Kubernetes' && { 'node.openshift.io/os_id': 'rhcos' }),
  };
}

/** The nodes that a Topology describes, pool by pool. */
export function topologyNodes(
  { object: { spec, status = deriveStatus(spec) }, source }: Document<Topology>,
  version?: string,
): Document<NodeObject>[] {
  const total = sum(spec.pools, countOf);
  if (total > MAX_NODES) throw new InputError(`${total} nodes are more than the limit of ${MAX_NODES}`, source);
  const { mastersSchedulable } = status;
  const taken = new Set(spec.pools.flatMap(({ hosts = [] }) => hosts));
  const freeName = (pool: Pool, from: number): string => {
    let index = from;
    while (taken.has(`${pool.name}-${index}`)) index++;
    taken.add(`${pool.name}-${index}`);
    return `${pool.name}-${index}`;
  };
  return spec.pools.flatMap((pool) => {
    const { hosts = [], zones = [], taints: own = [] } = pool;
    const keys = roleKeys(roleOf(pool), spec, mastersSchedulable);
    const common = { ...systemLabels(pool, spec), ...Object.fromEntries(keys.labels.map((key) => [key, ''])) };
    const isReplaced = (taint: Taint): boolean =>
      own.some(({ key, effect }) => key === taint.key && effect === taint.effect);
    const taints = [...keys.taints.map(noSchedule).filter((taint) => !isReplaced(taint)), ...own];
    const sizes = statusOf(pool, spec, { status, version });
    return Array.from({ length: countOf(pool) }, (_, index): Document<NodeObject> => {
      const name = hosts[index] || freeName(pool, index);
      const zone = zones[index % zones.length];
      const labels = { ...common, [HOSTNAME]: name, ...(zone !== undefined && { [ZONE]: zone }), ...pool.labels };
      const metadata = { name, labels, annotations: { [POOL_ANNOTATION]: pool.name } };
      const object = { apiVersion: 'v1', kind: 'Node', metadata, spec: { taints }, status: sizes };
      return { object, source, generated: true };
    });
  });
}
