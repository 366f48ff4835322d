import { FieldError, fields, flag, integer, list, oneOf, quantity, text } from '../../model/decode.ts';
import type { Decoder } from '../../model/decode.ts';
import type { Document } from '../../model/document.ts';
import { MAX_NODES } from '../../model/limits.ts';
import type { KubeObject, Labels, Quantity, ResourceList, Taint } from '../../model/objects.ts';
import { defineKind } from '../../model/schema/kind.ts';
import { labels, resourceList, texts } from '../../model/schema/metadata.ts';

export const ROLES = ['ControlPlane', 'Arbiter', 'Infra', 'Worker'] as const;
export const ARCHITECTURES = ['amd64', 'arm64', 'ppc64le', 's390x'] as const;
export const ETCD_PROFILES = ['Standard', 'Slower'] as const;
export const TAINT_EFFECTS = ['NoSchedule', 'PreferNoSchedule', 'NoExecute'] as const;
/** As in an Infrastructure's `status.platformStatus.type`. */
export const PROVIDERS = [
  'None',
  'External',
  'BareMetal',
  'AWS',
  'Azure',
  'GCP',
  'IBMCloud',
  'PowerVS',
  'PowerVC',
  'OpenStack',
  'VSphere',
  'Nutanix',
  'oVirt',
] as const;

export type Role = (typeof ROLES)[number];
export type EtcdProfile = (typeof ETCD_PROFILES)[number];

/** A set of like nodes. */
export interface Pool {
  name: string;
  /** Follows from the name if absent. */
  role?: Role;
  /** The number of `hosts` if absent, or else 1. */
  count?: number;
  /** Node names, in order. Nodes beyond them are named POOL-INDEX. */
  hosts?: string[];
  cpu?: Quantity;
  memory?: Quantity;
  disk?: Quantity;
  pods?: number;
  /** Extended resources of each node. */
  resources?: ResourceList;
  architecture?: string;
  /** Node i lies in `zones[i mod n]`. */
  zones?: string[];
  labels?: Labels;
  taints?: Taint[];
  /** To the other etcd members, at the 99th percentile. */
  roundTripMs?: number;
  /** Of one fsync, at the 99th percentile. */
  diskLatencyMs?: number;
}

export interface TopologySpec {
  platform?: 'OpenShift' | 'Kubernetes';
  provider?: string;
  pools: Pool[];
  mastersSchedulable?: boolean;
  /** Whether two control-plane nodes can power each other off. */
  fencing?: boolean;
  etcdProfile?: EtcdProfile;
  /** False gives nodes only their pool's own labels and taints, and none for its role. */
  roleLabels?: boolean;
}

/** What follows from the pools. Stowage fills it in; it is never read from a file. */
export interface TopologyStatus {
  controlPlaneTopology: string;
  infrastructureTopology: string;
  mastersSchedulable: boolean;
  fenced: boolean;
  /** The name of the preset that this is. */
  preset?: string;
}

export interface Topology extends KubeObject<TopologySpec, TopologyStatus> {
  spec: TopologySpec;
}

/** The one Topology in force, whatever it was made from. */
export type Design = Document<Topology & { status: TopologyStatus }>;

const ROLE_BY_NAME: [RegExp, Role][] = [
  [/^(master|control-?plane)s?$/i, 'ControlPlane'],
  [/^arbiters?$/i, 'Arbiter'],
  [/^infra$/i, 'Infra'],
];

export function roleOf({ name, role }: Pool): Role {
  return role ?? ROLE_BY_NAME.find(([pattern]) => pattern.test(name))?.[1] ?? 'Worker';
}

export function countOf({ count, hosts }: Pool): number {
  return count ?? hosts?.length ?? 1;
}

export function nodesWithRole(pools: readonly Pool[], ...roles: Role[]): number {
  return pools.reduce((total, pool) => total + (roles.includes(roleOf(pool)) ? countOf(pool) : 0), 0);
}

const milliseconds: Decoder<number> = (value) => {
  if (typeof value !== 'number' || !(value >= 0)) throw new FieldError('expected a number of milliseconds, such as 20');
  return value;
};

const name: Decoder<string> = (value) => {
  if (value === '') throw new FieldError('must not be empty');
  return text(value);
};

function refuseRepeats(what: string, names: string[]): void {
  const seen = new Set<string>();
  const repeated = names.find((each) => seen.size === seen.add(each).size);
  if (repeated !== undefined) throw new FieldError(`the ${what} ${repeated} is named twice`, 'pools');
}

const pool = fields<Pool>(
  {
    name,
    role: oneOf(...ROLES),
    count: integer(0, MAX_NODES),
    hosts: list(name),
    cpu: quantity,
    memory: quantity,
    disk: quantity,
    pods: integer(1),
    resources: resourceList,
    architecture: oneOf(...ARCHITECTURES),
    zones: texts,
    labels,
    taints: list(
      fields(
        { key: text, value: text, effect: oneOf(...TAINT_EFFECTS) },
        { required: ['key', 'effect'], unknown: 'refuse' },
      ),
    ),
    roundTripMs: milliseconds,
    diskLatencyMs: milliseconds,
  },
  { required: ['name'], unknown: 'refuse' },
);

const spec = fields<TopologySpec>(
  {
    platform: oneOf('OpenShift', 'Kubernetes'),
    provider: oneOf(...PROVIDERS),
    pools: list(pool),
    mastersSchedulable: flag,
    fencing: flag,
    etcdProfile: oneOf(...ETCD_PROFILES),
    roleLabels: flag,
  },
  {
    required: ['pools'],
    unknown: 'refuse',
    check: ({ pools }) => {
      refuseRepeats(
        'pool',
        pools.map((each) => each.name),
      );
      refuseRepeats(
        'host',
        pools.flatMap(({ hosts = [] }) => hosts),
      );
    },
  },
);

export const TOPOLOGY_KIND = defineKind(
  'Topology.stowage.dev',
  'Cluster',
  { spec },
  { required: ['spec'], unknown: 'refuse' },
);
