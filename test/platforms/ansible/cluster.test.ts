import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { check, load, plan } from '../../../src/index.ts';
import { parseInventory } from '../../../src/input/inventory/index.ts';
import { folder, stowage } from '../../support/cli.ts';
import { deployment, inputOf } from '../../support/objects.ts';
import { SHARED, shared } from '../../support/shared.ts';

const group = (name: string) => `openshift_node_group_name=node-config-${name}`;
const labelled = (key: string, value: string) => `openshift_node_labels="{'${key}': '${value}'}"`;
const [INFRA, REGION] = [group('infra'), labelled('region', 'infra')];

function inventory(
  release: string,
  nodes: string,
  vars = '',
  master = /^3\.1[01]$/.test(release) ? group('master') : '',
) {
  const text = `[OSEv3:children]\nmasters\nnodes\n[OSEv3:vars]\nopenshift_release=${release}\n${vars}\n[masters]\nm\n[nodes]\nm ${master}\n${nodes}`;
  return parseInventory({ file: 'hosts', text });
}

/** `running+pending` for the pods of the named workloads, or `none` if no such workload is made. */
function outcome(input: any, ...names: string[]) {
  const pods = plan(input).pods.filter(({ owner }) => names.includes(owner.name));
  const made = input.documents.some(({ object }: any) => names.includes(object.metadata.name));
  return made ? `${pods.filter(({ node }) => node).length}+${pods.filter(({ node }) => !node).length}` : 'none';
}

const groups = (...more: string[]) =>
  `openshift_node_groups=[${['master', 'infra'].map((role) => `{'name': 'node-config-${role}', 'labels': ['node-role.kubernetes.io/${role}=true']}`).join()}, ${more.map((label) => `{'name': 'node-config-${label.split('=')[0]}', 'labels': ['${label}']}`).join()}]`;

describe('the router and the registry', () => {
  it.each([
    ['three infra nodes', inventory('3.11', `i[1:3] ${INFRA}`), '3+0', '1+0'],
    [
      'shared storage on 3.9',
      inventory('3.9', `i[1:3] ${REGION}`, 'openshift_hosted_registry_storage_kind=nfs'),
      '3+0',
      '3+0',
    ],
    ['no storage on 3.9', inventory('3.9', `i[1:3] ${REGION}`), '3+0', '1+0'],
    ['no infra node on 3.11', inventory('3.11', ''), '0+1', '0+1'],
    ['no infra node on 3.9', inventory('3.9', 'n1'), '0+1', '0+0'],
    ['no infra node on 3.3', inventory('3.3', 'n1'), 'none', 'none'],
    [
      'more routers than nodes',
      inventory('3.11', `i[1:2] ${INFRA}`, 'openshift_hosted_router_replicas=4'),
      '2+2',
      '1+0',
    ],
    [
      'more registries than nodes',
      inventory('3.11', `i1 ${INFRA}`, 'openshift_hosted_registry_replicas=3'),
      '1+0',
      '3+0',
    ],
    ['a cordoned master on 3.7', inventory('3.7', `n[1:2] ${REGION}`, '', REGION), '2+1', '1+0'],
    [
      'a cordoned infra node',
      inventory('3.11', `i[1:2] ${INFRA}\ni3 ${INFRA} openshift_schedulable=false`),
      '2+1',
      '1+0',
    ],
    [
      'a selector of its own',
      inventory(
        '3.11',
        `e[1:2] ${group('edge')}\ni[1:3] ${INFRA}`,
        `${groups('edge=yes')}\nopenshift_hosted_router_selector='edge=yes'`,
      ),
      '2+0',
      '1+0',
    ],
    [
      'both names for the selector',
      inventory(
        '3.11',
        `a1 ${group('a')}\nb[1:2] ${group('b')}\ni1 ${INFRA}`,
        `${groups('a=1', 'b=2')}\nopenshift_router_selector='a=1'\nopenshift_hosted_router_selector='b=2'`,
      ),
      '2+0',
      '1+0',
    ],
    ['an empty selector', inventory('3.11', `i[1:4] ${INFRA}`, "openshift_hosted_router_selector=''"), '5+0', '1+0'],
    ['an unmanaged router', inventory('3.11', `i1 ${INFRA}`, 'openshift_hosted_manage_router=false'), 'none', '1+0'],
    [
      '3.1, which ignores the selector when it counts',
      inventory(
        '3.1',
        `i[1:3] ${REGION}\nr openshift_node_labels="{'region': 'infra', 'router': 'yes'}"`,
        'openshift_router_selector=router=yes',
      ),
      '1+3',
      '4+0',
    ],
    [
      '3.10, unquoted',
      inventory('3.10', `i[1:2] ${INFRA}`, 'openshift_hosted_registry_storage_kind=nfs'),
      '2+0',
      '1+0',
    ],
    ['nodes added later', inventory('3.11', `i1 ${INFRA}\n[new_nodes]\ni2 ${INFRA}`), '1+0', '1+0'],
  ])('%s', (_, input, router, registry) => {
    expect([outcome(input, 'router'), outcome(input, 'docker-registry')]).toEqual([router, registry]);
  });

  const shard = (name: string, selector: string, ports = [80, 443], stats = 1936) =>
    JSON.stringify({
      name,
      namespace: 'default',
      replicas: 2,
      selector,
      ports: ports.map((port) => `${port}:${port}`),
      stats_port: stats,
      extended_validation: true,
    });

  it.each([
    ['disjoint nodes', 2, shard('priv', 'b=2'), '4+0'],
    ['the same three nodes', 3, shard('priv', 'a=1'), '3+1'],
    ['one stats port', 2, shard('priv', 'a=1', [8080, 8443]), '2+2'],
    ['no port in common', 2, shard('priv', 'a=1', [8080, 8443], 1937), '4+0'],
  ])('two shards with %s', (_, count, second, expected) => {
    const vars = `${groups('a=1', 'b=2')}\nopenshift_hosted_routers=[${shard('pub', 'a=1')}, ${second}]`;
    expect(outcome(inventory('3.11', `a[1:${count}] ${group('a')}\nb[1:2] ${group('b')}`, vars), 'pub', 'priv')).toBe(
      expected,
    );
  });

  it('accepts the proposed counts and -1, and says that openshift-ansible does not', () => {
    const input = inventory(
      '3.11',
      `i[1:3] ${INFRA}\ni4 ${INFRA} openshift_schedulable=no`,
      'openshift_router_replicas=2\nopenshift_registry_replicas=-1',
    );
    const registries = plan(input).pods.filter(({ owner }) => owner.name === 'docker-registry');
    expect([
      outcome(input, 'router'),
      registries
        .map(({ node }) => node)
        .join()
        .split(',')
        .sort(),
    ]).toEqual(['2+0', ['i1', 'i2', 'i3']]);
    expect(input.notices).toEqual(Array(3).fill(expect.stringContaining('openshift-ansible itself does not')));
  });

  it('reproduces four replicas each on one node each, and mends it with a Placement each', () => {
    const pods = (...paths: string[]) => stowage(['plan', ...paths, '-o', 'json']).json().pods;
    const where = (all: any[]) =>
      all.map(({ owner, node, message }) => `${owner.name} ${node ?? /free ports/.exec(message)?.[0]}`).sort();
    expect(where(pods('examples/inventory/hosts'))).toEqual([
      ...Array(4).fill('docker-registry images.example.com'),
      'router edge.example.com',
      ...Array(3).fill('router free ports'),
    ]);
    expect(where(pods('examples/inventory'))).toEqual([
      'docker-registry images.example.com',
      'router edge.example.com',
    ]);
    expect(stowage(['check', 'examples/inventory']).status).toBe(0);
  });
});

