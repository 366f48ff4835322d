import { describe, expect, test } from 'vitest';
import { check, simulate, sinceBaseline } from '../../src/index.ts';
import { checkText } from '../../src/report/text/check.ts';
import { textStyle } from '../../src/report/text/terminal.ts';
import { apart, deployment, inputOf, node, running, withSpec, ZONE } from '../support/objects.ts';

const SEEDS = [0, 1, 2, 3];
const recreate = (owner: any) => withSpec(owner, { strategy: { type: 'Recreate' } });
const web = recreate(deployment('web', 1, { cpu: '1500m', nodeSelector: { pool: 'g' } }));
const db = recreate(deployment('db', 1, { cpu: '1500m', nodeSelector: { ssd: 'y' } }));
const race = [
  node('g1', { cpu: '2', labels: { pool: 'g', ssd: 'y' } }),
  node('g2', { cpu: '2', labels: { pool: 'g' } }),
  web,
  db,
];

const others = Array.from({ length: 40 }, (_, at) => node(`o${at}`, { cpu: '64', labels: { pool: 'o' } }));
const filler = deployment('filler', 2000, { cpu: '10m', nodeSelector: { pool: 'o' } });
const zonal = (count: number, options = {}) =>
  Array.from({ length: count }, (_, at) => node(`n${at}`, { zone: `z${at % 3}`, ...options }));

function summary(objects: any[], options = {}) {
  const { findings, undecided } = check(inputOf(objects), options);
  return { found: findings.map(({ rule, object, certainty }) => `${rule} ${object.name} ${certainty}`), undecided };
}

describe('a race for one node', () => {
  const hosts = Array.from({ length: 2000 }, (_, at) => `o${at % 20}`);

  test.each([
    ['alone', []],
    ['among 2,000 running pods', [...others, ...running(filler, hosts)]],
    ['among 2,000 new pods', [...others, filler]],
  ])('%s', (_, more) => {
    for (const seed of SEEDS) {
      const { found, undecided } = summary([...race, ...more], { seed });
      expect(found).toContain('unschedulable db sometimes');
      expect([found, undecided]).toEqual([summary(race).found, []]);
    }
  });

  test('is simulated alike among new pods elsewhere', () => {
    const run = (objects: any[]) => simulate(inputOf(objects), { disruptions: [{ drain: 'g2' }] });
    expect(run([...race, ...others, filler])).toMatchObject({ certainty: 'always', pendingAfter: 1 });
  });
});

test('a StorageClass that names a node makes the nodes differ', () => {
  const storageClass = {
    apiVersion: 'storage.k8s.io/v1',
    kind: 'StorageClass',
    metadata: { name: 'zfs' },
    provisioner: 'zfs.example.com',
    volumeBindingMode: 'WaitForFirstConsumer',
    allowedTopologies: [{ matchLabelExpressions: [{ key: 'kubernetes.io/hostname', values: ['n2'] }] }],
  };
  const claim = {
    apiVersion: 'v1',
    kind: 'PersistentVolumeClaim',
    metadata: { name: 'data', namespace: db.metadata.namespace },
    spec: { storageClassName: 'zfs', accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } },
  };
  const volumes = [{ name: 'data', persistentVolumeClaim: { claimName: 'data' } }];
  const owners = [deployment('web', 1, { cpu: '1500m' }), deployment('db', 1, { cpu: '1500m', volumes })].map(recreate);
  const objects = [node('n1', { cpu: '2' }), node('n2', { cpu: '2' }), storageClass, claim, ...owners];
  for (const seed of SEEDS) expect(summary(objects, { seed }).found).toContain('unschedulable db sometimes');
});

describe('with too many placements to list', () => {
  const apps = Array.from({ length: 12 }, (_, at) => deployment(`app${at}`, 2, { cpu: '100m' }));

  test.each([6, 150])('soft spreading is trusted on %i nodes with any seed, unless --strict', (count) => {
    for (const seed of SEEDS)
      expect(summary([...zonal(count), ...apps], { seed })).toEqual({ found: [], undecided: [] });
    expect(summary([...zonal(count), ...apps], { strict: true }).found).toContain('outage app0 sometimes');
  });

  test('what follows from required constraints alone is still proved', () => {
    const members = deployment('members', 3, { cpu: '100m', ...apart('members', ZONE) });
    const { found, undecided } = summary([...zonal(150), ...apps, members]);
    expect([found, undecided]).toEqual([['rollout-stalls members always'], []]);
  });

  const crowded = [
    ...zonal(6, { cpu: '4' }),
    ...apps.map((_, at) => deployment(`app${at}`, 2, { cpu: `${600 + 20 * at}m` })),
  ];

  test('workloads that may lack capacity are undecided', () => {
    const entry = summary(crowded).undecided.find(({ scenario }) => scenario === 'initial placement');
    expect(entry?.objects).toHaveLength(12);
  });

  test('a baseline blames no change for a risk that it had left undecided', () => {
    const baseline = check(inputOf(crowded));
    for (const seed of SEEDS) {
      const { findings } = sinceBaseline(check(inputOf(crowded), { seed }), { ...baseline, findings: [] });
      expect(findings.filter(({ certainty }) => certainty === 'sometimes')).toEqual([]);
    }
    expect(baseline.findings.map(({ certainty }) => certainty)).toContain('sometimes');
  });
});

test.each(['single', 'two-node', 'arbiter', 'compact', 'ha', 'hosted'])('nothing is undecided on %s', (topology) => {
  expect(summary([], { topology }).undecided).toEqual([]);
});

describe('a drain whose pods only just fit', () => {
  const tight = (count: number) => [
    ...Array.from({ length: count }, (_, at) => node(`n${at}`, { cpu: at === 0 ? '16' : `${1000 + 10 * at}m` })),
    ...[600, ...Array.from({ length: count }, (_, at) => 350 + 20 * at)].flatMap((cpu) =>
      running(recreate(deployment(`app${cpu}`, 1, { cpu: `${cpu}m` })), ['n0']),
    ),
  ];

  test('is settled for six pods', () => {
    expect(summary(tight(5)).undecided).toEqual([]);
  });

  test('is settled for seven with more effort', () => {
    const [usual, longer] = [1, 10].map((effort) => summary(tight(6), { effort }));
    expect(usual!.undecided).not.toEqual([]);
    expect(longer).toEqual({ found: usual!.found, undecided: [] });
  });
});

test('more effort settles an initial placement, and the report suggests it', () => {
  const objects = [
    ...Array.from({ length: 3 }, (_, at) => node(`n${at}`, { cpu: `${1000 + 10 * at}m` })),
    ...Array.from({ length: 7 }, (_, at) => deployment(`app${at}`, 1, { cpu: `${300 + 20 * at}m` })),
  ];
  const report = check(inputOf(objects));
  expect(report.undecided).toMatchObject([{ scenario: 'initial placement' }]);
  expect(checkText(report, textStyle())).toContain('--effort');
  expect(summary(objects, { effort: 2 }).undecided).toEqual([]);
});

test.each([0, 1.5, 31])('an effort of %s is refused', (effort) => {
  expect(() => summary(race, { effort })).toThrow('the effort must be a whole number from 1 to 30');
});
