import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { check } from '../../src/index.ts';
import { load } from '../../src/input/load.ts';
import { parse } from '../../src/input/parse/parse.ts';
import { folder } from '../support/cli.ts';
import { pdb, deployment, node, running } from '../support/objects.ts';
import { SHARED, shared } from '../support/shared.ts';
import { exported, kindless, linesOf, list, names, objectsOf, tarOf, toYaml } from './support.ts';

const w1 = exported(node('w1'));
const [web, webPod] = running(deployment('web', 1), ['w1']).map(exported);
const json = (value: unknown) => `${JSON.stringify(value, null, 4)}\n`;
const ALL = ['Deployment web', 'Node w1', 'Pod web-h1-0'];

const MUST_GATHER = {
  'image/cluster-scoped-resources/core/nodes/w1.yaml': toYaml(w1),
  'image/namespaces/default/apps/deployments.yaml': toYaml(list([web], 'DeploymentList')),
  'image/namespaces/default/core/events.yaml': 'never: [parsed',
  'image/namespaces/default/core/pods.yaml': toYaml(list([webPod], 'PodList')),
  'image/namespaces/default/pods/web-h1-0/web-h1-0.yaml': 'never: [parsed',
  'image/namespaces/default/policy/poddisruptionbudgets.yaml': toYaml(list([], 'PodDisruptionBudgetList')),
  'image/etcd_info/member_list.json': '{"members": []}',
};

describe('dumps, as folders and as archives', () => {
  test.each([
    ['Application namespaces are missing.', MUST_GATHER],
    [
      'No PodDisruptionBudgets were collected.',
      {
        'cluster-resources/custom-resources/nodes.longhorn.io/storage.yaml': '- address: ***HIDDEN***',
        'cluster-resources/deployments/default.json': json([kindless(web)]),
        'cluster-resources/nodes.json': json(list([w1], 'NodeList')),
        'cluster-resources/pods-errors.json': '["forbidden"]',
        'cluster-resources/pods/default.json': json(list([webPod], 'PodList')),
      },
    ],
    [
      'No PodDisruptionBudgets were collected.',
      {
        'resources/cluster/Nodes.json': json([kindless(w1)]),
        'resources/ns/default/apps_v1_deployments.json': json(list([web])),
        'resources/ns/default/Pods.json': json([kindless(webPod)]),
      },
    ],
    [
      'Most pods are missing.',
      {
        'config/deployment.json': json(web),
        'config/node/w1.json': json(kindless(w1)),
        'config/pod/default/web.json': json(kindless(webPod)),
      },
    ],
    [
      'No PodDisruptionBudgets were collected.',
      {
        'default/deployments.json': json(list([kindless(web)], 'DeploymentList')).replace('v1', 'apps/v1'),
        'default/pods.json': json(list([kindless(webPod)], 'PodList')),
        'default/replication-controllers.json': json(list([], 'ReplicationControllerList')),
        'default/web-h1-0/logs.txt': '{',
        'nodes.json': json(list([kindless(w1)], 'NodeList')),
      },
    ],
  ])('%s (%#)', async (gap, files) => {
    const archive = join(folder({ dump: gzipSync(await tarOf(files)) }), 'dump');
    const [unpacked, packed] = [await load([folder(files)]), await load([archive])];
    expect(names(unpacked).sort()).toEqual(ALL);
    expect(unpacked.gaps[0].slice(0, gap.length)).toBe(gap);
    expect([objectsOf(packed), packed.gaps]).toEqual([objectsOf(unpacked), unpacked.gaps]);
    expect([...unpacked.notices, ...packed.notices]).toEqual([]);
  });

  test.each([
    ['JSON', json],
    ['YAML', (value: unknown) => `---\n${toYaml(value)}`],
  ])('a cluster-info dump in %s, with logs between', (_name, print) => {
    const log =
      '==== START logs for container main of pod default/a ====\n{"kind": "Pod"\n---\n"==== END logs for a ====\n';
    const empty = ['EventList', 'ReplicationControllerList'].map((kind) => print(list([], kind))).join('');
    const text = print(list([w1], 'NodeList')) + empty + log + log + print(list([webPod], 'PodList')) + log;
    const input = parse(text);
    expect(names(input)).toEqual(['Node w1', 'Pod web-h1-0']);
    expect(
      text
        .split('\n')
        .slice(linesOf(input)[1] - 1, linesOf(input)[1] + 2)
        .join(),
    ).toContain('Pod');
    expect(input.gaps.join()).toContain('cluster-info dump');
  });

  test('a damaged file is a notice, and a gap if it could have held what is read', async () => {
    const damaged = (name: string) => load([folder({ ...MUST_GATHER, [`image/${name}`]: '{"a": [' })]);
    const [unrelated, needed] = [await damaged('etcd_info/a.json'), await damaged('namespaces/b/apps/daemonsets.yaml')];
    expect(unrelated).toMatchObject({ notices: [expect.stringContaining('a.json')], gaps: { length: 1 } });
    expect(needed.gaps[1]).toMatch(/^1 damaged file.*daemonsets\.yaml/);
    expect(names(needed).sort()).toEqual(ALL);
  });

  test.each([
    [2, []],
    [1, ['drain-blocked']],
  ])('in an Insights archive, a budget that expects %i of which one is there finds %j', async (expectedPods, rules) => {
    const root = folder({
      'config/node/w1.json': json(kindless(w1)),
      'config/node/w2.json': json(kindless(exported(node('w2')))),
      'config/pdbs/default/web.json': json({
        ...exported(pdb('web', { minAvailable: 1 })),
        status: { expectedPods },
      }),
      'config/pod/default/web.json': json(kindless(webPod)),
    });
    const errors = check(await load([root])).findings.filter(({ severity }) => severity === 'error');
    expect(errors.map(({ rule }) => rule)).toEqual(rules);
  });

  test('half an object at the end of a cut List is not read', async () => {
    const pods = toYaml(list([webPod], 'PodList'));
    const input = await load([
      folder({
        ...MUST_GATHER,
        'image/namespaces/default/core/pods.yaml': pods.slice(0, pods.indexOf('      nodeName')),
        'image/namespaces/default/pods/web-h1-0/web-h1-0.yaml': toYaml(webPod),
      }),
    ]);
    expect(objectsOf(input).at(-1)).toMatchObject({ spec: { nodeName: 'w1' } });
    expect(input.notices).toEqual([expect.stringContaining('cut short')]);
  });

  test("in a dump's folder, one bad object loses only itself, but a bad manifest is an error", async () => {
    const bad = deployment('bad', -1);
    const input = await load([folder({ 'all.yaml': toYaml(list([w1, exported(bad), web])) })]);
    expect(names(input)).toEqual(['Node w1', 'Deployment web']);
    expect(input.gaps).toEqual([expect.stringContaining('damaged')]);
    await expect(load([folder({ 'nodes.yaml': toYaml(w1), 'change.yaml': toYaml(bad) })])).rejects.toThrow(/replicas/);
  });

  test('a dump of the whole cluster closes the gap of a must-gather', async () => {
    const whole = join(folder({ all: json(list([w1, web, webPod])) }), 'all');
    expect((await load([folder(MUST_GATHER), whole])).gaps).toEqual([]);
  });
});

