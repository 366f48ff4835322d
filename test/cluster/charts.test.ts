// Charts and kustomizations, with the real Helm 3, Helm 4 and kubectl.
import { cpSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { folder, stowage } from '../support/cli.ts';
import { deployment, pdb } from '../support/objects.ts';
import { binary } from './support/binaries.ts';

function workspace(tool: 'helm' | 'helm3' | 'kubectl', files = {}) {
  const [cwd, bin] = [folder(files), folder()];
  symlinkSync(binary(tool), join(bin, tool.replace('3', '')));
  cpSync('examples/chart', join(cwd, 'chart'), { recursive: true });
  cpSync('examples/chart-prod.yaml', join(cwd, 'prod.yaml'));
  return { cwd, run: (...args: string[]) => stowage([...args, '--topology', 'eks'], { cwd, env: { PATH: bin } }) };
}

describe.each(['helm', 'helm3'] as const)('with %s', (helm) => {
  test('a finding points at its template, and fix repairs the values file', () => {
    const { cwd, run } = workspace(helm);
    const [finding] = run('check', 'chart', '--values', 'prod.yaml', '-o', 'json').json().findings;
    expect(finding).toMatchObject({ rule: 'drain-blocked', source: { file: 'chart/templates/web.yaml' } });
    expect(run('fix', 'chart', '--values', 'prod.yaml', '--write').status).toBe(0);
    expect(readFileSync(join(cwd, 'prod.yaml'), 'utf8')).toBe(
      readFileSync('examples/chart-prod.yaml', 'utf8').replace('maxUnavailable: 0', 'maxUnavailable: 1'),
    );
    expect(run('check', 'chart', '--values', 'prod.yaml').status).toBe(0);
  });

  test('where no key gives the edit, fix offers a patch and writes nothing', () => {
    const { cwd, run } = workspace(helm);
    const { status, stdout } = run(
      'fix',
      'chart',
      '-f',
      'prod.yaml',
      '--set',
      'podDisruptionBudget.maxUnavailable=0',
      '--write',
    );
    expect([status, stdout]).toEqual([1, expect.stringMatching(/post-renderer[^]*\/spec\/maxUnavailable/)]);
    expect(readFileSync(join(cwd, 'prod.yaml'), 'utf8')).toBe(readFileSync('examples/chart-prod.yaml', 'utf8'));
  });

  test("a failed render is exit 2 with Helm's message, and only the hooks of an installation count", () => {
    const { cwd, run } = workspace(helm);
    const hook = (event: string) =>
      JSON.stringify({
        ...deployment(event, 1, { resources: { requests: { cpu: '99' } } }),
        metadata: { name: event, annotations: { 'helm.sh/hook': event } },
      });
    for (const event of ['pre-install', 'pre-delete'])
      writeFileSync(
        join(cwd, `chart/templates/${event}.yaml`),
        hook(event).replaceAll('}}', '} }').replaceAll('}}', '} }'),
      );
    expect(
      new Set(
        run('plan', 'chart', '-o', 'json')
          .json()
          .pods.map(({ owner }: any) => owner.name)
          .filter((name: string) => name.startsWith('pre-')),
      ),
    ).toEqual(new Set(['pre-install']));
    writeFileSync(join(cwd, 'chart/templates/bad.yaml'), '{{ fail "no licence key" }}');
    expect(run('check', 'chart')).toMatchObject({ status: 2, stderr: expect.stringContaining('no licence key') });
  });
});

test('fix adds a patch to a kustomization', () => {
  const { cwd, run } = workspace('kubectl', {
    'base/kustomization.yaml': 'resources: [web.json, pdb.json]\n',
    'base/web.json': JSON.stringify(deployment('web', 3)),
    'base/pdb.json': JSON.stringify(pdb('web', { minAvailable: 3 })),
    'prod/kustomization.yaml': '# Production\nnamePrefix: prod-\nresources:\n  - ../base\n',
  });
  expect(run('check', 'prod').status).toBe(1);
  expect(run('fix', 'prod', '--write').status).toBe(0);
  expect(readFileSync(join(cwd, 'prod/kustomization.yaml'), 'utf8')).toMatch(/^# Production\n[^]*patches:/);
  expect([run('check', 'prod').status, readdirSync(cwd).filter((name) => name.startsWith('.'))]).toEqual([0, []]);
});
