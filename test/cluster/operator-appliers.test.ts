// The operator beside the tools that deploy workloads. Stored templates are judged, so no controller needs to run.
import { execFile } from 'node:child_process';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { seeded } from '../../src/model/random.ts';
import { install, placement, reaches, startOperator } from '../operator/support.ts';
import type { Operator } from '../operator/support.ts';
import { deployment } from '../support/objects.ts';
import { binary, readyNode, ref, startControlPlane, until } from './support/control-plane.ts';
import type { ControlPlane } from './support/control-plane.ts';

let plane: ControlPlane;
let operator: Operator;
const SPOT = { key: 'spot', operator: 'Exists', effect: 'NoSchedule' };
const tolerationOf = (value: string) => ({
  key: 'stowage.dev/placement',
  operator: 'Equal',
  value,
  effect: 'NoSchedule',
});
const app = (name: string, more = {}) => deployment(name, 2, { tolerations: [SPOT], ...more });
const stored = async (name: string) => (await plane.api.get(ref('apps/v1', 'Deployment', name)))!;
const podSpec = async (name: string) => (await stored(name)).spec.template.spec;
const taints = async (name: string) => (await plane.api.get(ref('v1', 'Node', name)))!.spec.taints ?? [];
const eventually = <T>(read: () => Promise<T>) => expect.poll(read, { timeout: 60_000, interval: 50 });

async function helm(program: 'helm' | 'helm3', object: any) {
  const { name } = object.metadata;
  const chart = join(plane.dir, name);
  mkdirSync(join(chart, 'templates'), { recursive: true });
  writeFileSync(join(chart, 'Chart.yaml'), JSON.stringify({ apiVersion: 'v2', name, version: '1.0.0' }));
  writeFileSync(join(chart, 'templates', 'app.yaml'), JSON.stringify(object, null, 1));
  await promisify(execFile)(binary(program), ['upgrade', '--install', name, chart], {
    env: { KUBECONFIG: plane.kubeconfig, HOME: plane.dir },
  });
}

async function apply(object: any, ...flags: string[]) {
  const { code, stdout, stderr } = await plane.kubectl(['apply', ...flags, '-ojson', '-f-'], JSON.stringify(object));
  if (code !== 0) throw new Error(stderr);
  return JSON.parse(stdout);
}

const TOOLS = {
  helm3: (object: any) => helm('helm3', object),
  helm4: (object: any) => helm('helm', object),
  'client-side': (object: any) => apply(object),
  'server-side': (object: any) => apply(object, '--server-side'),
};

/** An exclusive pool of one node, NAME-1, that requires these apps. */
async function pool(name: string, apps = [name], more = {}) {
  await plane.api.create(readyNode(`${name}-1`, { labels: { pool: name } }));
  const selector = { matchExpressions: [{ key: 'app', operator: 'In', values: apps }] };
  const spec = { nodes: { matchLabels: { pool: name } }, mode: 'Require', exclusive: true, ...more };
  await plane.api.create(placement(name, { ...spec, workloads: { namespaces: ['default'], selector } }));
}

/** Whether some node matches the stored template and has no taint that it lacks a toleration for. */
async function canBePlaced(name: string) {
  const { nodeSelector, affinity, tolerations = [] } = await podSpec(name);
  const [term] = affinity?.nodeAffinity.requiredDuringSchedulingIgnoredDuringExecution.nodeSelectorTerms ?? [];
  const pools = [nodeSelector?.pool, term?.matchExpressions[0].values[0]].filter(Boolean);
  return (await plane.api.list('v1', 'Node')).some(
    ({ metadata, spec }) =>
      pools.every((each) => metadata.labels.pool === each) &&
      (spec.taints ?? []).every(({ value }: any) => tolerations.some((each: any) => each.value === value)),
  );
}

beforeAll(async () => {
  plane = await startControlPlane();
  await install(plane);
  await plane.api.create(readyNode('plain'));
  operator = await startOperator(plane, ['operator', '--check-interval=0']);
});

afterAll(async () => {
  await operator?.stop('SIGKILL');
  await plane?.stop();
});

test.each(['client-side', 'helm3'] as const)(
  'a workload that %s keeps resetting is left whole, and the rest goes on',
  async (tool) => {
    await TOOLS[tool](app(tool));
    await plane.api.create(deployment(`${tool}-peer`, 1));
    await pool(tool, [tool, `${tool}-peer`, `${tool}-late`]);
    await reaches(plane, tool, 'Applied');
    for (let round = 0; round < 3; round++) {
      await eventually(async () => (await podSpec(tool)).tolerations).toEqual([SPOT, tolerationOf(tool)]);
      await TOOLS[tool](app(tool));
    }
    await reaches(plane, tool, 'Contested');
    const { metadata, spec } = await stored(tool);
    expect([spec.template.spec.affinity, spec.template.spec.tolerations]).toEqual([undefined, [SPOT]]);
    expect(metadata.annotations).not.toHaveProperty(['stowage.dev/applied']);

    await plane.api.create(readyNode(`${tool}-2`, { labels: { pool: tool } }));
    await plane.api.create(deployment(`${tool}-late`, 1));
    await eventually(() => taints(`${tool}-2`)).toHaveLength(1);
    await eventually(async () => (await podSpec(`${tool}-late`)).tolerations).toEqual([tolerationOf(tool)]);
    expect((await stored(tool)).metadata.generation).toBe(metadata.generation);
  },
);

