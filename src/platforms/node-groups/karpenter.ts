// Karpenter's NodePools. A pool has a template for each choice that some pod's selectors can tell apart.
import { compareText, groupBy, memo, unique } from '../../model/collections.ts';
import { type Document, type Documents, refOf } from '../../model/document.ts';
import type { NodeLimit, MachineSize, NodeTemplate } from '../../model/node-group.ts';
import type { Node } from '../../model/node.ts';
import {
  type IntOrPercent,
  type KubeObject,
  type Labels,
  type PodSpec,
  type ResourceList,
  type SelectorRequirement,
  type Taint,
  ZONE,
} from '../../model/objects.ts';
import { amountOf, formatAmount, parseDuration } from '../../model/quantity.ts';
import { allNodeTerms, meets } from '../../model/selector.ts';
import { workloadKindsIn } from '../workload-kinds.ts';
import {
  limitAt,
  type ManagedGroup,
  namesOf,
  nodesOf,
  sizeOf,
  systemTemplate,
  templatesLike,
  usedBy,
  zonesIn,
} from './group.ts';
import {
  addressablePods,
  afterCloudReservation,
  awsFamily,
  capacityOf,
  INSTANCE_TYPE,
  type InstanceType,
  instanceType,
  standardTypes,
} from './instance-types.ts';
import { KARPENTER } from './kinds.ts';

export interface DisruptionBudget {
  nodes?: IntOrPercent;
  reasons?: string[];
  schedule?: string;
}

interface Requirement {
  key: string;
  operator: string;
  values?: string[];
}

export type NodePool = KubeObject<
  {
    weight?: number;
    replicas?: number;
    limits?: ResourceList;
    disruption?: { budgets?: DisruptionBudget[] };
    template?: {
      metadata?: { labels?: Labels };
      spec?: {
        nodeClassRef?: { group?: string; kind?: string; name?: string };
        requirements?: Requirement[];
        taints?: Taint[];
        expireAfter?: string;
        terminationGracePeriod?: string;
      };
    };
  },
  { resources?: ResourceList }
>;

type NodeClass = KubeObject<{ kubelet?: { maxPods?: number } }, { subnets?: { zone?: string }[] }>;

/** A type of machine, with the labels that follow from it. */
interface Offer {
  labels: Labels;
  size: MachineSize;
}

export const NODE_POOL = `${KARPENTER}/nodepool`;
const CAPACITY_TYPE = `${KARPENTER}/capacity-type`;
const ARCH = 'kubernetes.io/arch';
const OF_TYPE =
  /^(karpenter\.(k8s\.aws|azure\.com)\/(instance|sku)-|eks\.amazonaws\.com\/instance-|((node|beta)\.)?kubernetes\.io\/(instance-type|arch)$)/;
/** Stands for every value, where a pod compares or spreads by the label. */
const EVERY = '*';
/** Karpenter notices within this time that an instance is gone. */
const COLLECTED_SECONDS = 120;

function holds({ operator, values = [] }: Requirement, value: string | undefined): boolean {
  if (operator === 'Gte') return Number(value) >= Number(values[0]);
  if (operator === 'Lte') return Number(value) <= Number(values[0]);
  return meets({ key: '', operator, values } as SelectorRequirement, value);
}

/** For each node label, the values that some pod names. */
function selectedValues(documents: Documents): Map<string, Set<string>> {
  const kinds = workloadKindsIn(documents);
  const selected = new Map<string, Set<string>>();
  const add = (key: string, values: readonly string[]): void => {
    const known = memo(selected, key, () => new Set<string>());
    for (const value of values) known.add(value);
  };
  const addAll = (spec: PodSpec = {}): void => {
    for (const [key, value] of Object.entries(spec.nodeSelector ?? {})) add(key, [value]);
    for (const { key, operator, values = [] } of allNodeTerms(spec).flatMap((term) => term.matchExpressions ?? []))
      add(key, operator === 'Gt' || operator === 'Lt' ? [EVERY] : values);
    for (const { topologyKey } of spec.topologySpreadConstraints ?? []) add(topologyKey, [EVERY]);
  };
  for (const { object } of documents.all) for (const { template } of kinds.workloadsIn(object)) addAll(template.spec);
  return selected;
}

class Pool {
  readonly #documents: Documents;
  readonly #pool: NodePool;
  readonly #members: readonly Node[];
  readonly #requirements: Requirement[];
  readonly #selected: Map<string, Set<string>>;
  readonly #nodeClass: NodeClass | undefined;

