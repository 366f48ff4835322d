import { symlinkSync } from 'node:fs';
import { spawnSync } from 'node:child_process';
import { join } from 'node:path';
import yaml from 'js-yaml';
import { expect, test } from 'vitest';
import { explain } from '../../src/index.ts';
import { CLI, folder, stowage } from '../support/cli.ts';
import { fixture } from '../support/fixtures.ts';
import { deployment, workers } from '../support/objects.ts';

const PENDING = 'nodes/pending-pods.json';

test.each([
  ['db/csidown', /ebs.csi.aws.com has not made the volume/, /CSI driver/],
  ['db/noclaim', /"typo" not found/, /claimName/],
  ['db/noclass', /StorageClass gp2, which does not exist/, /storageClassName gp3/],
  ['db/redis', /in zone us-east-1c, and .* cpu is 240m short/, /requests/],
  ['ml/gpu', /nodepool=gpu.*at its limit/, /NodePool gpu/],
  ['ml/gpu-notol', /does not tolerate the taint nvidia.com\/gpu/, /NodePool gpu/],
  ['shop/noip', /scheduled on k-b1.*has not started it/, /events/],
  ['shop/typo', /ondemand.*they have on-demand/, /capacity-type: on-demand/],
])('%s gets its cause and an action', (pod, cause, action) => {
  expect(explain(fixture(PENDING), { pod }).pods).toMatchObject([
    { cause: expect.stringMatching(cause), action: expect.stringMatching(action) },
  ]);
});

test('an event tells why a pod does not start, and the rest of its message is not kept', () => {
  const event = {
    apiVersion: 'v1',
    kind: 'Event',
    metadata: { name: 'a', namespace: 'shop' },
    type: 'Warning',
    reason: 'FailedCreatePodSandBox',
    message: 'token CANARY: failed to assign an IP address to container',
    involvedObject: { kind: 'Pod', name: 'noip-556748cccc-84msj' },
  };
  const input = fixture(PENDING, [event]);
  expect(explain(input, { pod: 'shop/noip' }).pods[0]!.cause).toContain('no IP address');
  expect(JSON.stringify(input)).not.toContain('CANARY');
});

test('a workload whose pods are never created is explained', () => {
  const quota = { apiVersion: 'v1', kind: 'ResourceQuota', metadata: { name: 'team' }, spec: { hard: { pods: '0' } } };
  expect(explain(fixture([workers(1), quota, deployment('web', 1)]), { pod: 'web' }).pods[0]!.cause).toContain(
    'ResourceQuota default/team',
  );
});

test.each([0, 3])("the streamed JSON and YAML of %i pods are the library's result", (replicas) => {
  const items = [...workers(2), deployment('web', replicas), deployment('api', replicas, { nodeSelector: { a: 'b' } })];
  const printed = (format: string) =>
    stowage(['explain', '-', '-o', format], { input: JSON.stringify({ apiVersion: 'v1', kind: 'List', items }) })
      .stdout;
  const expected = explain(fixture(items));
  expect(printed('json')).toBe(`${JSON.stringify(expected, undefined, 2)}\n`);
  expect(yaml.load(printed('yaml'))).toEqual(expected);
});

test("kubectl gets the plugin's completions", () => {
  const link = join(folder(), 'kubectl_complete-stowage');
  symlinkSync(CLI, link);
  expect(spawnSync(process.execPath, [link, 'expl'], { encoding: 'utf8' }).stdout).toMatch(/^explain\t.*\n:\d+\n$/);
});
