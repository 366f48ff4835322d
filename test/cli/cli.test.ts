import yaml from 'js-yaml';
import { describe, expect, test } from 'vitest';
import { folder, stowage } from '../support/cli.ts';

const SHOP = 'examples/shop';
const CHANGE = 'examples/shop-change.yaml';

describe('exit status', () => {
  test.each([
    [0, ['check', SHOP]],
    [1, ['check', SHOP, '--fail-on', 'note']],
    [1, ['check', SHOP, CHANGE]],
    [0, ['check', SHOP, CHANGE, '--fail-on', 'never']],
    [0, ['plan', SHOP]],
    [1, ['plan', 'examples/incidents/09-tainted-spread-domain.yaml']],
    [0, ['simulate', SHOP, '--drain', 'worker-a']],
    [1, ['simulate', SHOP, CHANGE, '--rollout', 'shop/web']],
    [0, ['--help']],
    [0, ['--version']],
  ])('%i for %j', (status, args) => {
    expect(stowage(args)).toMatchObject({ status, stderr: '' });
  });

  test.each([
    [['check', 'absent.yaml'], 'absent.yaml'],
    [['check'], 'kubeconfig'],
    [['check', SHOP, '--topology', 'huge'], 'The shapes are'],
    [['check', SHOP, '--seed', 'x'], 'whole number'],
    [['plan', SHOP, '--topology', 'ha', '--topology', 'single'], 'only check'],
    [['plan', `${SHOP}/workloads.yaml`], 'no nodes'],
    [['simulate', SHOP], 'give one scenario'],
    [['explain', SHOP, '--pod', 'shop/absent'], 'no pod or workload'],
    [['chek'], 'Did you mean check'],
  ])('2 for %j, with a message and no stack trace', (args, words) => {
    const { status, stdout, stderr } = stowage(args);
    expect({ status, stdout }).toEqual({ status: 2, stdout: '' });
    expect(stderr).toContain(words);
    expect(stderr).not.toMatch(/^\s+at |fault in Stowage/m);
  });
});

test('the text leads with the verdict, and has no colour in a pipe', () => {
  const { stdout } = stowage(['check', SHOP, CHANGE], { env: { CI: 'true', FORCE_COLOR: '1' } });
  expect(stdout.split('\n')[0]).toBe('2 errors and 0 warnings in 6 nodes, 4 workloads and 13 pods.');
  expect(stdout).not.toContain('\u001b');
});

test('YAML and JSON hold the same report, and a second run the same bytes', () => {
  const run = (format: string) => stowage(['check', SHOP, CHANGE, '-o', format]).stdout;
  expect(yaml.load(run('yaml'))).toEqual(JSON.parse(run('json')));
  expect(run('json')).toBe(run('json'));
});

test('ties go by the seed', () => {
  const nodeOf = (seed: number) =>
    stowage(['plan', SHOP, '-o', 'json', '--seed', String(seed)])
      .json()
      .pods.find(({ owner }: any) => owner.name === 'web').node;
  expect(new Set([0, 1, 2, 3, 4].map(nodeOf)).size).toBeGreaterThan(1);
});

test('--drain and --lose keep their order', () => {
  const { steps } = stowage([
    'simulate',
    SHOP,
    '--lose',
    'control-a',
    '--drain',
    'worker-a',
    '--lose',
    'worker-b',
    '-o',
    'json',
  ]).json();
  const marks = steps.filter(({ action }: any) => action === 'lose' || action === 'cordon');
  expect(marks.map(({ node }: any) => node)).toEqual(['control-a', 'worker-a', 'worker-b']);
});

test('--waivers waives by file, and refuses a waiver without a reason', () => {
  const waiver = '- rule: drain-blocked\n  object: {name: checkout}\n';
  const root = folder({ 'good.yaml': `${waiver}  reason: drained by hand\n`, 'bad.yaml': waiver });
  const run = (file: string) => stowage(['check', SHOP, CHANGE, '-o', 'json', '--waivers', `${root}/${file}`]);
  expect(run('good.yaml').json()).toMatchObject({ summary: { errors: 1 }, waived: [{ rule: 'drain-blocked' }] });
  expect(run('bad.yaml')).toMatchObject({ status: 2, stderr: expect.stringContaining('reason is required') });
});

test.each([
  [['ch'], 'check'],
  [['check', '--topology', 'a'], 'arbiter'],
  [['check', 'examples/shop-'], CHANGE],
])('completes %j', (words, offer) => {
  expect(stowage(['complete', '--', ...words]).stdout.split('\t')[0]).toBe(offer);
});