  constructor(documents: Documents, pool: NodePool, members: readonly Node[]) {
    const { requirements = [], nodeClassRef } = pool.spec?.template?.spec ?? {};
    this.#documents = documents;
    this.#pool = pool;
    this.#members = members;
    this.#requirements = requirements;
    this.#selected = documents.derived(selectedValues);
    this.#nodeClass = documents.named<NodeClass>(
      'EC2NodeClass',
      'karpenter.k8s.aws',
      undefined,
      nodeClassRef?.name,
    )?.object;
  }

  templates(): NodeTemplate[] {
    const { metadata, spec } = this.#pool.spec?.template ?? {};
    const own = { ...this.#shared(), ...metadata?.labels, [NODE_POOL]: this.#pool.metadata.name };
    const offers = this.#byWhatPodsSee(this.#offers());
    return this.#zones().flatMap((zone) => {
      const system = systemTemplate(this.#documents, zone);
      const like = this.#members[0]?.name ?? system.like;
      return this.#choices().flatMap((choice) =>
        offers.map(({ labels, sizes }) => ({
          labels: { ...own, ...system.labels, ...choice, ...labels, ...metadata?.labels },
          taints: spec?.taints ?? [],
          sizes,
          like,
        })),
      );
    });
  }

  #named(key: string): string[] {
    return this.#requirements.flatMap((each) =>
      each.key === key && each.operator === 'In' ? (each.values ?? []) : [],
    );
  }

  #allows(key: string, value: string | undefined): boolean {
    return this.#requirements.every((each) => each.key !== key || holds(each, value));
  }

  #asked(key: string): string[] {
    return [...(this.#selected.get(key) ?? [])].filter((value) => value !== EVERY);
  }

  /** The labels that its nodes all have, such as those that Karpenter sets when one has registered. */
  #shared(): Labels {
    const [first, ...others] = templatesLike(this.#members).map(({ labels }) => labels);
    const isShared = ([key, value]: [string, string]): boolean =>
      !OF_TYPE.test(key) && !/zone/.test(key) && others.every((each) => each[key] === value);
    return Object.fromEntries(Object.entries(first ?? {}).filter(isShared));
  }

  #zones(): (string | undefined)[] {
    const subnets = this.#nodeClass?.status?.subnets?.flatMap(({ zone }) => zone ?? []) ?? [];
    const known = [subnets, this.#named(ZONE), this.#documents.derived(zonesIn)].find(({ length }) => length > 0);
    return known ? unique(known).filter((zone) => this.#allows(ZONE, zone)) : [undefined];
  }

  /** The combinations of the labels that the pool leaves open, apart from the zone and the type of machine. */
  #choices(): Labels[] {
    const keys = unique([CAPACITY_TYPE, ...this.#requirements.map(({ key }) => key)]).filter(
      (key) => !OF_TYPE.test(key) && !/\/zone(-id)?$/.test(key),
    );
    return keys.reduce<Labels[]>(
      (choices, key) => {
        const usual = key === CAPACITY_TYPE ? ['on-demand', 'spot'] : [];
        const allowed = unique([...usual, ...this.#named(key), ...this.#asked(key)]).filter((value) =>
          this.#allows(key, value),
        );
        const values = this.#selected.has(key) ? allowed : allowed.slice(0, 1);
        return values.length === 0
          ? choices
          : choices.flatMap((choice) => values.map((value) => ({ ...choice, [key]: value })));
      },
      [{}],
    );
  }

  #cloud(): 'AWS' | 'Azure' | undefined {
    const { group = '', kind = '' } = this.#pool.spec?.template?.spec?.nodeClassRef ?? {};
    if (/aws|EC2/.test(group + kind)) return 'AWS';
    return /azure|AKS/.test(group + kind) ? 'Azure' : undefined;
  }

  #types(): InstanceType[] {
    const cloud = this.#cloud();
    const mentioned = (...keys: string[]): string[] =>
      keys.flatMap((key) => [...this.#named(key), ...this.#asked(key)]);
    const named = mentioned(INSTANCE_TYPE, 'karpenter.azure.com/sku-name').flatMap((name) => instanceType(name) ?? []);
    const families = mentioned('karpenter.k8s.aws/instance-family', 'eks.amazonaws.com/instance-family').flatMap(
      awsFamily,
    );
    return [...named, ...families, ...(cloud ? standardTypes(cloud) : [])];
  }

  #offerOf(type: InstanceType): Offer {
    const { name, architecture } = type;
    const labels = { ...type.labels, [INSTANCE_TYPE]: name, [ARCH]: architecture, [`beta.${ARCH}`]: architecture };
    const pods = this.#nodeClass?.spec?.kubelet?.maxPods ?? (this.#cloud() === 'AWS' ? addressablePods(type) : 110);
    const seen = this.#documents.derived(sizesByType).get(name);
    return {
      labels,
      size: seen ?? { name, capacity: capacityOf(type, pods), allocatable: afterCloudReservation(type, pods) },
    };
  }

  /** Its own nodes show sizes that it can have. A requirement on a label that the name of a type does not give is taken to be met. */
  #offers(): Offer[] {
    const own = this.#members.flatMap((node) =>
      sizeOf(node).map((size) => ({
        size,
        labels: {
          ...instanceType(size.name)?.labels,
          ...Object.fromEntries(Object.entries(node.labels).filter(([key]) => OF_TYPE.test(key))),
        },
      })),
    );
    const all = [...own, ...this.#types().map((type) => this.#offerOf(type))];
    const known = new Set(all.flatMap(({ labels }) => Object.keys(labels)));
    const isAllowed = ({ labels }: Offer): boolean =>
      this.#requirements.every((each) => !known.has(each.key) || holds(each, labels[each.key]));
    return all.filter(isAllowed);
  }

  #byWhatPodsSee(offers: readonly Offer[]): { labels: Labels; sizes: MachineSize[] }[] {
    const keys = [...this.#selected].filter(([key]) => OF_TYPE.test(key));
    const seen = ({ labels }: Offer): string =>
      keys
        .map(([key, values]) =>
          labels[key] === undefined || values.has(EVERY) || values.has(labels[key]) ? labels[key] : EVERY,
        )
        .join();
    const amounts = ({ capacity }: MachineSize): number[] =>
      ['nvidia.com/gpu', 'cpu', 'memory'].map((name) => amountOf(name, capacity[name]));
    const bySize = (a: MachineSize, b: MachineSize): number =>
      amounts(a)
        .map((amount, at) => amount - amounts(b)[at]!)
        .find(Boolean) ?? 0;
    if (offers.length === 0) return [{ labels: {}, sizes: [] }];
    return [...groupBy(offers, seen)]
      .sort(([a], [b]) => compareText(a, b))
      .map(([, own]) => {
        const sizes = [...groupBy(own, ({ size }) => amounts(size).join()).values()]
          .map(([first]) => first!.size)
          .sort(bySize);
        // The labels that differ among these types are ones that no pod asks about.
        const isSeen = ([key, value]: [string, string]): boolean =>
          this.#selected.has(key) || own.every(({ labels }) => labels[key] === value);
        return { labels: Object.fromEntries(Object.entries(own[0]!.labels).filter(isSeen)), sizes };
      });
  }
}

