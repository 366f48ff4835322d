// The Topology kind, which describes a cluster that does not exist yet as pools of identical nodes.
import { FieldError } from '../../model/decode.ts';
import type { Document } from '../../model/document.ts';
import { MAX_NODES } from '../../model/limits.ts';
import type { KubeObject } from '../../model/objects.ts';
import { Field, field } from '../../model/schema/field.ts';
import type { ValueOf } from '../../model/schema/field.ts';
import { defineOwnKind } from '../../model/schema/own-kind.ts';
import type { OwnKind } from '../../model/schema/own-kind.ts';
import { labelsField, resourcesField, taintsField } from '../../model/schema/shared-fields.ts';

export const ARCHITECTURES = ['amd64', 'arm64', 'ppc64le', 's390x'] as const;
export const ETCD_PROFILES = ['Standard', 'Slower'] as const;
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

const milliseconds = new Field(
  (value) => {
    if (typeof value === 'number' && value >= 0) return value;
    throw new FieldError('expected a number of milliseconds, such as 20');
  },
  { type: 'number', minimum: 0 },
);

/** What the nodes of a pool have in common. */
export const NODE_FIELDS = {
  instanceType: field.nonEmptyString.describe(
    "A cloud's machine type, such as m6i.2xlarge, which gives cpu and memory.",
  ),
  cpu: field.quantity.describe('Of each machine, in threads. The documented minimum if absent.'),
  memory: field.quantity.describe('Of each machine. The documented minimum if absent.'),
  disk: field.quantity.describe('Of each machine. The documented minimum if absent.'),
  pods: field.integer(1).describe("The kubelet's maxPods."),
  resources: resourcesField.describe('Extended resources of each node.'),
  architecture: field.oneOf<string>(...ARCHITECTURES).annotate({ default: 'amd64' }),
  zones: field.list(field.string).describe('Nodes are assigned to these zones in turn.'),
  labels: labelsField.describe("Added to the role's labels."),
  taints: taintsField.describe("Added to the role's taints."),
};

const pool = field.object(
  {
    name: field.nonEmptyString.describe('Beside an install-config: master, arbiter, worker or edge.'),
    role: field.oneOf('ControlPlane', 'Arbiter', 'Infra', 'Worker').describe('Follows from the name if absent.'),
    count: field.integer(0, MAX_NODES).describe('The number of hosts if absent, or else 1.'),
    maxCount: field.integer(0, MAX_NODES).describe('An autoscaler may grow the pool to this many nodes.'),
    /** Further nodes are named POOL-INDEX. */
    hosts: field.list(field.nonEmptyString).annotate({ uniqueItems: true }).describe('Node names, in order.'),
    ...NODE_FIELDS,
    reserved: field
      .object({ cpu: field.quantity, memory: field.quantity })
      .describe("What each kubelet reserves for the system, in place of the platform's default."),
    roundTripMs: milliseconds.describe('To the other etcd members, at the 99th percentile.'),
    diskLatencyMs: milliseconds.describe('Of one fsync, at the 99th percentile.'),
  },
  { required: ['name'] },
);

function refuseDuplicates(what: string, names: string[]): void {
  const seen = new Set<string>();
  const duplicate = names.find((each) => seen.size === seen.add(each).size);
  if (duplicate !== undefined) throw new FieldError(`the ${what} ${duplicate} is named twice`, 'pools');
}

const spec = field.object(
  {
    platform: field
      .oneOf('OpenShift', 'Kubernetes')
      .annotate({ default: 'OpenShift' })
      .describe('OpenShift brings its own components.'),
    provider: field
      .oneOf<string>(...PROVIDERS)
      .annotate({ default: 'None' })
      .describe("The installer's platform."),
    pools: field.list(pool),
    mastersSchedulable: field.boolean.describe('True if absent and there are no workers.'),
    fencing: field.boolean.describe('Whether two control-plane nodes can power each other off.'),
    cpuPartitioningMode: field
      .oneOf('None', 'AllNodes')
      .describe("AllNodes moves the platform's pods to reserved CPUs."),
    etcdProfile: field.oneOf(...ETCD_PROFILES).describe("etcd's controlPlaneHardwareSpeed."),
    roleLabels: field.boolean.annotate({ default: true }).describe('False leaves out the labels and taints of roles.'),
  },
  {
    required: ['pools'],
    check: ({ pools }) => {
      const names = pools.map(({ name }) => name);
      const hostNames = pools.flatMap(({ hosts = [] }) => hosts);
      refuseDuplicates('pool', names);
      refuseDuplicates('host', hostNames);
    },
  },
);

export const TOPOLOGY_KIND: OwnKind = defineOwnKind('Topology', {
  description: 'A cluster that does not exist yet.',
  spec,
  columns: [{ name: 'Platform', type: 'string', jsonPath: '.spec.platform' }],
});

/** A set of identical nodes. */
export type Pool = ValueOf<typeof pool>;
export type TopologySpec = ValueOf<typeof spec>;
export type Role = NonNullable<Pool['role']>;
export type EtcdProfile = (typeof ETCD_PROFILES)[number];

/** What follows from the pools. Stowage fills it in; it is never read from a file. */
export interface TopologyStatus {
  controlPlaneTopology: string;
  infrastructureTopology: string;
  mastersSchedulable: boolean;
  fenced: boolean;
  /** The name of the preset, if it came from one. */
  preset?: string;
}

export interface Topology extends KubeObject<TopologySpec, TopologyStatus> {
  spec: TopologySpec;
}

/** The Topology in effect, whether it came from a file, a preset, an install-config or an inventory. */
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
