import { describe, expect, test } from 'vitest';
import { check, fix, load, simulate, simulateUpgrade } from '../../src/index.ts';
import { held } from '../support/endings.ts';
import { apart, deployment, findings, inputOf, pdb, running, workers } from '../support/objects.ts';

const NODES = workers(3);
const EBS = { csi: { driver: 'ebs.csi.aws.com' } };
const USES = { volumes: [{ name: 'data', persistentVolumeClaim: { claimName: 'data' } }] };

function claimed(source: object = EBS, accessModes = ['ReadWriteOnce']) {
  const metadata = { name: 'data', namespace: 'default' };
  return [
    { apiVersion: 'v1', kind: 'PersistentVolume', metadata: { name: 'disk' }, spec: { accessModes, ...source } },
    { apiVersion: 'v1', kind: 'PersistentVolumeClaim', metadata, spec: { accessModes, volumeName: 'disk' } },
  ];
}

const csiDriver = (name: string, attachRequired?: boolean) => ({
  apiVersion: 'storage.k8s.io/v1',
  kind: 'CSIDriver',
  metadata: { name },
  spec: { attachRequired },
});
const db = (nodes = ['w1'], more = {}) => running(deployment('db', nodes.length, USES, more), nodes);

describe.each([
  ['29-rwo-rolling-update', 'bad', 'error rollout-stalls docs-db', /Multi-Attach/, /maxUnavailable: 1/],
  ['38-volumes-in-three-zones', 'bad', 'warning unschedulable search', /binds at once/, /WaitForFirstConsumer/],
  ['38-volumes-in-three-zones', 'bad-bound', 'error unschedulable search', /in different zones/, undefined],
])('incident %s, %s', (...[name, form, expected, message, edit]) => {
  const read = (file: string) => load([`test/fixtures/incidents/${name}/${file}.yaml`]);
  const faults = (input: any) => check(input).findings.filter(({ severity }) => severity !== 'note');

  test('is found, and its twin is quiet', async () => {
    const found = faults(await read(form));
    expect(found.map(({ severity, rule, object }) => `${severity} ${rule} ${object.name}`)).toEqual([expected]);
    expect(found[0]!.message).toMatch(message);
    expect(found[0]!.remedy).not.toMatch(/Add a node/);
    expect(faults(await read('good'))).toEqual([]);
  });

  test('has a proved fix if an edit can do it', async () => {
    const { fixes } = fix(await read(form));
    expect(fixes).toMatchObject(edit ? [{ proved: true, steps: [expect.stringMatching(edit)] }] : []);
  });
});

describe('a surge pod on another node', () => {
  const other = { csi: { driver: 'disk.example.com' } };

  test.each([
    ['a known disk driver', claimed(), 'error always'],
    ['an in-tree disk', claimed({ awsElasticBlockStore: { volumeID: 'v' } }), 'error always'],
    ['a driver that attaches', [...claimed(other), csiDriver(other.csi.driver)], 'error always'],
    ['an unknown driver', claimed(other), 'warning unknown'],
    ['attachRequired: false', [...claimed(), csiDriver(EBS.csi.driver, false)], undefined],
    ['in-tree NFS', claimed({ nfs: { server: 'files', path: '/' } }), undefined],
    ['ReadWriteMany', claimed(EBS, ['ReadWriteMany']), undefined],
  ])('with %s', (_, volume, expected) => {
    const found = findings('rollout-stalls', [NODES, db(), volume]);
    expect(found.map(({ severity, certainty }) => `${severity} ${certainty}`)).toEqual(expected ? [expected] : []);
  });

  test('is not made by Recreate, nor where there is one node', () => {
    expect(findings('rollout-stalls', [NODES, db(['w1'], { strategy: { type: 'Recreate' } }), claimed()])).toEqual([]);
    expect(findings('rollout-stalls', [workers(1), db(), claimed()])).toEqual([]);
  });
});

describe('replicas that share a claim', () => {
  test('cannot spread', () => {
    const found = findings('unschedulable', [NODES, deployment('db', 2, { ...USES, ...apart('db') }), claimed()]);
    expect(found).toMatchObject([
      { certainty: 'always', message: expect.stringContaining('1 of 2 pods cannot start') },
    ]);
  });

  test('block a drain and an upgrade behind a PodDisruptionBudget', () => {
    const input = inputOf([NODES, db(['w1', 'w1']), claimed(), pdb('db', { minAvailable: 1 })]);
    expect(simulate(input, { disruptions: [{ drain: 'w1' }] })).toMatchObject({
      completes: false,
      certainty: 'always',
    });
    expect(simulateUpgrade(input).completes).toBe(false);
  });

  test('show, by running on two nodes, that the volume allows it', () => {
    expect(findings('rollout-stalls', [NODES, db(['w1', 'w2']), claimed()])).toEqual([]);
  });
});

describe('the volume of a single replica', () => {
  const told = (step: any) =>
    JSON.stringify(simulate(inputOf([NODES, db(), claimed()]), { disruptions: [step] }).steps);

  test('follows it in a drain', () => {
    expect(told({ drain: 'w1' })).not.toContain('does not start');
  });

  test('stays on a lost node', () => {
    expect(told({ lose: 'w1' })).toMatch(/does not start.*a node that is down/);
    expect(findings('outage', [NODES, db(), claimed()])[0]!.message).toMatch(/indefinitely.*stays attached/);
  });

  test('stays with a pod that a finalizer keeps running', () => {
    const [owner, only] = db();
    const found = findings('drain-strands', [NODES, owner, held(only), claimed()]);
    const waits = findings('unschedulable', [NODES, owner, held(only), claimed()]);
    expect([...found, ...waits].map(({ message }) => message).join()).toContain('Multi-Attach');
  });
});
