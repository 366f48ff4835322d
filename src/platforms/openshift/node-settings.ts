// What a KubeletConfig or a PerformanceProfile leaves of a node for pods.
import { sum } from '../../model/collections.ts';
import { anyText, flag, integer, list, quantity, someFields, text, validated, FieldError } from '../../model/decode.ts';
import { type Document, type Documents, isExported } from '../../model/document.ts';
import { makeNode } from '../../model/node.ts';
import type { KubeObject, Labels, LabelSelector, NodeObject, ResourceList } from '../../model/objects.ts';
import { amountOf, formatAmount } from '../../model/quantity.ts';
import { defineKind, type Kind } from '../../model/schema/kind.ts';
import { labels, labelSelector } from '../../model/schema/metadata.ts';
import { hasLabels, selects } from '../../model/selector.ts';
import { afterReservation, autoSized, FIXED_RESERVATION, type Reservation } from '../topology/sizes.ts';
import { MACHINE_CONFIG } from './upgrade-kinds.ts';
import { machineConfigPools, poolNameOf } from './upgrade-pools.ts';

type KubeletConfig = KubeObject<{
  machineConfigPoolSelector?: LabelSelector;
  autoSizingReserved?: boolean;
  kubeletConfig?: {
    maxPods?: number;
    podsPerCore?: number;
    systemReserved?: ResourceList;
    kubeReserved?: ResourceList;
    evictionHard?: { 'memory.available'?: string };
  };
}>;

type PerformanceProfile = KubeObject<{
  nodeSelector?: Labels;
  cpu?: { reserved?: string };
  hugepages?: { defaultHugepagesSize?: string; pages?: { size?: string; count?: number }[] };
}>;

const PERFORMANCE = 'performance.openshift.io';
const MI = 2 ** 20;
const amounts = someFields({ cpu: quantity, memory: quantity });
const cpuSet = validated(
  (value) => (typeof value === 'number' ? String(value) : text(value)),
  (set) => {
    if (!/^\d+(-\d+)?(, ?\d+(-\d+)?)*$/.test(set)) throw new FieldError('expected a set of CPUs such as 0-1,32-33');
  },
);

export const NODE_SETTING_KINDS: Kind[] = [
  defineKind(`KubeletConfig.${MACHINE_CONFIG}`, 'Cluster', {
    spec: someFields({
      machineConfigPoolSelector: labelSelector,
      autoSizingReserved: flag,
      kubeletConfig: someFields({
        maxPods: integer(0),
        podsPerCore: integer(0),
        systemReserved: amounts,
        kubeReserved: amounts,
        evictionHard: someFields({ 'memory.available': anyText }),
      }),
    }),
  }),
  defineKind(`PerformanceProfile.${PERFORMANCE}`, 'Cluster', {
    spec: someFields({
      nodeSelector: labels,
      cpu: someFields({ reserved: cpuSet }),
      hugepages: someFields({ defaultHugepagesSize: text, pages: list(someFields({ size: text, count: integer(0) })) }),
    }),
  }),
];

type Status = { capacity: ResourceList; allocatable: ResourceList };

function evictionThreshold(written: string | undefined, capacity: ResourceList): number | undefined {
  if (!written?.endsWith('%')) return written === undefined ? undefined : amountOf('memory', written);
  return Math.round((amountOf('memory', capacity['memory']) * Number.parseFloat(written)) / 100);
}

function reservationOf({ spec = {} }: KubeletConfig, capacity: ResourceList): Reservation | undefined {
  const { systemReserved, kubeReserved, evictionHard } = spec.kubeletConfig ?? {};
  if (!systemReserved && !kubeReserved && !evictionHard && spec.autoSizingReserved === undefined) return undefined;
  const system = spec.autoSizingReserved ? autoSized(capacity) : FIXED_RESERVATION;
  const of = (name: 'cpu' | 'memory'): number =>
    (systemReserved?.[name] === undefined ? system[name] : amountOf(name, systemReserved[name])) +
    amountOf(name, kubeReserved?.[name]);
  return {
    cpu: of('cpu'),
    memory: of('memory'),
    eviction: evictionThreshold(evictionHard?.['memory.available'], capacity),
  };
}

