import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { isInventory, parseInventory } from '../../src/input/inventory/index.ts';
import { readIni } from '../../src/input/inventory/ini.ts';
import { InputError } from '../../src/model/errors.ts';
import { Inventory } from '../../src/platforms/ansible/inventory.ts';

function read(text: string) {
  const inventory = new Inventory({ file: 'hosts', line: 1 });
  readIni(inventory, 'hosts', text);
  inventory.close();
  return inventory;
}

function valueOf(text: string) {
  const inventory = read(text);
  return inventory.lookup(inventory.hosts.get('h')!, 'v')?.value;
}

describe('hosts and groups', () => {
  it.each([
    ['n[1:3].ex', 'n1.ex n2.ex n3.ex'],
    ['n[8:10]', 'n8 n9 n10'],
    ['n[08:10]', 'n08 n09 n10'],
    ['n[1:6:2]', 'n1 n3 n5'],
    ['n[:2]', 'n0 n1 n2'],
    ['10.0.0.[4:5]', '10.0.0.4 10.0.0.5'],
    ['n-[a:c]', 'n-a n-b n-c'],
    ['n[y:B]', 'ny nz nA nB'],
    ['r[1:2]n[a:b]', 'r1na r1nb r2na r2nb'],
    ['[1:2]n', '1n 2n'],
    ['n[3:1]', ''],
    ['n[1:2]:2222', 'n1 n2'],
    ['fd00::1\n[fd00::2]:22', 'fd00::1 fd00::2'],
    ['[g] # note\r\n; note\r\n  # note\r\n h\r\n[g:vars]\r\n[p:children]\r\ng', 'h'],
  ])('%j', (text, hosts) => expect([...read(text).hosts.keys()].join(' ')).toBe(hosts));

  it.each([
    '[g:foo]',
    '[ g ]',
    '[a:children]\nb\n[b:children]\na',
    'n[01:100]',
    'n[1:]',
    'n[c:a]',
    'n[1-3]',
    'n1:',
    '---',
    'n[0:999999999]',
    'n[1:999]m[1:999]',
    "h v={'region': 'infra'}",
    'h v = 2',
    'h v=a ; note',
    'h v="a',
    '[all:vars]\nv',
  ])('refuses %j, with its line', (text) => expect(() => read(text)).toThrow(/^hosts:\d+: /));

  it.each([
    ['the later line', '[a]\nh v=1\n[b]\nh v=2', 2],
    ['a merged earlier line', '[a]\nh v=1\n[b]\nh w=2', 1],
    ['the host line', '[g]\nh v=1\n[g:vars]\nv=2', 1],
    ['the child', '[z:children]\ng\n[g]\nh\n[g:vars]\nv=1\n[z:vars]\nv=2\n[all:vars]\nv=3', 1],
    ['the parent over all', '[p:children]\ng\n[g]\nh\n[p:vars]\nv=2\n[all:vars]\nv=3', 2],
    ['the last sibling by name', '[b]\nh\n[a]\nh\n[b:vars]\nv=2\n[a:vars]\nv=1', 2],
    ['the higher priority', '[b]\nh\n[a]\nh\n[b:vars]\nv=2\n[a:vars]\nv=1\nansible_group_priority=5', 1],
    ['a dict, whole', `[g]\nh v="{'a': 1}"\n[g:vars]\nv={'b': 2}`, { a: 1 }],
  ])('%s wins', (_, text, value) => expect(valueOf(text)).toEqual(value));
});

