import type { Cluster } from './cluster.ts';
import { memo } from './collections.ts';
import type { AffinityTerm, Clause } from './groups.ts';
import type { Labels, LabelSelector, PodAffinityTerm, PodSpec, TopologySpreadConstraint, Volume } from './objects.ts';
import type { ClaimUse, Disk, HostPort, Spread, Template, Workload } from './pod.ts';
import { DEFAULT_PROFILE, DEFAULT_SCHEDULER } from './profile.ts';
import { NO_CHARGES } from './quota.ts';
import { isSidecar, podRequests, scoredRequest, scoredRequestWithoutSidecars } from './requests.ts';
import { hasLabels, isEmptySelector, selects } from './selector.ts';

export interface TemplateInit {
  workload: Workload;
  labels: Labels;
  /** After admission, and without `nodeName`. */
  spec: PodSpec;
  ownerSelector?: LabelSelector;
}

const NONE: readonly never[] = Object.freeze([]);

function compact<T>(items: T[]): readonly T[] {
  return items.length > 0 ? items : NONE;
}

function hostPorts({ containers = [], initContainers = [] }: PodSpec, ofSidecars: boolean): HostPort[] {
  return [...containers, ...(ofSidecars ? initContainers.filter(isSidecar) : [])]
    .flatMap((container) => container.ports ?? [])
    .filter((port) => port.hostPort)
    .map((port) => ({ key: `${port.protocol || 'TCP'}/${port.hostPort}`, ip: port.hostIP || '0.0.0.0' }));
}

function claimsOf({ name = '', persistentVolumeClaim, ephemeral }: Volume): ClaimUse[] {
  if (persistentVolumeClaim) return [{ name: persistentVolumeClaim.claimName }];
  return ephemeral ? [{ name, ephemeral: ephemeral.volumeClaimTemplate?.spec ?? {} }] : [];
}

function disksOf({ awsElasticBlockStore: ebs, gcePersistentDisk: gce, iscsi, rbd }: Volume): Disk[] {
  if (ebs) return [{ key: `EBS volume ${ebs.volumeID}`, readOnly: false }];
  if (gce) return [{ key: `GCE disk ${gce.pdName}`, readOnly: gce.readOnly ?? false }];
  if (iscsi) return [{ key: `iSCSI target ${iscsi.iqn}`, readOnly: iscsi.readOnly ?? false }];
  return (rbd?.monitors ?? []).map((monitor) => ({
    key: `RBD image ${rbd?.pool ?? 'rbd'}/${rbd?.image} at ${monitor}`,
    readOnly: rbd?.readOnly ?? false,
  }));
}

/** A term that names no namespace means that of the pod which has it. */
function clauseOf({ labelSelector, namespaces = [], namespaceSelector }: PodAffinityTerm, own: string): Clause {
  const implied = namespaces.length === 0 && !namespaceSelector;
  return { selector: labelSelector, namespaces: implied ? [own] : namespaces, namespaceSelector };
}

/** What default spreading counts: the other pods of the pod's controller and Services. Undefined if it has neither. */
export function defaultSelector(
  cluster: Cluster,
  { namespace, labels, ownerSelector }: Template,
): LabelSelector | undefined {
  const services = (cluster.services.get(namespace) ?? []).filter((selector) => hasLabels(selector, labels));
  const matchLabels = Object.fromEntries(
    [...services, ownerSelector?.matchLabels ?? {}].flatMap((each) => Object.entries(each)),
  );
  const selector = { matchLabels, matchExpressions: ownerSelector?.matchExpressions };
  return isEmptySelector(selector) ? undefined : selector;
}

const keyOf = ({ labels, spec }: TemplateInit): string => JSON.stringify([labels, spec]);

/** Works out a pod spec once, and gives equal pods the same Template. */
export class Templates {
  readonly all: Template[] = [];
  /** How many distinct required terms of pod affinity they have. A new one can bear on any template. */
  termCount = 0;
  lowestPriority = Infinity;
  highestPriority = -Infinity;
  readonly #cluster: Cluster;
  readonly #known = new Map<Workload, Map<string, Template>>();
  /** Most workloads have one template, which needs no key until a second comes. */
  readonly #first = new Map<Workload, Template>();