function withKubeletConfig({ capacity, allocatable }: Status, config: KubeletConfig): Status {
  const { maxPods, podsPerCore } = config.spec?.kubeletConfig ?? {};
  const perCore = podsPerCore ? podsPerCore * Math.floor(amountOf('cpu', capacity['cpu']) / 1000) : Infinity;
  const pods: ResourceList = maxPods || podsPerCore ? { pods: Math.min(maxPods || 250, perCore) } : {};
  const reserved = reservationOf(config, capacity);
  return {
    capacity: { ...capacity, ...pods },
    allocatable: { ...allocatable, ...(reserved && afterReservation(capacity, reserved)), ...pods },
  };
}

function cpusIn(set: string | undefined): number {
  const ranges = set?.split(',').map((range) => range.split('-').map(Number)) ?? [];
  return sum(ranges, ([first = 0, last = first]) => last - first + 1);
}

function withProfile({ capacity: before, allocatable }: Status, { spec = {} }: PerformanceProfile): Status {
  const pages: Record<string, number> = {};
  for (const { size = spec.hugepages?.defaultHugepagesSize ?? '1G', count = 0 } of spec.hugepages?.pages ?? []) {
    const binary = size.replace(/i?$/, 'i').replace('k', 'K');
    pages[`hugepages-${binary}`] = (pages[`hugepages-${binary}`] ?? 0) + count * amountOf('memory', binary);
  }
  const sized = Object.entries(pages).map(([name, bytes]) => [name, formatAmount('memory', bytes)] as const);
  const capacity = { ...before, ...Object.fromEntries(sized) };
  const cpu = 1000 * cpusIn(spec.cpu?.reserved);
  return { capacity, allocatable: { ...allocatable, ...afterReservation(capacity, { cpu, memory: 1000 * MI }) } };
}

/** The labels by which a KubeletConfig finds the node's pool. A custom pool inherits from the worker pool. */
function poolLabels(documents: Documents, node: Document<NodeObject>): Labels[] {
  const pools = machineConfigPools(documents);
  const own = poolNameOf(makeNode(node, 0), pools) ?? 'worker';
  return (own === 'master' || own === 'arbiter' ? [own] : ['worker', own]).map((name) => ({
    [`pools.operator.${MACHINE_CONFIG}/${name}`]: '',
    ...pools.find(({ object }) => object.metadata.name === name)?.object.metadata.labels,
  }));
}

/** A node of a dump shows what is in force already, so only a new or changed setting alters it. */
export function withNodeSettings(documents: Documents): Document[] {
  const configs = documents.of<KubeletConfig>('KubeletConfig', MACHINE_CONFIG);
  const profiles = documents.of<PerformanceProfile>('PerformanceProfile', PERFORMANCE);
  const settle = (node: Document<NodeObject>): Document => {
    const { status: { capacity, allocatable = capacity } = {}, metadata } = node.object;
    const own = poolLabels(documents, node).flatMap((pool) =>
      configs.filter(({ object }) => selects(object.spec?.machineConfigPoolSelector, pool)),
    );
    const profile = profiles.find(
      ({ object }) => object.spec?.nodeSelector && hasLabels(object.spec.nodeSelector, metadata.labels ?? {}),
    );
    const isNew = (each: Document | undefined): boolean =>
      Boolean(each && (node.generated ?? each.previous ?? !isExported(each.object)));
    if (!capacity || !allocatable || ![...own, profile].some(isNew)) return node;
    const configured = own.reduce((status, { object }) => withKubeletConfig(status, object), { capacity, allocatable });
    const status = profile ? withProfile(configured, profile.object) : configured;
    return { ...node, object: { ...node.object, status: { ...node.object.status, ...status } } };
  };
  if (configs.length + profiles.length === 0) return [...documents.all];
  const nodes = new Set<Document>(documents.of('Node'));
  return documents.all.map((each) => (nodes.has(each) ? settle(each as Document<NodeObject>) : each));
}
