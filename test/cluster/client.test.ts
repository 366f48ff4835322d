import { expect, test } from 'vitest';
import { CLI } from '../support/cli.ts';
import { mockApi, PKI, standInPlugin, started, trusting } from '../support/mock-api.ts';
import { binary } from './support/binaries.ts';

test('trusting only an intermediate CA, Stowage tells a plugin and a server what kubectl does', async () => {
  const { kubeconfigFor, seen } = await mockApi();
  const plugin = standInPlugin('', { token: 'token' });
  const kubeconfig = kubeconfigFor(
    { ...plugin.user({ provideClusterInfo: true }), as: 'joe', 'as-user-extra': { 'example.com/team': ['a', 'b'] } },
    {
      ...trusting(PKI.intermediate),
      'tls-server-name': 'cluster.invalid',
      extensions: [{ name: 'client.authentication.k8s.io/exec', extension: { audience: 'prod' } }],
    },
  );
  const told = async (program: string, ...args: string[]) => {
    const flags = [`--kubeconfig=${kubeconfig}`, '--as=zoë', '--as-group=a', '--as-group=b', '--as-uid=7'];
    const { status, stderr } = await started(program, [...args, ...flags]).ended;
    expect(status, stderr).toBe(0);
    const headers = Object.entries(seen.splice(0)[0]!.headers).filter(([name]) => /^(imperson|authoriz)/.test(name));
    return { info: plugin.info(), headers: Object.fromEntries(headers) };
  };
  const expected = await told(binary('kubectl'), 'get', '--raw=/apis');
  expect(await told(process.execPath, CLI, 'snapshot')).toEqual(expected);
});
