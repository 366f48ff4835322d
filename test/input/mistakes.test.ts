import { describe, expect, test } from 'vitest';
import { check, InputError, parse } from '../../src/index.ts';
import { parseInventory } from '../../src/input/inventory/index.ts';
import { readVariables } from '../../src/input/inventory/yaml.ts';
import { decodeStored, toInput } from '../../src/input/live/stored.ts';
import { parseYaml } from '../../src/input/parse/yaml.ts';
import { stowage } from '../support/cli.ts';
import { ACCEPTED_RESOURCES, MERGES, REFUSED_RESOURCES } from '../support/reader-cases.ts';
import { exported, names, toYaml } from './support.ts';

const read = (...objects: unknown[]) => parse(toYaml(...objects));
const value = (text: string) => parseYaml({ file: 'f', line: 1, text }) as any;

describe('merge keys', () => {
  test.each(MERGES)('%s', (_, text, wanted) => {
    expect(value(text).c).toEqual(wanted);
    expect(value(text.replaceAll('\n', '\r\n')).c).toEqual(wanted);
  });

  test('a merge of something else than a map is refused', () => {
    expect(() => value('a: &a {p: 1}\nc:\n  <<: a\n')).toThrow('f:3: << takes a map');
  });

  test('a map that merges itself is refused', () => {
    expect(() => value('a: &a\n  <<: *a\n  <<: {}\n')).toThrow('aliases expand past the limit');
  });

  test("in an inventory, a map's own keys win, and then the later merge key", () => {
    const variables = new Map();
    readVariables(variables, 'f', 'c:\n  p: own\n  <<: {p: a, q: a, r: a}\n  <<: {p: b, q: b}\n');
    expect(variables.get('c').value).toEqual({ p: 'own', q: 'b', r: 'a' });
  });
});

describe('resources', () => {
  test.each(REFUSED_RESOURCES)('%s', (message, object) => {
    expect(() => read(object)).toThrow(message);
    expect(read(exported(object)).documents).toHaveLength(1);
  });

  test.each(ACCEPTED_RESOURCES)('$kind %# is accepted', (object) => {
    expect(read(object).documents).toHaveLength(1);
  });

  test("a workload's template is checked, and the error has the field's line", () => {
    const text =
      'apiVersion: batch/v1\nkind: Job\nmetadata: {name: a}\nspec:\n  template:\n    spec:\n      containers:\n      - resources: {requests: {CPU: 64}}\n';
    expect(() => parse(text)).toThrow('<text>:8: spec.template.spec.containers[0].resources.requests.CPU');
  });

  test('a pool or a Node cannot offer a misspelt resource', () => {
    const metadata = { name: 'a' };
    const spec = { pools: [{ name: 'worker', resources: { gpu: 1 } }] };
    expect(() => read({ apiVersion: 'stowage.dev/v1', kind: 'Topology', metadata, spec })).toThrow('gpu: unknown');
    const status = { allocatable: { CPU: 1 } };
    expect(() => read({ apiVersion: 'v1', kind: 'Node', metadata, status })).toThrow('did you mean cpu?');
  });
});