describe('coverage', () => {
  const gapsOf = (...objects: unknown[]) => check(parse(toYaml(...objects))).coverage.gaps;
  const reported = { ...w1, status: { ...w1.status, images: [{ names: ['pause'], sizeBytes: 1 }] } };
  const rollout = { ...deployment('web', 1), apiVersion: 'example.com/v1', kind: 'Rollout' };
  const snapshot = { apiVersion: 'stowage.dev/v1', kind: 'Snapshot', objects: 3, gaps: ['Jobs were forbidden.'] };

  test('a written scenario and a whole dump are complete', () => {
    expect(gapsOf(node('w1'), deployment('web', 1), pdb('web', { maxUnavailable: 1 }))).toEqual([]);
    expect(gapsOf(w1, web, webPod)).toEqual([]);
  });

  test.each([
    ['The input has no nodes', [web]],
    ["The nodes' pods are missing.", [w1]],
    ["The nodes' pods are missing.", [reported, deployment('web', 1)]],
    ['Some namespaces are missing.', [reported, web, webPod]],
    ['Some nodes are missing.', [node('w2'), web, webPod]],
    ['The capacity of 1 node is missing.', [{ ...w1, status: {} }, web, webPod]],
    ['Controllers are missing for 1 workload.', [w1, webPod]],
    ['1 object of kind Rollout (example.com) was not read.', [w1, web, webPod, rollout]],
    ['Jobs were forbidden.', [snapshot, w1, web, webPod]],
  ])('%s', (gap, objects) => {
    expect(gapsOf(...objects).map((each) => each.slice(0, gap.length))).toEqual([gap]);
  });
});

describe.skipIf(!SHARED)('real dumps', () => {
  const COUNTS: Record<string, number[]> = {
    'openshift-aws-must-gather': [6, 237, 55, 8],
    'openshift-metal-must-gather': [6, 234, 53, 10],
    'kurl-support-bundle': [3, 58, 12, 0],
    'gke-kubectl-get': [5, 32, 0, 0],
    'openshift-4.17-insights': [6, 14, 0, 23],
    'kubeadm-aws-sonobuoy': [3, 19, 4, 0],
    'kind-sonobuoy-notready': [3, 15, 0, 0],
    'openshift-4.16-upgrade-nodes': [62, 0, 0, 0],
    'openshift-4.16-compact-nodes': [3, 0, 0, 0],
  };

  test.each(SHARED ? readdirSync(shared('samples/clusters')) : ['none'])(
    '%s is read whole, and is partial',
    async (name) => {
      const input = await load([shared('samples/clusters', name)]);
      const counted = (kind: string) => objectsOf(input).filter((object) => object.kind === kind).length;
      expect(['Node', 'Pod', 'Deployment', 'PodDisruptionBudget'].map(counted)).toEqual(COUNTS[name]);
      expect(input.notices).toEqual([]);
      const { coverage, findings } = check(input);
      expect(coverage.complete).toBe(false);
      expect(findings.filter(({ rule }) => rule === 'drain-blocked')).toEqual([]);
    },
  );
});
