import { readFileSync } from 'node:fs';
import { describe, expect, it } from 'vitest';
import { folder, stowage } from '../../support/cli.ts';
import { SHARED, shared } from '../../support/shared.ts';
import { credentials, install } from './support.ts';

const INSTALL = 'examples/arbiter/install-config.yaml';
const DESIGN = [INSTALL, 'examples/arbiter/sizes.yaml', 'examples/arbiter/apps'];

describe('the arbiter example', () => {
  it('passes as a stock install-config', () => {
    expect(stowage(['check', INSTALL, '--fail-on', 'warning']).status).toBe(0);
    expect(stowage(['plan', INSTALL]).stdout).toMatch(
      /The arbiter: back-office[^]*etcd-guard[^]*Does not run[^]*kube-apiserver/,
    );
  });

  it('fails on its log agent, until that opts in', () => {
    const failing = stowage(['check', ...DESIGN]);
    expect([failing.status, failing.stdout]).toEqual([1, expect.stringContaining('on-arbiter')]);
    expect(stowage(['check', ...DESIGN, 'examples/arbiter/opt-in.yaml', '--fail-on', 'warning']).status).toBe(0);
  });

  it('gives one table of workloads against shapes', () => {
    const shapes = ['single', 'arbiter', 'ha'].flatMap((name) => ['--topology', name]);
    const { status, stdout } = stowage(['check', 'examples/arbiter/apps', ...shapes]);
    expect(status).toBe(1);
    expect(stdout).toMatch(
      /WORKLOAD +single +arbiter +ha\n.*log-agent +ok +ERROR on-arbiter +ok\n.*till +ERROR unschedulable +ok +ok/,
    );
  });
});

it('keeps secrets out of every output, even of a file that is wrong', () => {
  const secrets = { address: 'ipmi://root:hush-1@192.0.2.1', username: 'hush-2', password: 'hush-3' };
  const fenced = install(2, 0, 0, {
    apiVersion: 'v1',
    kind: undefined,
    baseDomain: 'example.com',
    controlPlane: { replicas: 2, fencing: { credentials: credentials(2, secrets) } },
    pullSecret: 'hush-4',
    sshKey: 'hush-5',
  });
  const metal = readFileSync(INSTALL, 'utf8').replace(/example-password|example-key|auths/g, 'hush');
  for (const content of [JSON.stringify(fenced), metal]) {
    const root = folder({ 'install-config.yaml': content });
    for (const command of [
      ['check', '-v'],
      ['check', '-o', 'sarif'],
      ['check', '-o', 'html'],
      ['plan', '-o', 'json'],
    ]) {
      const { status, stdout, stderr } = stowage([...command, root]);
      expect(status).toBeLessThan(2);
      expect(stdout + stderr).not.toContain('hush');
    }
  }
});

describe.skipIf(!SHARED)('public install-configs', () => {
  const planOf = (path: string) => stowage(['plan', shared('samples/install-configs', path), '-o', 'json']);

  it.each([
    ['single-node-crc', 1, 'SingleReplica'],
    ['single-node-agent', 1, 'SingleReplica'],
    ['three-masters-linuxone', 3, 'HighlyAvailable'],
    ['compact-okd/install-config.yaml.template', 3, 'HighlyAvailable'],
    ['aws-hive', 6, 'HighlyAvailable'],
    ['aws-one-master-one-worker', 2, 'SingleReplica'],
    ['excerpt-two-node-fencing', 2, 'DualReplica'],
    ['excerpt-aws-zones', 6, 'HighlyAvailable'],
  ])('reads %s', (path, nodes, controlPlane) => {
    const result = planOf(path);
    expect([result.status, result.json().nodes.length, result.json().topology.controlPlane]).toEqual([
      0,
      nodes,
      controlPlane,
    ]);
  });

  it.each([
    ['excerpt-arbiter', '"..."'],
    ['jinja-dev-scripts/agent-config_yaml.j2', 'Jinja'],
    ['jinja-dev-scripts/install-config_yaml.j2', 'Jinja'],
    ['jinja-dev-scripts/install-config_baremetal_yaml.j2', 'Jinja'],
  ])('names what is wrong with %s', (path, cause) => {
    expect(planOf(path)).toMatchObject({ status: 2, stderr: expect.stringContaining(cause) });
  });
});