test.each(['server-side', 'helm4'] as const)(
  'the tolerations that %s owns are not taken, and the status says what to add',
  async (tool) => {
    await TOOLS[tool](app(tool));
    const before = await stored(tool);
    await pool(tool);
    const { message } = (await reaches(plane, tool, 'FieldConflict')).conditions[0];
    expect(message).toContain(
      `Deployment default/${tool} is left alone, because "${tool === 'helm4' ? 'helm' : 'kubectl'}" applies`,
    );
    expect(await stored(tool)).toEqual(before);
    expect(await taints(`${tool}-1`)).toEqual([]);
    await TOOLS[tool](app(tool, { cpu: '200m' }));

    const [, advised] = /add (\{.*\}) to spec.template.spec.tolerations/.exec(message)!;
    const tolerations = [SPOT, JSON.parse(advised!)];
    await TOOLS[tool](app(tool, { tolerations }));
    await reaches(plane, tool, 'Applied');
    await TOOLS[tool](app(tool, { tolerations, cpu: '300m' }));
    expect(await podSpec(tool)).toMatchObject({ tolerations, affinity: { nodeAffinity: {} } });
    expect(await taints(`${tool}-1`)).toHaveLength(1);
  },
);

test("a chart's empty affinity is no obstacle, but its replica count is", async () => {
  const chart = (cpu: string) => deployment('chart', 2, { affinity: {}, cpu });
  await TOOLS.helm4(chart('100m'));
  await pool('chart');
  await reaches(plane, 'chart', 'Applied');
  await TOOLS.helm4(chart('200m'));
  expect(await podSpec('chart')).toMatchObject({
    tolerations: [tolerationOf('chart')],
    affinity: { nodeAffinity: {} },
  });

  await plane.api.patch(ref('stowage.dev/v1', 'Placement', 'chart'), { spec: { replicas: 5 } });
  const { message } = (await reaches(plane, 'chart', 'FieldConflict')).conditions[0];
  expect(message).toContain('leave out spec.replicas or set it to 5');
  await TOOLS.helm4(chart('300m'));
  expect([(await stored('chart')).spec.replicas, (await podSpec('chart')).tolerations]).toEqual([2, undefined]);
});

test('soak: whatever keeps resetting a workload, the operator never leaves it without a node', async () => {
  const random = seeded(15);
  const pick = <T>(items: T[]) => items[random(items.length)]!;
  // Those with a nodeSelector of their own have no node outside the pool, so its taint must give way.
  const apps = ['soak-a', 'soak-b', 'soak-c', 'soak-d'];
  const manifest = (name: string) => app(name, name > 'soak-b' ? { nodeSelector: { pool: 'soak' } } : {});
  const resets = [
    (name: string) => apply(manifest(name)),
    (name: string) => plane.api.patch(manifest(name), { spec: { template: { spec: { tolerations: [SPOT] } } } }),
    (name: string) => plane.api.apply(manifest(name)),
  ];
  for (const name of apps) await apply(manifest(name));
  await pool('soak', apps);
  await reaches(plane, 'soak', 'Applied');
  // Every stored version is watched: only a reset itself may keep the affinity and lack the toleration.
  const [halves, written] = [new Set<string>(), new Set<string>()];
  const versionOf = ({ metadata }: any) => `${metadata.name} ${metadata.generation}`;
  onTestFinished(
    plane.api.watch('apps/v1', 'Deployment', (_, object) => {
      const { affinity, tolerations = [] } = object.spec.template.spec;
      const isHalf = affinity && !tolerations.some(({ value }: any) => value === 'soak');
      if (isHalf && apps.includes(object.metadata.name)) halves.add(versionOf(object));
    }),
  );
  const rounds = Number(process.env['STOWAGE_SOAK_ROUNDS'] ?? 24);
  for (let round = 0; round < rounds; round++) {
    const name = apps[round < 8 ? round % 2 : random(apps.length)]!;
    written.add(versionOf(await pick(resets.slice(0, round < rounds / 2 ? 2 : 3))(name)));
    if (random(5) === 0) await plane.api.create(readyNode(`soak-n${round}`, { labels: { pool: 'soak' } }));
    // The reset itself breaks the template, and the pause after three resets would keep it so for an hour.
    await eventually(() => Promise.all(apps.map(canBePlaced))).toEqual(apps.map(() => true));
  }
  await until(() => operator.logs('a Placement is not applied').some((line) => line.placement === 'soak'));
  expect(halves.size).toBeGreaterThan(0);
  expect([...halves].filter((version) => !written.has(version))).toEqual([]);
  expect(operator.logs().filter(({ level }) => level === 'error')).toEqual([]);
});
