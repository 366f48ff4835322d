// Derives Node objects from the hosts of an openshift-ansible inventory.
import { ETCD_ANNOTATION } from '../../control-plane/etcd-quorum.ts';
import { FieldError, fields, isRecord, list } from '../../model/decode.ts';
import type { Decoder } from '../../model/decode.ts';
import type { Document } from '../../model/document.ts';
import { InputError } from '../../model/errors.ts';
import { HOSTNAME, ROLE_PREFIX } from '../../model/objects.ts';
import type { Labels, NodeObject } from '../../model/objects.ts';
import { listOf } from '../../model/words.ts';
import { withLocation } from './install.ts';
import type { Install } from './install.ts';
import type { InventoryEntry } from './inventory.ts';
import { bool, isTemplate, labelPairs, Settings, word } from './settings.ts';

const NODE_LABELS = 'openshift_node_labels';
const GROUP_NAME = 'openshift_node_group_name';

export function roleLabels(...roles: string[]): Labels {
  return Object.fromEntries(roles.map((role) => [ROLE_PREFIX + role, 'true']));
}

const DEFAULT_GROUPS = new Map(
  Object.entries({
    master: roleLabels('master'),
    infra: roleLabels('infra'),
    compute: roleLabels('compute'),
    'master-infra': roleLabels('master', 'infra'),
    'all-in-one': roleLabels('master', 'infra', 'compute'),
  }).flatMap(([name, labels]): [string, Labels][] => [
    [`node-config-${name}`, labels],
    [`node-config-${name}-crio`, { ...labels, runtime: 'cri-o' }],
  ]),
);

const groupList = list(
  fields<{ name: string; labels: Labels[] }>(
    { name: word, labels: list(labelPairs) },
    { required: ['name', 'labels'], unknown: 'drop' },
  ),
);

const nodeGroups: Decoder<Map<string, Labels>> = (value) => {
  const groups = new Map<string, Labels>();
  for (const { name, labels } of groupList(value)) {
    if (groups.has(name)) throw new FieldError(`two groups are named ${name}`);
    groups.set(name, Object.fromEntries(labels.flatMap((each) => Object.entries(each))));
  }
  for (const label of Object.keys(roleLabels('master', 'infra'))) {
    if (![...groups.values()].some((labels) => labels[label] === 'true'))
      throw new FieldError(`no group has the label ${label}=true, so openshift-ansible stops`);
  }
  return groups;
};

/** From 3.10 on, a node takes the labels of its node group. */
function groupLabels({ minor, notices }: Install, own: Settings, groups: ReadonlyMap<string, Labels>): Labels {
  for (const retired of [NODE_LABELS, 'openshift_hostname']) {
    const source = own.sourceOf(retired);
    if (source && minor > 10)
      throw new InputError('openshift-ansible 3.11 stops at this variable; remove it', source, [retired]);
    if (source && retired === NODE_LABELS) notices.push(withLocation(source, `OpenShift 3.10 ignores ${retired}`));
  }
  const name = own.get(GROUP_NAME, word);
  const labels = groups.get(name ?? '');
  if (labels) return labels;
  const problem =
    name === undefined ? `the node ${own.host.name} has no ${GROUP_NAME}` : `the node group ${name} is not defined`;
  const source = own.sourceOf(GROUP_NAME) ?? own.host.source;
  throw new InputError(
    `${problem}, so openshift-ansible 3.${minor} stops; the groups are ${listOf([...groups.keys()], 5)}`,
    source,
  );
}

function writtenLabels({ gaps }: Install, own: Settings): Labels {
  const leftOut = (what: string): void => void gaps.push(withLocation(own.sourceOf(NODE_LABELS)!, what));
  const decode = (value: unknown): Labels => {
    if (!isRecord(value)) {
      leftOut(
        `${NODE_LABELS} is not a dictionary, so it gives no label. On a host line, write it as "{'region': 'infra'}".`,
      );
      return {};
    }
    const known = Object.entries(value).filter(([key, label]) => !isTemplate(key) && !isTemplate(label));
    if (known.length < Object.keys(value).length)
      leftOut(`a label in ${NODE_LABELS} is a template that Stowage does not evaluate, so it is left out.`);
    return Object.fromEntries(known.map(([key, label]) => [key, word(label ?? '')]));
  };
  return own.get(NODE_LABELS, decode) ?? {};
}

function addedLabels(minor: number, written: Labels, isMaster: boolean, isOnlyNode: boolean): Labels {
  // Before 3.9, no label marks a master. This one is added only so that reports can show the role.
  if (minor < 9) return isMaster ? { 'kubernetes.io/role': 'master' } : {};
  const computes = isOnlyNode || (!isMaster && written['region'] !== 'infra');
  return roleLabels(...(isMaster ? ['master'] : []), ...(computes ? ['compute'] : []));
}

function isSchedulable(minor: number, own: Settings, isMaster: boolean): boolean {
  const name = 'openshift_schedulable';
  const written = own.get(name, bool) ?? (minor <= 7 ? own.get('openshift_scheduleable', bool) : undefined);
  if (written === false && isMaster && minor >= 9)
    throw new InputError(`openshift-ansible 3.${minor} stops if a master is not schedulable`, own.sourceOf(name), [
      name,
    ]);
  return written ?? (!isMaster || minor >= 9);
}

function nodeName(own: Settings): string {
  const plain = (value: unknown): string | undefined => (isTemplate(value) ? undefined : word(value) || undefined);
  return own.get('openshift_kubelet_name_override', plain) ?? own.get('openshift_hostname', plain) ?? own.host.name;
}

/** The Nodes of the install, and those that a scale-up adds later. An inventory does not say how large they are. */
export function inventoryNodes(install: Install): { installed: Document<NodeObject>[]; added: Document<NodeObject>[] } {
  const { inventory, settings, minor, gaps } = install;
  const hostsOf = (group: string): Set<InventoryEntry> =>
    new Set([...inventory.hostsOf(group), ...inventory.hostsOf(`new_${group}`)]);
  const [masters, nodes, etcd] = [hostsOf('masters'), hostsOf('nodes'), hostsOf('etcd')];
  const members = [...(etcd.size > 0 ? etcd : masters)];
  const stacked = members.every((host) => nodes.has(host));
  if (!stacked)
    gaps.push(`${inventory.source.file}: etcd runs on hosts that are not nodes, so its quorum is not checked.`);
  const groups = (minor >= 10 && settings.get('openshift_node_groups', nodeGroups)) || DEFAULT_GROUPS;
  const names = new Set<string>();
  const all = [...nodes].map((host): Document<NodeObject> => {
    const own = new Settings(inventory, host);
    const isMaster = masters.has(host);
    const written = minor >= 10 ? groupLabels(install, own, groups) : writtenLabels(install, own);
    const added = minor >= 10 ? {} : addedLabels(minor, written, isMaster, nodes.size === 1);
    const name = nodeName(own);
    if (names.has(name)) throw new InputError(`two hosts have the node name ${name}`, host.source);
    names.add(name);
    const annotations = { [ETCD_ANNOTATION]: String(stacked && members.includes(host)) };
    const metadata = { name, labels: { [HOSTNAME]: name, ...written, ...added }, annotations };
    const spec = isSchedulable(minor, own, isMaster) ? {} : { unschedulable: true };
    return { object: { apiVersion: 'v1', kind: 'Node', metadata, spec }, source: host.source, generated: true };
  });
  const first = inventory.hostsOf('nodes').length;
  return { installed: all.slice(0, first), added: all.slice(first) };
}