describe('nodes', () => {
  const roles = (input: any) => plan(input).nodes.map(({ name, roles }) => `${name}:${roles.join('+')}`);

  it('gives 3.9 its role labels', () => {
    expect(roles(inventory('3.9', `i ${REGION}\nn`))).toEqual(['m:master', 'i:', 'n:compute']);
    expect(roles(inventory('3.9', ''))).toEqual(['m:compute+master']);
  });

  it("keeps an application on the compute nodes, by the projects' default selector", () => {
    const [cluster, app] = [inventory('3.11', `i ${INFRA}\nn ${group('compute')}`), deployment('web', 3)];
    app.metadata.namespace = 'shop';
    const { pods } = plan({ ...cluster, documents: [...cluster.documents, ...inputOf([app]).documents] });
    expect(pods.filter(({ namespace }) => namespace === 'shop').map(({ node }) => node)).toEqual(['n', 'n', 'n']);
  });

  it('judges etcd by its own group', () => {
    const errors = (etcd: string) =>
      check(inventory('3.9', `m2\ni[1:3] ${REGION}\n[masters]\nm2\n[etcd]\n${etcd}`))
        .findings.filter(({ severity }) => severity !== 'note')
        .map(({ rule }) => rule);
    expect([errors('m\nm2'), errors('m\nm2\ni1'), errors('e[1:3]')]).toEqual([['quorum-lost'], [], []]);
  });

  it('says when labels are a string by mistake, or a template', () => {
    const { gaps } = inventory(
      '3.9',
      `a openshift_node_labels={'region':'infra'}\nb ${labelled('zone', '{{ z | lower }}')}`,
    );
    expect(gaps).toEqual([expect.stringContaining('not a dictionary'), expect.stringContaining('does not evaluate')]);
  });

  it.each([
    ['has no openshift_node_group_name', '3.11', 'n', ''],
    ['node-config-gpu is not defined', '3.11', `n ${group('gpu')}`, ''],
    ['stops at this variable', '3.11', `n ${INFRA} ${REGION}`, ''],
    ['master is not schedulable', '3.9', '', 'openshift_schedulable=false'],
    ['labels is required', '3.11', '', "openshift_node_groups=[{'name': 'a'}]"],
    ['expected a list', '3.11', '', "openshift_node_groups=[{'name': 'a', 'labels': 'a=b'}]"],
    ['two groups are named', '3.11', '', groups('infra=yes')],
    ['no group has the label', '3.11', '', "openshift_node_groups=[{'name': 'a', 'labels': ['a=b']}]"],
    ['both sides of a port pair', '3.9', '', "openshift_hosted_routers=[{'ports': ['8080:80']}]"],
    ['does not evaluate', '3.9', '', "openshift_hosted_router_replicas={{ lookup('pipe', 'id') }}"],
    ['does not evaluate', '3.9', '', 'db_password=hunter2\nopenshift_hosted_router_selector=a={{ db_password }}'],
    ['refers to itself', '3.9', '', 'a={{ a }}{{ a }}\nopenshift_hosted_router_selector={{ a }}'],
    ['give the install-config', '4.1', '', ''],
  ])('refuses: %s', (cause, release, nodes, vars) => expect(() => inventory(release, nodes, vars)).toThrow(cause));
});

