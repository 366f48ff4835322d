// Synthetic clusters of 30 pods a node, laid out as kubectl prints them.
import { closeSync, openSync, writeSync } from 'node:fs';
import yaml from 'js-yaml';
import { seeded } from '../src/model/random.ts';
import type { Random } from '../src/model/random.ts';

export interface Recipe {
  nodes: number;
  /** Whether the pods are running, as in a dump. */
  running: boolean;
}

const HOST = 'kubernetes.io/hostname';
const ZONE = 'topology.kubernetes.io/zone';
const ZONES = 3;
const PODS_PER_NODE = 30;
const STAMP = '2026-03-01T08:00:00Z';
const SIZES = [1, 2, 2, 3, 4, 6, 9, 12, 30];

const digits = (random: Random, length: number) => Array.from({ length }, () => random(16).toString(16)).join('');

function separation(kind: number, app: string) {
  const labelSelector = { matchLabels: { app } };
  const apart = { labelSelector, topologyKey: HOST };
  const byZone = (whenUnsatisfiable: string) => [{ maxSkew: 1, topologyKey: ZONE, whenUnsatisfiable, labelSelector }];
  return [
    { affinity: { podAntiAffinity: { requiredDuringSchedulingIgnoredDuringExecution: [apart] } } },
    {
      affinity: {
        podAntiAffinity: { preferredDuringSchedulingIgnoredDuringExecution: [{ weight: 50, podAffinityTerm: apart }] },
      },
    },
    { topologySpreadConstraints: byZone('DoNotSchedule') },
    { topologySpreadConstraints: byZone('ScheduleAnyway') },
  ][kind];
}

function application(at: number, replicas: number, random: Random) {
  const app = `service-${at}`;
  const millicores = [1, 2].map(() => 20 + 10 * random(55));
  const containers = ['server', 'sidecar'].map((name, which) => ({
    name,
    image: `images.example/${app}-${name}@sha256:${digits(random, 64)}`,
    env: Array.from({ length: 7 }, (_, option) => ({ name: `OPTION_${option}`, value: `v${digits(random, 20)}` })),
    livenessProbe: { httpGet: { path: '/healthz', port: 9090, scheme: 'HTTP' }, periodSeconds: 15 },
    resources: { requests: { cpu: `${millicores[which]}m`, memory: `${64 + 16 * random(72)}Mi` } },
  }));
  const spec: any = { containers, ...separation(random(6), app) };

  return { at, app, namespace: `group-${at >> 3}`, replicas, spec };
}

type Application = ReturnType<typeof application>;

function applicationsOf(nodes: number, random: Random): Application[] {
  const applications = [];
  for (let left = nodes * PODS_PER_NODE; left > 0; left -= applications.at(-1)!.replicas) {
    const replicas = SIZES[random(SIZES.length)]!;
    applications.push(application(applications.length, Math.min(left, replicas), random));
  }
  return applications;
}

/** Dealing pods round the nodes, and so round the zones, keeps every rule. */
const hostOf = (pod: number, nodes: number) => pod % (nodes - (nodes % ZONES));

function* nodeObjects({ nodes }: Recipe, random: Random) {
  for (let at = 0; at < nodes; at++) {
    const cpu = `${32 + 16 * random(3)}`;
    const allocatable = { cpu, memory: `${120 * (1 + random(2))}Gi`, pods: '110' };
    const labels = { [HOST]: `host-${at}`, [ZONE]: `site-${at % ZONES}`, 'node-role.kubernetes.io/worker': '' };
    const status = { allocatable, capacity: allocatable, conditions: [{ type: 'Ready', status: 'True' }] };
    yield { apiVersion: 'v1', kind: 'Node', metadata: { name: `host-${at}`, labels }, spec: {}, status };
  }
}

function* objects(recipe: Recipe) {
  const { nodes, running } = recipe;
  const random = seeded(nodes);
  const applications = applicationsOf(nodes, random);
  yield* nodeObjects(recipe, random);

  let dealt = 0;
  for (const { at, app, namespace, replicas, spec } of applications) {
    const meta = (name: string, more = {}) => ({ name, namespace, uid: digits(random, 32), ...more });
    const controlledBy = (kind: string, { name, uid }: any) => [
      { apiVersion: 'apps/v1', kind, name, uid, controller: true },
    ];
    const workload = (labels: object) => ({
      replicas,
      selector: { matchLabels: labels },
      template: { metadata: { labels }, spec },
    });
    const top = meta(app);
    if (at % 8 === 0) yield { apiVersion: 'v1', kind: 'Namespace', metadata: { name: namespace } };
    yield { apiVersion: 'apps/v1', kind: 'Deployment', metadata: top, spec: workload({ app }) };
    if (isBlocking(at) || (at % 2 === 0 && replicas > 1)) {
      const limit = { selector: { matchLabels: { app } }, maxUnavailable: isBlocking(at) ? 0 : 1 };
      yield { apiVersion: 'policy/v1', kind: 'PodDisruptionBudget', metadata: meta(app), spec: limit };
    }
    if (!running) continue;
    const labels = { app, 'pod-template-hash': `h${digits(random, 9)}` };
    const set = meta(`${app}-${labels['pod-template-hash']}`, {
      labels,
      ownerReferences: controlledBy('Deployment', top),
    });
    yield { apiVersion: 'apps/v1', kind: 'ReplicaSet', metadata: set, spec: workload(labels) };
    for (let each = 0; each < replicas; each++) {
      const conditions = ['PodScheduled', 'Initialized', 'ContainersReady', 'Ready'].map((type) => ({
        type,
        status: 'True',
        lastTransitionTime: STAMP,
      }));
      const containerStatuses = spec.containers.map(({ name, image }: any) => {
        return {
          name,
          image,
          containerID: `containerd://${digits(random, 64)}`,
          ready: true,
          restartCount: 0,
          state: { running: { startedAt: STAMP } },
        };
      });
      yield {
        apiVersion: 'v1',
        kind: 'Pod',
        metadata: meta(`${set.name}-${each}`, {
          labels,
          creationTimestamp: STAMP,
          ownerReferences: controlledBy('ReplicaSet', set),
        }),
        spec: { ...spec, nodeName: `host-${hostOf(dealt++, nodes)}` },
        status: { phase: 'Running', startTime: STAMP, conditions, containerStatuses },
      };
    }
  }
}

/** Each hundredth workload has a PodDisruptionBudget that allows no eviction. */
export const isBlocking = (workload: number) => workload % 100 === 99;

export function generate(file: string, recipe: Recipe) {
  const asYaml = file.endsWith('.yaml');
  const out = openSync(file, 'w');
  writeSync(out, asYaml ? 'apiVersion: v1\nitems:\n' : '{\n    "apiVersion": "v1",\n    "items": [');
  let comma = '';
  for (const object of objects(recipe)) {
    const json = () => `${comma}\n${JSON.stringify(object, undefined, 4)}`.replaceAll('\n', '\n        ');
    writeSync(out, asYaml ? yaml.dump([object], { noArrayIndent: true, noRefs: true, lineWidth: -1 }) : json());
    comma = ',';
  }
  writeSync(out, asYaml ? 'kind: List\n' : '\n    ],\n    "kind": "List"\n}\n');
  closeSync(out);
}
