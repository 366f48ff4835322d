import { once } from 'node:events';
import { createServer } from 'node:http';
import { type AddressInfo, connect } from 'node:net';
import { join } from 'node:path';
import { pipeline } from 'node:stream';
import { expect, onTestFinished, test, vi } from 'vitest';
import { kubectlFlagsOf } from '../../src/cli/flags.ts';
import { Client } from '../../src/input/live/client.ts';
import { proxyFromEnvironment } from '../../src/input/live/proxy.ts';
import { readCluster } from '../../src/input/live/read.ts';
import { CLI, folder, stowage } from '../support/cli.ts';
import { mockApi, PKI, started, trusting } from '../support/mock-api.ts';

const snapshot = (kubeconfig: string, ...flags: string[]) =>
  started(process.execPath, [CLI, 'snapshot', '--kubeconfig', kubeconfig, ...flags]).ended;

function setEnv(values: Record<string, string>) {
  for (const [name, value] of Object.entries(values)) vi.stubEnv(name, value);
  onTestFinished(() => void vi.unstubAllEnvs());
}

test('an intermediate CA is enough, and an unrelated one is not', async () => {
  const { kubeconfigFor } = await mockApi();
  expect((await readCluster({ kubeconfig: kubeconfigFor({}, trusting(PKI.intermediate)) })).gaps).toEqual([]);
  await expect(readCluster({ kubeconfig: kubeconfigFor({}, trusting(PKI.other)) })).rejects.toThrow('certificate');
  await readCluster({ kubeconfig: kubeconfigFor({}, { 'insecure-skip-tls-verify': true }) });
});

test.each(['SSL_CERT_FILE', 'SSL_CERT_DIR'])('the store in %s is trusted if no CA is named', async (name) => {
  const { kubeconfigFor } = await mockApi();
  await expect(readCluster({ kubeconfig: kubeconfigFor({}, {}) })).rejects.toThrow('certificate');
  const store = folder({ 'root.pem': PKI.root.cert });
  setEnv({ [name]: name === 'SSL_CERT_DIR' ? store : join(store, 'root.pem') });
  expect((await readCluster({ kubeconfig: kubeconfigFor({}, {}) })).gaps).toEqual([]);
  await expect(readCluster({ kubeconfig: kubeconfigFor({}, trusting(PKI.other)) })).rejects.toThrow('certificate');
});

test('a 503 with Retry-After is tried again, but a write is not', async () => {
  const busy = new Set(['/apis', '/api/v1/nodes?limit=500', '/write']);
  const { kubeconfigFor } = await mockApi(
    ({ url }, response) => busy.delete(url!) && response.writeHead(503, { 'retry-after': '0' }).end(),
  );
  const kubeconfig = kubeconfigFor();
  expect((await readCluster({ kubeconfig })).gaps).toEqual([]);
  await expect(new Client({ kubeconfig }).send('/write', { method: 'POST' })).rejects.toThrow('503');
  expect(busy.size).toBe(0);
});

test('a Retry-After beyond the request timeout is not waited for', async () => {
  const { kubeconfigFor, seen } = await mockApi((_, response) => response.writeHead(503, { 'retry-after': 30 }).end());
  await expect(readCluster({ kubeconfig: kubeconfigFor(), requestTimeout: 20 })).rejects.toThrow('503');
  expect(seen).toHaveLength(1);
});

test("--as and its fellows override the kubeconfig's impersonation", async () => {
  const { kubeconfigFor, seen } = await mockApi();
  const kubeconfig = kubeconfigFor({ as: 'joe', 'as-groups': ['dev'] });
  await readCluster({ kubeconfig });
  expect(seen.splice(0)[0]!.headers).toMatchObject({ 'impersonate-user': ['joe'], 'impersonate-group': ['dev'] });
  expect((await snapshot(kubeconfig, '--as=jane', '--as-group=a', '--as-group=b', '--as-uid=7')).status).toBe(0);
  const headers = { 'impersonate-user': ['jane'], 'impersonate-group': ['a', 'b'], 'impersonate-uid': ['7'] };
  expect(seen.length).toBeGreaterThan(2);
  expect(seen).toMatchObject(seen.map(() => ({ headers })));
  await expect(readCluster({ kubeconfig: kubeconfigFor(), asGroup: ['a'] })).rejects.toThrow('give --as');
});

test('printed kubectl commands act as the same user', () => {
  const flags = kubectlFlagsOf({ context: 'prod', as: 'jane', asGroup: ['a', 'b'], requestTimeout: 5 });
  expect(flags).toEqual(['--context=prod', '--as=jane', '--as-group=a', '--as-group=b']);
});

test('--request-timeout ends a request that gets no answer', async () => {
  const { status, stderr } = await snapshot((await mockApi(() => true)).kubeconfigFor(), '--request-timeout=200ms');
  expect([status, stderr]).toEqual([2, expect.stringMatching(/^.*no answer in 0\.2 s.*--request-timeout\n$/)]);
  expect(stowage(['snapshot', '--request-timeout=soon'])).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('a duration such as 30s'),
  });
});

test('the request timeout ends an answer that never finishes', async () => {
  const { kubeconfigFor } = await mockApi((_, response) => {
    const drip = setInterval(() => response.write(' '), 20);
    return response.on('close', () => clearInterval(drip));
  });
  await expect(readCluster({ kubeconfig: kubeconfigFor(), requestTimeout: 0.3 })).rejects.toThrow('no answer in 0.3 s');
});

test('HTTPS_PROXY carries the connection', async () => {
  const { kubeconfigFor, port } = await mockApi();
  const tunnels: unknown[] = [];
  const proxy = createServer().on('connect', ({ url }, socket) => {
    tunnels.push(url);
    socket.write('HTTP/1.1 200 OK\r\n\r\n');
    pipeline(socket, connect(port, '127.0.0.1'), socket, () => {});
  });
  await once(proxy.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void proxy.close());
  setEnv({ HTTPS_PROXY: `127.0.0.1:${(proxy.address() as AddressInfo).port}`, NO_PROXY: '', no_proxy: '' });
  // Unlike 127.0.0.1, this spelling of the mock's address is not exempt.
  const cluster = { ...trusting(PKI.root), server: `https://localhost.:${port}`, 'tls-server-name': 'cluster.invalid' };
  await new Client({ kubeconfig: kubeconfigFor({}, cluster) }).get('/apis');
  expect(tunnels).toEqual([`localhost.:${port}`]);
});

test.each([
  ['https://api.example.com', '', true],
  ['https://api.example.com', '*', false],
  ['https://api.example.com', 'other.test, Example.com', false],
  ['https://api.example.com', '*.example.com', false],
  ['https://example.com', '.example.com', true],
  ['https://badexample.com', 'example.com', true],
  ['https://example.com:6443', 'example.com:443', true],
  ['https://example.com:6443', 'example.com:6443', false],
  ['https://192.0.2.7', '192.0.2.0/24', false],
  ['https://192.0.2.7', '192.0.2.0/30,192.0.2.0/99', true],
  ['https://[2001:db8::1]:6443', '2001:db8::/32', false],
  ['https://127.0.0.1', '', false],
  ['https://localhost', '', false],
  ['https://[::1]', '', false],
])('%s with NO_PROXY=%s is proxied: %s', (server, NO_PROXY, proxied) => {
  const proxy = 'http://proxy.test:3128';
  expect(proxyFromEnvironment(server, { https_proxy: proxy, NO_PROXY })).toBe(proxied ? proxy : undefined);
});
