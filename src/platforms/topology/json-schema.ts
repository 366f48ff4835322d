import { MAX_NODES } from '../../model/limits.ts';
import { ARCHITECTURES, ETCD_PROFILES, PROVIDERS, ROLES, TAINT_EFFECTS } from './topology.ts';

type Schema = Record<string, unknown>;

const TEXT = { type: 'string' };
const NAME = { type: 'string', minLength: 1 };
const QUANTITY = {
  anyOf: [
    { type: 'number', minimum: 0 },
    { type: 'string', pattern: '^\\+?(\\d+\\.?\\d*|\\.\\d+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?\\d+)?$' },
  ],
};

function closed(required: string[], properties: Record<string, Schema>): Schema {
  return { type: 'object', required, additionalProperties: false, properties };
}

const POOL = closed(['name'], {
  name: { ...NAME, description: 'Beside an install-config: master, arbiter, worker or edge.' },
  role: { enum: ROLES, description: 'Follows from the name if absent.' },
  count: { type: 'integer', minimum: 0, maximum: MAX_NODES, description: 'The number of hosts if absent, or else 1.' },
  hosts: { type: 'array', items: NAME, uniqueItems: true, description: 'Node names, in order.' },
  cpu: { ...QUANTITY, description: 'Of each machine, in threads. The documented minimum if absent.' },
  memory: { ...QUANTITY, description: 'Of each machine. The documented minimum if absent.' },
  disk: { ...QUANTITY, description: 'Of each machine. The documented minimum if absent.' },
  pods: { type: 'integer', minimum: 1, description: "The kubelet's maxPods." },
  resources: { type: 'object', additionalProperties: QUANTITY, description: 'Extended resources of each node.' },
  architecture: { enum: ARCHITECTURES, default: 'amd64' },
  zones: { type: 'array', items: TEXT, description: 'Nodes are dealt to these in turn.' },
  labels: { type: 'object', additionalProperties: TEXT, description: "Added to the role's labels." },
  taints: {
    type: 'array',
    items: closed(['key', 'effect'], { key: TEXT, value: TEXT, effect: { enum: TAINT_EFFECTS } }),
    description: "Added to the role's taints.",
  },
  roundTripMs: { type: 'number', minimum: 0, description: 'To the other etcd members, at the 99th percentile.' },
  diskLatencyMs: { type: 'number', minimum: 0, description: 'Of one fsync, at the 99th percentile.' },
});

/** For editors. It accepts what the decoder accepts, but cannot see a name that two pools share. */
export const TOPOLOGY_SCHEMA = {
  $schema: 'http://json-schema.org/draft-07/schema#',
  title: 'Topology',
  description: 'A cluster that does not exist yet.',
  ...closed(['apiVersion', 'kind', 'metadata', 'spec'], {
    apiVersion: { const: 'stowage.dev/v1' },
    kind: { const: 'Topology' },
    metadata: { type: 'object', required: ['name'], properties: { name: NAME } },
    spec: closed(['pools'], {
      platform: {
        enum: ['OpenShift', 'Kubernetes'],
        default: 'OpenShift',
        description: 'OpenShift brings its own components.',
      },
      provider: { enum: PROVIDERS, default: 'None', description: "The installer's platform." },
      pools: { type: 'array', items: POOL },
      mastersSchedulable: { type: 'boolean', description: 'True if absent and there are no workers.' },
      fencing: { type: 'boolean', description: 'Whether two control-plane nodes can power each other off.' },
      etcdProfile: { enum: ETCD_PROFILES, description: "etcd's controlPlaneHardwareSpeed." },
      roleLabels: { type: 'boolean', default: true, description: 'False leaves out the labels and taints of roles.' },
    }),
  }),
};
