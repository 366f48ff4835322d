import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { chmodSync, existsSync, lstatSync, readdirSync, readFileSync, statSync, symlinkSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { expect, onTestFinished, test } from 'vitest';
import { CLI, folder, stowage } from '../support/cli.ts';
import { deployment, workers } from '../support/objects.ts';

const contents = (cwd: string) =>
  Object.fromEntries(readdirSync(cwd).map((name) => [name, readFileSync(join(cwd, name), 'utf8')]));

/** Runs the command in a shell script, as "$@". `ulimit -f` stands in for a disk that fills up. */
async function inShell(script: string, args: string[], cwd: string) {
  const child = spawn('sh', ['-c', script, 'sh', process.execPath, CLI, ...args], {
    cwd,
    env: { PATH: process.env.PATH },
    stdio: ['ignore', 'ignore', 'pipe'],
  });
  let stderr = '';
  child.stderr.on('data', (chunk) => (stderr += chunk));
  const [status] = await once(child, 'close');
  return { status, stderr };
}

/** The kubeconfig of a server that has only nodes. */
async function cluster() {
  const resources = [{ name: 'nodes', kind: 'Node', namespaced: false, verbs: ['list'] }];

  const server = createServer(({ url }, response) => {
    const items = url!.startsWith('/api/v1/nodes') ? workers(30) : [];
    response.setHeader('content-type', 'application/json');
    response.end(JSON.stringify({ apiVersion: 'v1', kind: 'List', metadata: {}, items, groups: [], resources }));
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => void server.close());
  const address = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const config = {
    'current-context': 'a',
    contexts: [{ name: 'a', context: { cluster: 'a', user: 'a' } }],
    clusters: [{ name: 'a', cluster: { server: address } }],
    users: [{ name: 'a', user: {} }],
  };
  return join(folder({ config: JSON.stringify(config) }), 'config');
}

test.each(['SIGINT', 'SIGTERM'])('%s during a write leaves the files as they were, and no others', (name) => {
  const cwd = folder({ a: 'old', b: 'old' });
  const script = `
    import { replaceFiles } from '${pathToFileURL(resolve('src/edit/replace-files.ts')).href}';
    function* endless() { process.kill(process.pid, '${name}'); for (let i = 0; i < 1e5; i++) yield 'new'; }
    const at = (file, content) => ({ file, path: process.argv[1] + '/' + file, content });
    await replaceFiles([at('a', ['new']), at('b', endless())]);`;
  const { signal } = spawnSync(process.execPath, ['--import', 'tsx', '--input-type=module', '-e', script, cwd]);
  expect([signal, contents(cwd)]).toEqual([name, { a: 'old', b: 'old' }]);
});

test('a snapshot replaces the previous one only when it is whole, and keeps its mode and links to it', async () => {
  const [cwd, kubeconfig] = [folder({ 'a.yaml': 'old' }), await cluster()];
  chmodSync(join(cwd, 'a.yaml'), 0o640);
  symlinkSync('a.yaml', join(cwd, 'link'));
  const args = ['snapshot', 'link', '--kubeconfig', kubeconfig];
  const failed = await inShell('ulimit -f 1; "$@"', args, cwd);
  expect(failed).toEqual({ status: 2, stderr: expect.stringContaining('link: it cannot be replaced (EFBIG') });
  expect(contents(cwd)).toEqual({ 'a.yaml': 'old', link: 'old' });
  expect((await inShell('"$@"', args, cwd)).status).toBe(0);
  expect(contents(cwd)['a.yaml']).toContain('kind: Node');
  expect([statSync(join(cwd, 'a.yaml')).mode & 0o777, lstatSync(join(cwd, 'link')).isSymbolicLink()]).toEqual([
    0o640,
    true,
  ]);
});

test.for([
  ['"$@" > /dev/full', ['render', 'a.json']],
  ['"$@" > /dev/full', ['--help']],
  ['ulimit -f 1; "$@" > out', ['render', 'a.json']],
] as const)('output that cannot be written is one line and exit 2: %s %s', async ([script, args], { skip }) => {
  if (script.includes('/dev/full') && !existsSync('/dev/full')) skip();
  const { status, stderr } = await inShell(script, [...args], folder({ 'a.json': JSON.stringify(workers(30)) }));
  expect(status).toBe(2);
  expect(stderr.replace(/.*no Placement.*\n/, '')).toMatch(/^stowage: cannot write to standard output \(E.*\)\n$/);
});

test("fix prints no warning of the YAML library's for a placeholder or an unknown tag", () => {
  const web = JSON.stringify(deployment('web', 1, { tolerations: [{ operator: 'Exists' }] }));
  const cwd = folder({ 'a.yaml': `---\n${web.replace('{', '{x: {{.Image}}, z: !other a, ')}\n` });
  const { stdout, stderr } = stowage(['fix', 'a.yaml', '--write'], { cwd });
  expect(stdout).toContain('Wrote a.yaml');
  expect(stderr).not.toMatch(/warning/i);
});
