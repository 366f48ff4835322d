import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { Client } from '../../src/input/live/client.ts';
import { readCluster } from '../../src/input/live/read.ts';
import { CLI, folder } from '../support/cli.ts';
import { mockApi, PKI, standInPlugin, started, trusting } from '../support/mock-api.ts';

const snapshot = (kubeconfig: string) => started(process.execPath, [CLI, 'snapshot', '--kubeconfig', kubeconfig]);
const refusing = (pattern: RegExp) =>
  mockApi(({ headers }, response) => pattern.test(headers.authorization!) && response.writeHead(401).end());

test("a plugin's prompt is shown while it waits for the login", async () => {
  const plugin = standInPlugin('echo "Enter the code ABCD" >&2; while [ -e runs -a ! -e login ]; do sleep 0.1; done');
  const { output, ended } = snapshot((await mockApi()).kubeconfigFor(plugin.user()));
  await vi.waitFor(() => expect(output.stderr).toContain('Enter the code ABCD'), 60_000);
  writeFileSync(join(plugin.dir, 'login'), '');
  expect(await ended).toMatchObject({ status: 0, stdout: expect.not.stringContaining('ABCD') });
  expect(plugin.runs()).toBe(1);
});

test('a plugin that reads standard input neither waits on a pipe nor takes from it', async () => {
  const plugin = standInPlugin('typed=$(cat)', { token: 'got[$typed]' });
  const { kubeconfigFor, seen } = await mockApi();
  const { child, ended } = snapshot(kubeconfigFor(plugin.user()));
  child.stdin.write('kind: Pod\n');
  expect([(await ended).status, seen[0]!.token, plugin.info().spec.interactive]).toEqual([0, 'got[]', false]);
});

test.runIf(process.platform === 'linux').each([
  ['IfAvailable', 'got[123456]', true],
  ['Never', 'got[]', false],
])('in a terminal, a plugin with interactiveMode %s gives %s', async (interactiveMode, token, interactive) => {
  const plugin = standInPlugin('read typed', { token: 'got[$typed]' });
  const { kubeconfigFor, seen } = await mockApi();
  const env = { NODE: process.execPath, CLI, KUBECONFIG: kubeconfigFor(plugin.user({ interactiveMode })) };
  const { child, ended } = started('script', ['-qec', '"$NODE" "$CLI" snapshot', '/dev/null'], env);
  child.stdin.write('123456\n');
  expect([(await ended).status, seen[0]!.token, plugin.info().spec.interactive]).toEqual([0, token, interactive]);
});

test('interactiveMode Always without a terminal is an error', async () => {
  const plugin = standInPlugin();
  const { status, stderr } = await snapshot((await mockApi()).kubeconfigFor(plugin.user({ interactiveMode: 'Always' })))
    .ended;
  expect([status, stderr, plugin.runs()]).toEqual([2, expect.stringContaining('is not a terminal'), 0]);
});

test('only a plugin with provideClusterInfo is told of the cluster', async () => {
  const { kubeconfigFor, port } = await mockApi();
  const extensions = [{ name: 'client.authentication.k8s.io/exec', extension: { audience: 'prod' } }];
  const plugin = standInPlugin();
  const told = async (provideClusterInfo: boolean) => {
    const cluster = { ...trusting(PKI.root), extensions };
    await readCluster({ kubeconfig: kubeconfigFor(plugin.user({ provideClusterInfo }), cluster) });
    return plugin.info().spec.cluster;
  };
  expect(await told(false)).toBeUndefined();
  const server = `https://127.0.0.1:${port}`;
  expect(await told(true)).toEqual({ server, ...trusting(PKI.root), config: { audience: 'prod' } });
});

test('a missing plugin is reported with its installHint', async () => {
  const user = standInPlugin().user({ command: join(folder(), 'absent'), installHint: 'Ask the\nplatform team.' });
  const kubeconfig = (await mockApi()).kubeconfigFor(user);
  await expect(readCluster({ kubeconfig })).rejects.toThrow(/absent was not found\. Ask the platform team\.$/);
});

test.each([
  ['echo hunter2; exit 3', 'failed with exit code 3'],
  ['echo "{hunter2"; exit', 'did not print an ExecCredential'],
  [`echo '{"status":{"tokn":"hunter2"}}'; exit`, 'gave neither a token nor a client certificate'],
])('a plugin that runs %s is an error that quotes nothing', async (body, problem) => {
  const kubeconfig = (await mockApi()).kubeconfigFor(standInPlugin(body).user({ args: ['hunter2'] }));
  const message = await readCluster({ kubeconfig }).catch(String);
  expect(message).toContain(problem);
  expect(message).not.toContain('hunter2');
});

test('a 401 runs the plugin again, once for all the requests under way', async () => {
  const plugin = standInPlugin();
  const client = new Client({ kubeconfig: (await refusing(/token-1/)).kubeconfigFor(plugin.user()) });
  const answers = await Promise.all([
    client.get('/apis'),
    client.get('/apis'),
    client.send('/apis', { method: 'PUT' }),
  ]);
  expect([answers, plugin.runs()]).toEqual([Array(3).fill({ groups: [] }), 2]);
});

test('a second 401 is an error', async () => {
  const plugin = standInPlugin();
  const kubeconfig = (await refusing(/token/)).kubeconfigFor(plugin.user());
  await expect(readCluster({ kubeconfig })).rejects.toThrow('does not accept the credentials');
  expect(plugin.runs()).toBe(2);
});

test.each([
  ['2001-01-01T00:00:00Z', 2],
  ['2999-01-01T00:00:00Z', 1],
])('two requests with a credential that expires at %s take %i runs', async (expirationTimestamp, runs) => {
  const plugin = standInPlugin('', { token: 'token', expirationTimestamp });
  const client = new Client({ kubeconfig: (await mockApi()).kubeconfigFor(plugin.user()) });
  await client.get('/apis');
  await client.get('/apis');
  expect(plugin.runs()).toBe(runs);
});

test('a client certificate can come from a plugin or from the kubeconfig', async () => {
  const { cert, key } = PKI.jane;
  const { kubeconfigFor, seen } = await mockApi();
  const written = { 'client-certificate-data': btoa(cert), 'client-key-data': btoa(key) };
  for (const user of [standInPlugin('', { clientCertificateData: cert, clientKeyData: key }).user(), written]) {
    await new Client({ kubeconfig: kubeconfigFor(user) }).get('/apis');
  }
  expect(seen.map(({ client }) => client)).toEqual(['jane', 'jane']);
});

test('a tokenFile is read again, and its last token outlasts it', async () => {
  const tokenFile = join(folder({ token: 'first\n' }), 'token');
  const { kubeconfigFor, seen } = await mockApi();
  const client = new Client({ kubeconfig: kubeconfigFor({ tokenFile }) });
  await client.get('/apis');
  writeFileSync(tokenFile, 'second\n');
  await client.get('/apis');
  rmSync(tokenFile);
  await client.get('/apis');
  expect(seen.map(({ token }) => token)).toEqual(['first', 'second', 'second']);
});