function sizesByType(documents: Documents): Map<string | undefined, MachineSize> {
  return new Map(
    documents
      .derived(nodesOf)
      .filter(({ labels }) => labels[NODE_POOL])
      .flatMap(sizeOf)
      .map((size) => [size.name, size]),
  );
}

function limitsOf(document: Document<NodePool>, members: readonly Node[]): NodeLimit[] {
  const { spec, status } = document.object;
  return Object.entries(spec?.limits ?? {}).map(([resource, written]) => {
    const used = Math.max(usedBy(members, resource), amountOf(resource, status?.resources?.[resource]));
    const write = (most: number): string =>
      resource === 'memory' ? `${Math.ceil(most / 2 ** 30)}Gi` : formatAmount(resource, most);
    return limitAt(
      document,
      ['spec', 'limits', resource],
      { resource, most: amountOf(resource, written), used },
      write,
    );
  });
}

/** The budgets that always apply to the replacement of a node that has drifted. */
export function driftBudgets({ spec }: NodePool): DisruptionBudget[] {
  return (spec?.disruption?.budgets ?? [{ nodes: '10%' }]).filter(
    ({ reasons, schedule }) => !schedule && (reasons?.includes('Drifted') ?? true),
  );
}

export function karpenterGroups(documents: Documents): ManagedGroup[] {
  return documents.of<NodePool>('NodePool', KARPENTER).map((document) => {
    const {
      metadata: { name },
      spec = {},
    } = document.object;
    const members = documents.derived(nodesOf).filter(({ labels }) => labels[NODE_POOL] === name);
    const drainSeconds = parseDuration(spec.template?.spec?.terminationGracePeriod);
    const autoscaling = {
      limits: limitsOf(document, members),
      weight: spec.weight,
      honorsPreferences: true,
      onDemand: true,
    };
    return {
      name,
      manager: 'Karpenter',
      ref: refOf(document.object),
      source: document.source,
      document,
      members: namesOf(members),
      templates: new Pool(documents, document.object, members).templates(),
      repairSeconds: COLLECTED_SECONDS,
      ...(spec.replicas === undefined && { autoscaling }),
      declaredIn: {
        labels: `spec.template.metadata.labels or the requirements of NodePool ${name}`,
        sizes: `the requirements of NodePool ${name}`,
      },
      upgrade: drainSeconds === undefined ? {} : { drainSeconds, onTimeout: 'Force' },
    };
  });
}
