import { once } from 'node:events';
import { chmodSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { delimiter, join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { readCluster } from '../../src/input/live/read.ts';
import { folder, stowage } from '../support/cli.ts';
import { node, pod } from '../support/objects.ts';

type Answer = [status: number, body: unknown];
const refusal = (code: number, message: string): Answer => [code, { kind: 'Status', code, message }];
const served = (name: string, kind: string) => ({ name, kind, namespaced: kind !== 'Node', verbs: ['list'] });
const policy = { groupVersion: 'policy/v1' };

/** Only for answers that a real server cannot be made to give. A list of answers is given out in turn. */
async function serve(answers: Record<string, Answer[]> = {}) {
  const all: Record<string, Answer[]> = {
    '/apis': [[200, { groups: [{ name: 'policy', versions: [policy], preferredVersion: policy }] }]],
    '/api/v1': [[200, { resources: [served('nodes', 'Node'), served('pods', 'Pod'), served('secrets', 'Secret')] }]],
    '/apis/policy/v1': [[200, { resources: [served('poddisruptionbudgets', 'PodDisruptionBudget')] }]],
    ...answers,
  };
  const seen: { url: string; authorization?: string }[] = [];
  const server = createServer(({ url = '', headers }, response) => {
    seen.push({ url, authorization: headers.authorization });
    const queue = all[url.split('?')[0]!] ?? [[200, { items: [] }]];
    const [status, body] = queue.length > 1 ? queue.shift()! : queue[0]!;
    response.writeHead(status).end(JSON.stringify(body));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  const config = (user = {}, name = 'test') =>
    JSON.stringify({
      clusters: [{ name: 'test', cluster: { server: `http://127.0.0.1:${(server.address() as AddressInfo).port}` } }],
      users: [{ name: 'test', user }],
      contexts: [{ name, context: { cluster: 'test', user: 'test' } }],
      'current-context': name,
    });
  return { seen, config, read: () => readCluster({ kubeconfig: join(folder({ config: config() }), 'config') }) };
}

const page = (name: string, token?: string): Answer => [200, { metadata: { continue: token }, items: [node(name)] }];

test('pages, waits out a 429, starts again when a page has expired, and never asks for Secrets', async () => {
  const nodes = [page('gone', 'a'), refusal(410, 'expired'), page('n1', 'b'), refusal(429, 'busy'), page('n2')];
  const { read, seen } = await serve({ '/api/v1/nodes': nodes });
  const { documents, gaps } = await read();
  expect([documents.map(({ object }) => object.metadata.name), gaps]).toEqual([['n1', 'n2'], []]);
  expect(seen.map(({ url }) => url)).toContain('/api/v1/nodes?limit=500&continue=b');
  expect(seen.filter(({ url }) => url.includes('secrets'))).toEqual([]);
});

test.each(['/apis/policy/v1', '/apis/policy/v1/poddisruptionbudgets'])('a failure of %s is a gap', async (path) => {
  const { read } = await serve({ [path]: [refusal(503, 'no endpoints')] });
  expect((await read()).gaps).toEqual([expect.stringMatching(/policy failed.*no endpoints/)]);
});

test('a failure to list pods is an error', async () => {
  const { read } = await serve({ '/api/v1/pods': [refusal(503, 'etcd is down')] });
  await expect(read()).rejects.toThrow(/cannot read the cluster at .*listing pods failed: etcd is down/);
});

test('a stored object that cannot be decoded is a notice and a gap', async () => {
  const { read } = await serve({ '/api/v1/pods': [[200, { items: [pod('odd', { cpu: 'lots' }), pod('fine')] }]] });
  const { documents, gaps, notices } = await read();
  expect(documents).toHaveLength(1);
  expect(gaps).toEqual([expect.stringContaining('Pod default/odd')]);
  expect(notices).toEqual([expect.stringContaining('resources.requests.cpu')]);
});

test('an exec plugin and a token file are found beside the kubeconfig', async () => {
  const { config, seen } = await serve();
  const plugin = '#!/bin/sh\ntest -n "$KUBERNETES_EXEC_INFO" && echo \'{"status":{"token":"from-plugin"}}\'\n';
  const exec = { apiVersion: 'client.authentication.k8s.io/v1', command: './plugin' };
  const root = folder({ plugin, token: 'from-file\n', a: config({ exec }), b: config({ tokenFile: 'token' }) });
  chmodSync(join(root, 'plugin'), 0o755);
  for (const name of ['a', 'b']) await readCluster({ kubeconfig: join(root, name) });
  expect(new Set(seen.map((each) => each.authorization))).toEqual(new Set(['Bearer from-plugin', 'Bearer from-file']));
});

test('in KUBECONFIG the first file to give a name wins, and a missing file is passed over', async () => {
  const { config, seen } = await serve();
  const root = folder({ a: config({ token: 'first' }), b: config({ token: 'second' }, 'other') });
  vi.stubEnv('KUBECONFIG', ['none', 'a', 'b'].map((name) => join(root, name)).join(delimiter));
  onTestFinished(() => void vi.unstubAllEnvs());
  await readCluster({ context: 'other' });
  expect(seen[0]!.authorization).toBe('Bearer first');
  await expect(readCluster({ context: 'prod' })).rejects.toThrow(
    /no context prod; give --context one of test and other/,
  );
});

test('no kubeconfig is an error, and a damaged one is not quoted', () => {
  expect(stowage(['check'])).toMatchObject({ status: 2, stderr: expect.stringContaining('no kubeconfig') });
  const kubeconfig = join(folder({ config: 'users:\n- user: {token: hunter2\n  x: [' }), 'config');
  const { status, stderr } = stowage(['snapshot', '--kubeconfig', kubeconfig]);
  expect([status, stderr.includes('not valid YAML'), stderr.includes('hunter2')]).toEqual([2, true, false]);
});
