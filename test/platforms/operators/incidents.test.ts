import { describe, expect, test } from 'vitest';
import { fix } from '../../../src/fix/fix.ts';
import { check, simulate, simulateUpgrade } from '../../../src/index.ts';
import { alarms, fixed, fixture, serious } from '../../support/fixtures.ts';
import { node } from '../../support/objects.ts';

const incident = (name: string) => fixture(`incidents/${name}.yaml`);
const fault = (name: string, ...before: (string | any[])[]) => fixture(...before, `faults/workloads/${name}`);

describe('incidents', () => {
  test.each([
    ['44-cnpg-primary-budget/bad', 'error drain-blocked pg', /no replica to switch over to.*spec\.instances/],
    ['44-cnpg-primary-budget/bad-manifests', 'error drain-blocked pg', /spec\.enablePDB/],
    [
      '45-longhorn-last-replica/bad',
      'error drain-blocked instance-manager-w2',
      /last healthy replica.*numberOfReplicas/,
    ],
    [
      '46-kubevirt-not-migratable/bad',
      'error drain-blocked router',
      /router-boot is not ReadWriteMany.*evictionStrategy/,
    ],
    ['48-autoscaler-minimum-of-one/bad', 'error drain-blocked api', /minimum of 1/],
    ['48-autoscaler-minimum-of-one/bad-keda', 'error drain-blocked api', /minimum of 1/],
    ['49-quorum-in-two-zones/bad', 'warning quorum-lost consul-server', /zone a.*runs Consul/],
    ['49-quorum-in-two-zones/bad-annotated', 'error quorum-lost consul-server', /zone a/],
  ])('%s', (name, alarm, words) => {
    expect(alarms(incident(name))).toEqual([alarm]);
    const [{ message, remedy, certainty }] = serious(check(incident(name))) as any;
    expect([`${message} ${remedy}`, certainty]).toEqual([expect.stringMatching(words), 'always']);
  });

  test('with one OSD down, Rook blocks the other hosts', () => {
    const found = serious(check(incident('57-rook-osd-budgets/bad')));
    expect(new Set(found.map(({ rule, nodes }) => `${rule} ${nodes.join()}`))).toEqual(
      new Set(['drain-blocked w2', 'drain-blocked w3']),
    );
  });

  test.each([
    '44-cnpg-primary-budget/good',
    '44-cnpg-primary-budget/good-no-budget',
    '45-longhorn-last-replica/good',
    '46-kubevirt-not-migratable/good',
    '46-kubevirt-not-migratable/good-older-release',
    '48-autoscaler-minimum-of-one/good',
    '49-quorum-in-two-zones/good',
    '57-rook-osd-budgets/good',
  ])('%s is quiet, and its upgrade completes', (name) => {
    expect(alarms(incident(name))).toEqual([]);
    expect(simulateUpgrade(incident(name))).toMatchObject({ completes: true, certainty: 'always' });
  });

  test.each([
    ['57-rook-osd-budgets/good', ['w1'], true],
    ['57-rook-osd-budgets/good', ['w1', 'w2'], false],
    ['45-longhorn-last-replica/good', ['w1', 'w2'], true],
    ['45-longhorn-last-replica/good', ['w1', 'w2', 'w3'], false],
  ])('%s: draining %j completes: %s', (name, nodes, completes) => {
    const disruptions = nodes.map((drain) => ({ drain }));
    expect(simulate(incident(name), { disruptions }).completes).toBe(completes);
  });

  test.each([
    '44-cnpg-primary-budget/bad-manifests',
    '46-kubevirt-not-migratable/bad',
    '48-autoscaler-minimum-of-one/bad-keda',
  ])('fix mends %s', (name) => {
    expect(alarms(fixed(incident(name)))).toEqual([]);
  });

  test.each([
    ['44-cnpg-primary-budget/bad', ['Cluster']],
    ['46-kubevirt-not-migratable/bad', ['VirtualMachine']],
    ['45-longhorn-last-replica/bad', []],
    ['57-rook-osd-budgets/bad', []],
  ])('fix on %s edits only %j', (name, kinds) => {
    expect(
      fix(incident(name)).fixes.flatMap(({ changes }) => changes.map(({ document }) => document.object.kind)),
    ).toEqual(kinds);
  });
});

describe('small faults', () => {
  const hosts = ['ip-10-0-129-220.ec2.internal', 'other'].map((name) => node(name));
  const three = ['a', 'b', 'c'].map((zone) => node(zone, { zone, cpu: '128' }));

  test.each<[string, any[], string[]]>([
    ['argo-rollout-dump.json', [], ['error rollout-stalls app']],
    ['cnpg-impossible.yaml', three, ['error unschedulable pg']],
    ['cnpg-running.yaml', [], []],
    ['kafka-running.yaml', [], ['error quorum-lost k-controller']],
    ['keda.yaml', three, ['error drain-blocked worker']],
    ['keda-min3.yaml', three, []],
    ['prometheus-pdb.yaml', three, ['error drain-blocked p']],
    ['vm-migratable.yaml', hosts, []],
    ['vm-not-migratable.yaml', hosts, ['error drain-blocked db']],
    ['vm-too-large.yaml', three, ['error unschedulable legacy-pos']],
  ])('%s', (name, nodes, expected) => {
    expect(alarms(nodes.length > 0 ? fault(name, nodes) : fault(name))).toEqual(expected);
  });

  test('a migration needs room for a second pod while the first runs', () => {
    const tight = [hosts[0], node('other', { memory: '2Gi' })];
    const [found] = serious(check(fault('vm-migratable.yaml', tight)));
    expect(found).toMatchObject({
      rule: 'drain-blocked',
      certainty: 'always',
      message: expect.stringMatching(/second pod.*memory/),
    });
  });

  test('a loss says that it takes the primary', () => {
    const lose = (name: string) =>
      simulate(fault('cnpg-running.yaml'), { disruptions: [{ lose: name }] }).findings.map(({ message }) => message);
    expect([lose('a'), lose('b')]).toEqual([[expect.stringContaining('loses its primary')], []]);
  });
});