  constructor(cluster: Cluster) {
    this.#cluster = cluster;
  }

  intern(init: TemplateInit): Template {
    const first = this.#first.get(init.workload);
    if (!first) return memo(this.#first, init.workload, () => this.#compile(init));
    const known = memo(this.#known, init.workload, () => new Map([[keyOf(first), first]]));
    return memo(known, keyOf(init), () => this.#compile(init));
  }

  #compile({ workload, labels, spec, ownerSelector }: TemplateInit): Template {
    const cluster = this.#cluster;
    const quotas = cluster.quotas.get(workload.ref.namespace);
    const scored: typeof scoredRequest = cluster.features.sidecarsInScores
      ? scoredRequest
      : scoredRequestWithoutSidecars;
    const template: Template = {
      id: this.all.length,
      workload,
      namespace: workload.ref.namespace,
      labels,
      spec,
      ownerSelector,
      profile:
        cluster.profiles.get(spec.schedulerName ?? '') ?? cluster.profiles.get(DEFAULT_SCHEDULER) ?? DEFAULT_PROFILE,
      priority: spec.priority ?? 0,
      requests: [...podRequests(spec), ['pods', 1] as const].map(([name, amount]) => {
        return { resource: cluster.resourceIndex(name), amount };
      }),
      scored: [scored(spec, 'cpu', true), scored(spec, 'memory', true)],
      ports: compact(hostPorts(spec, cluster.features.sidecarHostPorts)),
      claims: compact(spec.volumes?.flatMap(claimsOf) ?? []),
      disks: compact(spec.volumes?.flatMap(disksOf) ?? []),
      terms: [],
      spread: [],
      groups: [],
      pdbs: [],
      quotas,
      charges: quotas?.ofPod(spec) ?? NO_CHARGES,
      placed: new Set(),
    };
    this.all.push(template);
    this.lowestPriority = Math.min(this.lowestPriority, template.priority);
    this.highestPriority = Math.max(this.highestPriority, template.priority);
    cluster.groups.add(template);
    template.terms.push(...this.#terms(template));
    template.spread.push(...this.#spread(template));
    return template;
  }

  #terms({ spec, namespace }: Template): AffinityTerm[] {
    return [spec.affinity?.podAffinity, spec.affinity?.podAntiAffinity].flatMap((affinity, at) => [
      ...(affinity?.requiredDuringSchedulingIgnoredDuringExecution ?? []).map((term) =>
        this.#term(term, namespace, at === 1, 0),
      ),
      ...(affinity?.preferredDuringSchedulingIgnoredDuringExecution ?? []).map(({ weight, podAffinityTerm }) =>
        this.#term(podAffinityTerm, namespace, at === 1, weight),
      ),
    ]);
  }

  #term(written: PodAffinityTerm, namespace: string, anti: boolean, weight: number): AffinityTerm {
    const group = this.#cluster.groups.group(clauseOf(written, namespace));
    const topology = this.#cluster.topology(written.topologyKey);
    let term = group.terms.find((each) => each.topology === topology && each.anti === anti && each.weight === weight);
    if (term) return term;
    group.terms.push((term = { written, group, topology, anti, required: weight === 0, weight, holders: new Map() }));
    this.termCount += Number(term.required);
    return term;
  }

  /** Its own constraints or, if it has none, those that its profile lists as defaults. */
  #constraints(template: Template): TopologySpreadConstraint[] {
    const own = template.spec.topologySpreadConstraints ?? [];
    const { defaultConstraints } = template.profile.args;
    if (own.length > 0 || !defaultConstraints) return own;
    const labelSelector = defaultSelector(this.#cluster, template);
    return labelSelector ? defaultConstraints.map((constraint) => ({ ...constraint, labelSelector })) : [];
  }

  #spread(template: Template): Spread[] {
    const { namespace, labels } = template;
    return this.#constraints(template).map((constraint) => {
      const selector = constraint.labelSelector;
      const counts = selector && !isEmptySelector(selector);
      return {
        constraint,
        topology: this.#cluster.topology(constraint.topologyKey),
        group: counts ? this.#cluster.groups.group({ selector, namespaces: [namespace] }) : undefined,
        self: selects(selector, labels) ? 1 : 0,
      };
    });
  }
}