describe('values', () => {
  const infra = { region: 'infra' };

  it.each([
    [`v="{'region': 'infra'}"`, infra],
    [`v='{"region": "infra"}'`, infra],
    [String.raw`v="{\"region\": \"infra\"}"`, infra],
    [`v="{'region': 'infra',}"`, infra],
    [`v={'region':'infra'}`, '{region:infra}'],
    [`v="{"region":"infra"}"`, '{region:infra}'],
    ['v="{region: infra}"', '{region: infra}'],
    [`v='{"edge": true}'`, '{"edge": true}'],
    [`v="{'edge': True, 'rack': 7}"`, { edge: true, rack: 7 }],
    [`v="{'zone': '{{ z }}'}"`, { zone: '{{ z }}' }],
    ['v=True', true],
    ['v=False', false],
    ['v=true', 'true'],
    ['v=2', 2],
    ['v="2"', 2],
    ['v=3.10', 3.1],
    ['v=', ''],
    ['v=a#b', 'a'],
    ['v=a # note', 'a'],
    ['v=007', '007'],
    ['v=3.11.0', '3.11.0'],
  ])('on a host line, %s', (written, value) => expect(valueOf(`h ${written}`)).toEqual(value));

  it.each([
    [`v="{'region': 'infra'}"`, "{'region': 'infra'}"],
    [`v={'region': 'infra'}`, infra],
    [`v=[{'name': 'x', 'labels': ['a=b']}]`, [{ name: 'x', labels: ['a=b'] }]],
    ['v=[{"name": "x", "on": true}]', '[{"name": "x", "on": true}]'],
    ['v=True', true],
    ['v=false', 'false'],
    ['v=2', 2],
    ['v="2"', '2'],
    ['v=3.10', 3.1],
    ['v="3.10"', '3.10'],
    ['v=', ''],
    ["v=''", ''],
    ['v=2 # note', 2],
    ["v='a=b' # note", 'a=b'],
    ['v=a=b # note', 'a=b # note'],
    ['v = 2', 2],
    ['v=region=infra,zone=a', 'region=infra,zone=a'],
    ['v={{ other }}', '{{ other }}'],
    ['v=None', null],
    ["v=__import__('os').getcwd()", "__import__('os').getcwd()"],
  ])('under :vars, %s', (written, value) => expect(valueOf(`h\n[all:vars]\n${written}`)).toEqual(value));
});

it('does not take a manifest, or the values of a chart, for an inventory', () => {
  expect(isInventory('apiVersion: v1\nkind: ConfigMap\ndata:\n  hosts: |\n    [masters]\n    m1\n')).toBe(false);
  expect(isInventory('nodes:\n  count: 3\ningress:\n  hosts: [a]\n')).toBe(false);
});

describe.each([
  [
    'INI',
    `[OSEv3:children]\nmasters\nnodes\n[OSEv3:vars]\nopenshift_release=v3.9\nrhsub_pass=hunter2\nzone=east
openshift_hosted_routers=[{'name': 'a', 'namespace': 'b', 'replicas': 2, 'ports': ['80:80'], 'stats_port': 1936}]
[masters]\nm[1:3]\n[nodes]\nm[1:3]\nn[a:c] openshift_node_labels="{'region': 'infra', 'zone': '{{ zone }}'}" ansible_password=hunter2\n`,
  ],
  [
    'YAML',
    `OSEv3:\n  vars: &shared\n    rhsub_pass: hunter2\n    openshift_node_group_name: node-config-all-in-one\n  children:
    masters:\n      hosts:\n        m[1:3]: *shared\n    nodes:\n      children:\n        masters:\n`,
  ],
])('a damaged %s inventory', (_, whole) => {
  it('is read or refused as bad input, and never gives its password away', () => {
    const piece = fc.constantFrom(
      ...'[]{}:=,\'"\\#;*&! \n-09'.split(''),
      '',
      '{{ ',
      ' }}',
      ':vars]',
      ':children]',
      '__proto__',
      'constructor',
      'None',
    );
    const edits = fc.array(fc.record({ at: fc.nat(whole.length), cut: fc.nat(3), piece }), {
      minLength: 1,
      maxLength: 4,
    });
    const outcomes = new Set<string>();
    const property = fc.property(edits, (all) => {
      const text = all.reduce(
        (before, { at, cut, piece }) => before.slice(0, at) + piece + before.slice(at + cut),
        whole,
      );
      try {
        // A line break can turn the password into a host's name, which is then rightly shown.
        const { documents, ...said } = parseInventory({ file: 'hosts', text });
        expect(
          JSON.stringify([said, documents.filter(({ object }) => !object.metadata.name.includes('hunter2'))]),
        ).not.toContain('hunter2');
        outcomes.add('read');
      } catch (error) {
        if (!(error instanceof InputError)) throw error;
        expect(error.message).not.toContain('hunter2');
        outcomes.add('refused');
      }
    });
    fc.assert(property, { seed: 7, numRuns: 1500 });
    expect(outcomes.size).toBe(2);
  });
});
