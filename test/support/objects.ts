import { check, parse } from '../../src/index.ts';

export const HOST = 'kubernetes.io/hostname';
export const ZONE = 'topology.kubernetes.io/zone';

export function node(
  name: string,
  { cpu = '8', memory = '32Gi', pods = '110', zone = '', labels = {}, ...spec }: any = {},
) {
  return {
    apiVersion: 'v1',
    kind: 'Node',
    metadata: { name, labels: { [HOST]: name, ...(zone && { [ZONE]: zone }), ...labels } },
    spec,
    status: { allocatable: { cpu, memory, pods } },
  };
}

export const workers = (count: number, options = {}) =>
  Array.from({ length: count }, (_, at) => node(`w${at + 1}`, options));

function podSpec({ cpu = '100m', ports, ...spec }: any) {
  return { containers: [{ name: 'main', image: 'app:1', ports, resources: { requests: { cpu } } }], ...spec };
}

/** `spec` is the pod's spec, with `cpu` and `ports` for its one container. */
export function workload(kind: string, name: string, replicas: number | undefined, spec = {}): any {
  const labels = { app: name };
  const template = { metadata: { labels }, spec: podSpec(spec) };
  return {
    apiVersion: 'apps/v1',
    kind,
    metadata: { name, namespace: 'default' },
    spec: { replicas, selector: { matchLabels: labels }, template },
  };
}

/** The workload, with more fields in its own spec. */
export const withSpec = (owner: any, more: object): any => ({ ...owner, spec: { ...owner.spec, ...more } });

export const deployment = (name: string, replicas: number, spec = {}, more = {}) =>
  withSpec(workload('Deployment', name, replicas, spec), more);

export function pod(name: string, spec = {}, labels = {}): any {
  return { apiVersion: 'v1', kind: 'Pod', metadata: { name, namespace: 'default', labels }, spec: podSpec(spec) };
}

/** The workload, and one running pod of it on each of the named nodes. */
export function running(owner: any, nodes: string[], { ready = true } = {}) {
  const { name, namespace } = owner.metadata;
  const viaReplicaSet = owner.kind === 'Deployment';
  const controller = viaReplicaSet ? { kind: 'ReplicaSet', name: `${name}-h1` } : { kind: owner.kind, name };
  const labels = { ...owner.spec.template.metadata.labels, ...(viaReplicaSet && { 'pod-template-hash': 'h1' }) };
  const pods = nodes.map((nodeName, at) => ({
    apiVersion: 'v1',
    kind: 'Pod',
    metadata: {
      name: `${controller.name}-${at}`,
      namespace,
      labels,
      ownerReferences: [{ apiVersion: 'apps/v1', ...controller, controller: true }],
    },
    spec: { ...owner.spec.template.spec, nodeName },
    status: { phase: 'Running', conditions: [{ type: 'Ready', status: ready ? 'True' : 'False' }] },
  }));
  return [owner, ...pods];
}

export function pdb(app: string, spec: object, name = app) {
  return {
    apiVersion: 'policy/v1',
    kind: 'PodDisruptionBudget',
    metadata: { name, namespace: 'default' },
    spec: { selector: { matchLabels: { app } }, ...spec },
  };
}

export function apart(app: string, topologyKey = HOST) {
  const term = { labelSelector: { matchLabels: { app } }, topologyKey };
  return { affinity: { podAntiAffinity: { requiredDuringSchedulingIgnoredDuringExecution: [term] } } };
}

export function spread(app: string, topologyKey = HOST, more = {}) {
  const labelSelector = { matchLabels: { app } };
  return {
    topologySpreadConstraints: [
      { maxSkew: 1, topologyKey, whenUnsatisfiable: 'DoNotSchedule', labelSelector, ...more },
    ],
  };
}

/** Each argument is one path, holding objects or nested lists of them. */
export function inputOf(...paths: any[][]) {
  const texts = paths.map((items, at) => ({
    file: `path-${at}.json`,
    text: JSON.stringify({ apiVersion: 'v1', kind: 'List', items: items.flat(3) }),
  }));
  return parse(texts);
}

/** The findings of one rule. */
export const findings = (rule: string, objects: any[], options = {}) =>
  check(inputOf(objects), options).findings.filter((finding) => finding.rule === rule);

export function quota(hard: object, spec = {}, name = 'team'): any {
  return { apiVersion: 'v1', kind: 'ResourceQuota', metadata: { name, namespace: 'default' }, spec: { hard, ...spec } };
}

export function requirement(app: string, spec: object): any {
  const workloads = { namespaces: ['default'], selector: { matchLabels: { app } } };
  return { apiVersion: 'stowage.dev/v1', kind: 'Requirement', metadata: { name: app }, spec: { workloads, ...spec } };
}