describe('annotations', () => {
  const pod = (name: string, written: string, podName = 'a') => ({
    apiVersion: 'v1',
    kind: 'Pod',
    metadata: { name: podName, annotations: { [`stowage.dev/${name}`]: written } },
    spec: { containers: [{ name: 'c' }] },
  });

  test.each([
    ['qourum', '4', 'unknown annotation; did you mean stowage.dev/quorum?'],
    ['topology', 'ha', 'unknown annotation; did you mean stowage.dev/topologies?'],
    ['banana', '', 'unknown annotation; those of stowage.dev/ are allow, applied, etcd, pool, quorum and topologies'],
    ['etcd', 'yes', 'expected "true" or "false"'],
    ...['', 'False', 'most', '0', '-1', '2.5', '0%', '101%'].map((each) => [
      'quorum',
      each,
      'expected "true", "false"',
    ]),
  ])('%s: "%s" is an error in a manifest, and a notice in a cluster', (name, written, problem) => {
    expect(() => read(pod(name, written))).toThrow(`<text>:6: metadata.annotations.stowage.dev/${name}: ${problem}`);
    const running = ['a', 'b'].map((podName) => exported(pod(name, written, podName)));
    for (const { notices, documents } of [read(...running), toInput(running.map(decodeStored), [])]) {
      expect(documents).toHaveLength(2);
      expect(notices).toEqual([expect.stringContaining(`stowage.dev/${name}: ${problem}`)]);
    }
  });

  test.each([
    ...['true', 'false', '3', '80%', '100%'].map((each) => ['quorum', each]),
    ['applied', '{}'],
    ['allow', 'outage: known'],
    ['pool', 'worker'],
    ['etcd', 'false'],
    ['topologies', 'ha'],
  ])('%s: "%s" is valid', (name, written) => {
    expect(read(pod(name, written)).notices).toEqual([]);
  });

  test('a pod template is checked, in a kind that is not read too', () => {
    const spec = { template: pod('qourum', '4') };
    const object = { apiVersion: 'example.com/v1', kind: 'Cache', metadata: { name: 'a' }, spec };
    expect(() => read(object)).toThrow('spec.template.metadata.annotations.stowage.dev/qourum');
  });
});

describe('the OpenShift release', () => {
  const checked = (openshiftVersion: any) => check(parse([]), { topology: 'single', openshiftVersion });

  test.each(['banana', '', '4', '1.31', '4,20', '4.20.banana', 4.2])('%j is refused', (version) => {
    expect(() => checked(version)).toThrow(InputError);
  });

  test.each(['4.20', 'v4.20.3', '4.21.0-0.nightly-2025-11-01-000000', '5.0'])('%s is accepted', (version) => {
    expect(checked(version).findings).toEqual(checked(undefined).findings);
  });

  test.each(['check', 'render', 'machines'])('%s exits 2', (command) => {
    const { status, stderr } = stowage([command, 'examples/machines/balanced.yaml', '--openshift-version', 'banana']);
    expect([status, stderr]).toEqual([2, expect.stringContaining('not "banana"')]);
  });
});

describe('a child group that is never declared', () => {
  const inventory = (child: string, more = '') =>
    parseInventory({
      file: 'hosts',
      text: `[OSEv3:children]\nmasters\nnodes\n${child}\n[masters]\nm1\n[nodes]\nm1\n${more}`,
    });

  test.each(['', '[nfs:vars]\na=b\n'])('is empty, and a notice names it %#', (more) => {
    const input = inventory('nfs', more);
    expect(names(input)).toEqual(names(inventory('nfs', '[nfs]\n')));
    expect(input.notices[0]).toContain('hosts:4: [OSEv3:children] names nfs, a group that is never declared');
  });

  test('variables for a group that nothing else names are refused', () => {
    expect(() => inventory('', '[nfs:vars]\na=b\n')).toThrow(
      'hosts:9: [nfs:vars] is for a group that is never declared',
    );
  });

  test.each(['m1', 'node2.example.com'])('is refused if it is the host %s', (host) => {
    expect(() => inventory(host)).toThrow('list hosts under [OSEv3]');
  });
});

describe('slips that would drop a setting', () => {
  test.each([
    ['Node.', 'Node'],
    ['Confgmap', 'ConfigMap'],
    ['configmap', 'ConfigMap'],
  ])('the kind %s is refused', (kind, meant) => {
    expect(() => read({ apiVersion: 'v1', kind, metadata: { name: 'a' } })).toThrow(`did you mean ${meant}?`);
  });

  test('a count in quotes is refused, and a variable is not', () => {
    const machines = (replicas) => ({
      apiVersion: 'cluster.x-k8s.io/v1beta1',
      kind: 'MachineDeployment',
      metadata: { name: 'workers' },
      spec: { replicas },
    });
    expect(() => read(machines('3'))).toThrow(InputError);
    expect(read(machines('${WORKERS}')).documents).toHaveLength(1);
  });

  test("an install-config's unknown cpuPartitioningMode is refused", () => {
    const install = { apiVersion: 'v1', baseDomain: 'example.com', cpuPartitioningMode: 'allnodes' };
    expect(() => read(install)).toThrow('is not one of None, AllNodes');
  });
});
