import { readFileSync } from 'node:fs';
import yaml from 'js-yaml';
import { expect, test } from 'vitest';
import { GENERATED } from '../../scripts/generate-deploy.ts';
import { stowage } from '../support/cli.ts';

test.each(GENERATED)('$file is current; if not, run npx tsx scripts/generate-deploy.ts', ({ file, text }) => {
  expect(readFileSync(file, 'utf8')).toBe(text);
});

test.each(['ha', 'arbiter'])('deploy/ passes check on the %s preset', (topology) => {
  const result = stowage(['check', 'deploy', '--topology', topology, '--fail-on', 'warning', '-o', 'json']);
  expect(result.json().findings.filter(({ object }: any) => object.namespace === 'stowage-system')).toEqual([]);
  expect(result.status).toBe(0);
});

test('no role reaches Secrets or ConfigMaps but by name, deletes, or uses a wildcard', () => {
  const roles = ['rbac', 'reader'].flatMap((name) => yaml.loadAll(readFileSync(`deploy/base/${name}.yaml`, 'utf8')));
  const granted = roles
    .flatMap((role: any) => role.rules ?? [])
    .flatMap(({ resources, resourceNames, verbs }) => [
      ...(resourceNames && resources.join() === 'configmaps' ? [] : resources),
      ...verbs,
    ]);
  expect(granted).toContain('nodes');
  expect(granted.filter((word) => /^(secrets|configmaps|delete.*|\*)$/.test(word))).toEqual([]);
});

test.each([
  [['--listen', 'nonsense'], 'HOST:PORT'],
  [['--lease-duration', '0'], 'from 3'],
  [['--tls-cert-file', 'tls.crt'], 'needs both'],
  [[], 'no kubeconfig'],
])('stowage operator %j is bad usage', (args, message) => {
  expect(stowage(['operator', ...args])).toMatchObject({ status: 2, stderr: expect.stringContaining(message) });
});
