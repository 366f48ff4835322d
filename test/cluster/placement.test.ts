import { spawnSync } from 'node:child_process';
import { chmodSync, readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import yaml from 'js-yaml';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { H, inNamespace, placement, taint } from '../placement/support.ts';
import { CLI, folder, stowage } from '../support/cli.ts';
import { deployment, workload } from '../support/objects.ts';
import { binary, readyNode, ref, startControlPlane, until } from './support/control-plane.ts';
import type { ControlPlane } from './support/control-plane.ts';

const [ARBITER, MASTER] = ['node-role.kubernetes.io/arbiter', 'node-role.kubernetes.io/master'];
const listOf = (objects: any[]) => JSON.stringify({ apiVersion: 'v1', kind: 'List', items: objects.flat() });
const kept = (key: string, value: string) => ({ labels: { [key]: value }, taints: [taint(key, value)] });

describe('rendered manifests on the real scheduler', () => {
  let plane: ControlPlane;

  /** Renders against the cluster as it stands, and applies the result, changed Nodes included. */
  async function deploy(placements: any[], manifests: any[]) {
    const cwd = folder({ 'placements.json': listOf(placements) });
    const args = ['render', '--live', '--kubeconfig', plane.kubeconfig, '--using', 'placements.json', '-'];
    const { stdout, stderr, status } = stowage(args, { input: listOf(manifests), cwd });
    expect(status, stderr).toBe(0);
    const applied = await plane.kubectl(['apply', '-f', '-'], stdout);
    expect(applied.code, applied.stderr).toBe(0);
  }

  async function placed(namespace: string, app: string, count: number): Promise<string[]> {
    return until(
      async () => {
        const pods = (await plane.api.list('v1', 'Pod')).filter(
          ({ metadata }) => metadata.namespace === namespace && metadata.labels.app === app,
        );
        const nodes: string[] = pods.map(({ spec }) => spec.nodeName);
        return nodes.length === count && nodes.every(Boolean) && nodes.sort();
      },
      { what: `${count} pods of ${namespace}/${app} to be placed` },
    );
  }

  beforeAll(async () => {
    plane = await startControlPlane({ scheduler: {}, controllers: {}, kubelet: {} });
    const nodes = [
      readyNode('blue', kept(`${H}cluster`, 'clusters-blue')),
      readyNode('green', kept(`${H}cluster`, 'clusters-green')),
      readyNode('arbiter', { labels: { [ARBITER]: '' }, taints: [taint(ARBITER), taint(MASTER)] }),
      readyNode('worker'),
    ];
    const namespaces = ['clusters-blue', 'clusters-green', 'agents', 'edge'].map((name) =>
      ref('v1', 'Namespace', name),
    );
    for (const object of [...namespaces, ...nodes]) await plane.api.create(object);
  });
  afterAll(() => plane?.stop());

  it("draws each hosted control plane to its own node, and keeps it off the other's when that is full", async () => {
    const namespaces = ['clusters-blue', 'clusters-green'];
    const hosted = [placement('hosted', { profile: 'HostedControlPlane', namespaces })];
    await deploy(hosted, [...namespaces.map((name) => inNamespace(name, deployment('api', 3))), deployment('web', 4)]);
    expect(await placed('clusters-blue', 'api', 3)).toEqual(['blue', 'blue', 'blue']);
    expect(await placed('clusters-green', 'api', 3)).toEqual(['green', 'green', 'green']);
    expect(await placed('default', 'web', 4)).toEqual(['worker', 'worker', 'worker', 'worker']);

    await deploy(hosted, [inNamespace('clusters-blue', deployment('big', 3, { cpu: '6' }))]);
    const nodes = await until(async () => {
      const pods = (await plane.api.list('v1', 'Pod')).filter(({ metadata }) => metadata.labels.app === 'big');
      const tried = pods.filter(
        ({ spec, status }) => spec.nodeName ?? status.conditions?.some(({ reason }: any) => reason === 'Unschedulable'),
      );
      return tried.length === 3 && tried.map(({ spec }): string => spec.nodeName ?? 'Pending').sort();
    });
    expect(nodes).toEqual(['Pending', 'blue', 'worker']);
  });

  it('lets an agent that is opted in reach a bare-metal arbiter', async () => {
    const agent = inNamespace('agents', workload('DaemonSet', 'agent', undefined));
    await deploy([placement('agents', { namespaces: ['agents'], nodes: { [ARBITER]: '' }, mode: 'Allow' })], [agent]);
    expect(await placed('agents', 'agent', 2)).toEqual(['arbiter', 'worker']);
  });

  it('runs one router on each node of an exclusive pool, keeps a newcomer out, and rolls', async () => {
    for (const name of ['edge-1', 'edge-2']) await plane.api.create(readyNode(name, { labels: { router: 'true' } }));
    const router = inNamespace('edge', deployment('router', 4, { ports: [{ containerPort: 80, hostPort: 80 }] }));
    const wish = {
      namespaces: ['edge'],
      nodes: { router: 'true' },
      mode: 'Require',
      exclusive: true,
      replicas: 'PerNode',
    };
    await deploy([placement('routers', wish)], [router]);
    expect(await placed('edge', 'router', 2)).toEqual(['edge-1', 'edge-2']);
    await plane.api.create(deployment('newcomer', 2));
    expect(await placed('default', 'newcomer', 2)).toEqual(['worker', 'worker']);
    await plane.kubectl(['-n', 'edge', 'rollout', 'restart', 'deployment/router']);
    expect((await plane.kubectl(['-n', 'edge', 'rollout', 'status', 'deployment/router', '--timeout=180s'])).code).toBe(
      0,
    );
  });
});

it('is a post-renderer for the real helm', () => {
  const root = folder({
    'chart/Chart.yaml': 'apiVersion: v2\nname: shop\nversion: 1.0.0\n',
    'chart/templates/db.yaml': yaml.dump({ ...deployment('db', 1), metadata: { name: 'db' } }),
    'chart/templates/settings.yaml':
      'apiVersion: v1\nkind: ConfigMap\nmetadata: {name: settings}\ndata: {debug: "no", mode: "0644"}\n',
    'placement.json': JSON.stringify(
      placement('db', { namespaces: ['shop'], nodes: { pool: 'db' }, mode: 'Require', replicas: 3 }),
    ),
    'plugins/stowage/plugin.yaml': readFileSync(resolve('examples/placement/helm-plugin/plugin.yaml')),
    'bin/stowage': `#!/bin/sh\nexec '${process.execPath}' '${CLI}' "$@"\n`,
  });
  chmodSync(join(root, 'bin/stowage'), 0o755);
  const more = ['--using=placement.json', '--namespace=shop'].map((each) => `--post-renderer-args=${each}`);
  const { stdout, stderr, status } = spawnSync(
    binary('helm'),
    ['template', 'shop', 'chart', '-n', 'shop', '--post-renderer', 'stowage', ...more],
    {
      cwd: root,
      encoding: 'utf8',
      env: { PATH: `${join(root, 'bin')}:${process.env.PATH}`, HOME: root, HELM_PLUGINS: join(root, 'plugins') },
    },
  );
  expect(status, stderr).toBe(0);
  const [settings, db, ...rest] = yaml.loadAll(stdout) as any[];
  expect([settings.data, db.spec.replicas, rest]).toEqual([{ debug: 'no', mode: '0644' }, 3, []]);
  expect(JSON.stringify(db.spec.template.spec.affinity)).toContain('"key":"pool"');
  expect(stdout).toMatch(/debug: ['"]no['"]/);
});