it('reads YAML, with group_vars and host_vars beside it, from the file or its folder', async () => {
  const root = folder({
    'hosts.yml':
      'all:\n  children:\n    OSEv3:\n      vars: {openshift_hosted_registry_replicas: 5}\n      children:\n        masters:\n          hosts:\n            m:\n        nodes:\n          hosts:\n            m:\n            i[1:2]:\n',
    'group_vars/all.yml':
      'copies: 2\nopenshift_hosted_registry_replicas: "{{ copies }}"\nrhsub_pass: !vault |\n  3132\n',
    'group_vars/nodes/main.yml': 'openshift_node_group_name: node-config-infra\n',
    'group_vars/nodes/secrets.yml': '$ANSIBLE_VAULT;1.1;AES256\n3132\n',
    'host_vars/m': 'openshift_node_group_name: node-config-master\n',
  });
  for (const path of [root, join(root, 'hosts.yml')]) {
    const input = await load([path]);
    expect([outcome(input, 'router'), outcome(input, 'docker-registry')]).toEqual(['2+0', '2+0']);
    expect(input.gaps).toEqual([expect.stringContaining('secrets.yml is encrypted')]);
  }
});

it('reads an inventory and its variables that were saved as UTF-16', async () => {
  const saved = (text: string) => Buffer.from(`\uFEFF${text}`, 'utf16le');
  const root = folder({
    hosts: saved('[masters]\r\nm\r\n[nodes]\r\nm openshift_node_group_name=node-config-all-in-one\r\n'),
    'group_vars/all.yml': saved('openshift_hosted_registry_replicas: 3\r\n'),
  });
  for (const path of [root, join(root, 'hosts')]) expect(outcome(await load([path]), 'docker-registry')).toBe('3+0');
});

it.each([
  { hosts: '[masters]\nm ansible_password="hunter2\n' },
  { hosts: '[masters]\nm\n[nodes]\nm\n', 'group_vars/all.yml': 'rhsub_pass: *hunter2\n' },
  { 'hosts.yml': 'OSEv3:\n  hosts:\n    m: {ansible_password: "hunter2}\n' },
])('keeps a password out of the error for %j', (files) => {
  const root = folder(files as any);
  for (const path of [root, join(root, Object.keys(files)[0]!)]) {
    const { status, stdout, stderr } = stowage(['check', path]);
    expect([status, (stdout + stderr).includes('hunter2')]).toEqual([2, false]);
  }
});

describe.skipIf(!SHARED)('samples', () => {
  const sample = (name: string) => load([shared('samples/inventories', name)]);

  it.each([
    ['openshift-ansible-3.11/hosts.example', 7, '2+0', '1+0'],
    ['openshift-ansible-3.11/hosts.localhost', 1, '1+0', '1+0'],
    ['openshift-ansible-3.11/hosts.openstack', 3, '0+1', '0+1'],
    ['openshift-ansible-3.11/hosts.glusterfs.storage-and-registry.example', 7, '3+0', '1+0'],
    ['openshift-ansible-3.9/hosts.example', 7, '2+0', '1+0'],
    ['openshift-ansible-3.9/hosts.localhost', 1, '1+0', '1+0'],
    ['openshift-ansible-3.9/hosts.glusterfs.native.example', 4, '0+1', '0+0'],
    ['vmware-3.9', 15, '3+0', '1+0'],
  ])('reads %s', async (name, nodes, router, registry) => {
    const input = await sample(name);
    expect([plan(input).nodes.length, outcome(input, 'router'), outcome(input, 'docker-registry')]).toEqual([
      nodes,
      router,
      registry,
    ]);
    expect(
      check(input).findings.filter(({ rule, severity }) => severity !== 'note' && rule !== 'unschedulable'),
    ).toEqual([]);
  });

  it.each([
    ['openshift-ansible-4/hosts.example', 'only adds workers to an OpenShift 4 cluster'],
    ['casl-byo', '[infra_hosts:children] takes only names of groups'],
    ['openshift-ansible-3.11', 'holds 4 inventories'],
  ])('refuses %s', (name, cause) => expect(sample(name)).rejects.toThrow(cause));
});
