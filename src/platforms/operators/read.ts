// Reads the workloads and PodDisruptionBudgets of a custom resource, as its kind declares them.
import { CONTROLLERS, type ControllerTraits } from '../../model/controller.ts';
import { type FieldPath, refKey, refOf } from '../../model/document.ts';
import { formatPath } from '../../model/errors.ts';
import { HOSTNAME } from '../../model/objects.ts';
import type * as api from '../../model/objects.ts';
import { type Operated, POD_PARTS } from '../../model/operated.ts';
import { valueAt } from '../../model/patch.ts';
import { type ClaimTemplate, strategyOf, type WorkloadSpec } from '../../model/workload-spec.ts';
import { type Budget, type OperatorKind, POD_SPEC_FIELDS, type ResourceContext } from './operator-kind.ts';
import { declaredPods, type PodsDeclaration } from './workload-kind.ts';

const TRAITS = {
  Stable: CONTROLLERS.StatefulSet,
  Interchangeable: CONTROLLERS.Deployment,
  PerNode: CONTROLLERS.DaemonSet,
};
const AFFINITIES = ['nodeAffinity', 'podAffinity', 'podAntiAffinity'] as const;

/** One group of pods of one resource. */
class Component {
  readonly declared: PodsDeclaration;
  readonly object: api.KubeObject;
  readonly name: string | undefined;
  readonly #item: FieldPath;

  constructor(declared: PodsDeclaration, object: api.KubeObject, item: FieldPath = []) {
    this.declared = declared;
    this.object = object;
    this.#item = item;
    this.name = declared.forEach ? (this.get<string>(declared.name) ?? String(item.at(-1))) : declared.name;
  }

  path(written: string): FieldPath {
    const [first = '', ...rest] = written.split('.');
    return [...(first === 'item' ? this.#item : [first]), ...rest];
  }

  get<T>(written: string | undefined): T | undefined {
    return written === undefined ? undefined : (valueAt(this.object, this.path(written)) as T | undefined);
  }

  fill(pattern = this.name === undefined ? '{name}' : '{name}-{component}'): string {
    return pattern.replace(/\{(name|component)\}/g, (_, word) =>
      word === 'name' ? this.object.metadata.name : (this.name ?? ''),
    );
  }
}

function componentsIn(kind: OperatorKind, object: api.KubeObject): Component[] {
  const all = declaredPods(kind).flatMap((declared) => {
    if (!declared.forEach) return new Component(declared, object);
    const at = declared.forEach.split('.');
    const items = valueAt(object, at);
    return Array.isArray(items) ? items.map((_, index) => new Component(declared, object, [...at, index])) : [];
  });
  return all.filter((each) => !each.declared.when || each.get(each.declared.when));
}

export function withoutUndefined<T extends object>(value: T): T {
  return Object.fromEntries(Object.entries(value).filter(([, each]) => each !== undefined)) as T;
}

/** The anti-affinity by which operators keep their pods apart. */
export function keptApart(labels: api.Labels, required: boolean, topologyKey = HOSTNAME): api.PodAffinity {
  const podAffinityTerm = { labelSelector: { matchLabels: labels }, topologyKey };
  return required
    ? { requiredDuringSchedulingIgnoredDuringExecution: [podAffinityTerm] }
    : { preferredDuringSchedulingIgnoredDuringExecution: [{ weight: 100, podAffinityTerm }] };
}

/** The workload with these fields of its pod spec replaced. */
export function withPodSpec(workload: WorkloadSpec, fields: api.PodSpec): WorkloadSpec {
  const { template } = workload;
  return { ...workload, template: { ...template, spec: withoutUndefined({ ...template.spec, ...fields }) } };
}

/** The workload with more labels on its pods. Unlike the declared ones, they are not used to find running pods. */
export function withPodLabels(workload: WorkloadSpec, labels: api.Labels): WorkloadSpec {
  const { metadata } = workload.template;
  const template = { ...workload.template, metadata: { ...metadata, labels: { ...metadata?.labels, ...labels } } };
  return { ...workload, template };
}

export function withOperated(workload: WorkloadSpec, more: Partial<Operated>): WorkloadSpec {
  return { ...workload, operated: { ...workload.operated!, ...more } };
}

/** The workload with more required node labels. */
export function withNodeSelector(workload: WorkloadSpec, labels: api.Labels): WorkloadSpec {
  return withPodSpec(workload, { nodeSelector: { ...workload.template.spec?.nodeSelector, ...labels } });
}

/** For an operator that makes pods itself, so that the scheduler sees no ReplicaSet or StatefulSet to spread. */
export function withDirectPods(workload: WorkloadSpec, traits: Partial<ControllerTraits> = {}): WorkloadSpec {
  return { ...workload, controller: { ...workload.controller!, defaultSpread: false, ...traits } };
}

function writtenSpec(component: Component): api.PodSpec {
  const { template, podSpec } = component.declared;
  const flat = Object.entries(component.get<object>(podSpec) ?? {}).filter(([key]) => POD_SPEC_FIELDS.includes(key));
  return { ...Object.fromEntries(flat), ...component.get<api.PodTemplateSpec>(template)?.spec };
}

function containersOf(component: Component, written: readonly api.Container[] = []): api.Container[] {
  const { container: name, fields = {}, defaultResources } = component.declared;
  const main = name === undefined ? written[0] : written.find((each) => each.name === name);
  const given = [main?.resources, component.get<api.Resources>(fields.resources)];
  const resources = given.find((each) => each?.requests ?? each?.limits) ?? defaultResources;
  const own = { name: name ?? 'main', image: component.get<string>(fields.image), ...main, resources };
  return [withoutUndefined(own), ...written.filter((each) => each !== main)];
}

function podSpecIn(component: Component, selected: api.Labels): api.PodSpec {
  const { fields = {}, antiAffinity } = component.declared;
  const written = writtenSpec(component);
  const given = withoutUndefined(Object.fromEntries(POD_PARTS.map((part) => [part, component.get(fields[part])])));
  const { resources: _, nodeAffinity, podAffinity, podAntiAffinity, ...rest } = given;
  const spec: api.PodSpec = { ...rest, ...written };
  const affinity = withoutUndefined({ nodeAffinity, podAffinity, podAntiAffinity, ...spec.affinity }) as api.Affinity;
  if (antiAffinity) affinity.podAntiAffinity ??= keptApart(selected, antiAffinity === 'Required');
  const containers = containersOf(component, written.containers);
  return { ...spec, ...(Object.keys(affinity).length > 0 && { affinity }), containers };
}

function claimsIn(component: Component): ClaimTemplate[] {
  const { storage = [], volumeClaimTemplates } = component.declared;
  const own = storage
    .filter(({ from }) => !from || component.get(from))
    .map(({ name, size, storageClassName, claimSpec, defaultSize = '1Gi' }) => {
      const given = component.get<api.ClaimSpec>(claimSpec);
      const amount = component.get<api.Quantity>(size) ?? given?.resources?.requests?.['storage'] ?? defaultSize;
      const spec = withoutUndefined({
        accessModes: ['ReadWriteOnce'],
        ...given,
        storageClassName: component.get<string>(storageClassName) ?? given?.storageClassName,
        resources: { requests: { storage: amount } },
      });
      return { metadata: { name: component.fill(name) }, spec };
    });
  return [...own, ...(component.get<ClaimTemplate[]>(volumeClaimTemplates) ?? [])];
}

/** `whole` is the path of the pod's spec, if the resource has one. */
function partsIn(component: Component, whole: string | undefined): Operated['parts'] {
  const { fields = {} } = component.declared;
  const parts: Operated['parts'] = {};
  for (const part of POD_PARTS) {
    const isAffinity = AFFINITIES.some((each) => each === part);
    const within = isAffinity ? (fields.affinity ?? (whole && `${whole}.affinity`)) : part !== 'resources' && whole;
    const written = fields[part] ?? (within && `${within}.${part}`);
    if (written) parts[part] = component.path(written);
  }
  return parts;
}

function pathsIn(component: Component): Pick<WorkloadSpec, 'paths'> & Pick<Operated, 'parts'> {
  const { template, podSpec, replicas, fields = {} } = component.declared;
  const whole = podSpec ?? (template && `${template}.spec`);
  const parts = partsIn(component, whole);
  const metadata = fields.labels?.replace(/\.labels$/, '') ?? `${template ?? 'spec'}.metadata`;
  const paths = { podSpec: component.path(whole ?? 'spec'), podMetadata: component.path(metadata) };
  return { paths: { ...paths, ...(replicas && { replicas: component.path(replicas) }) }, parts };
}

function labelsIn(component: Component): {
  metadata: api.PodTemplateSpec['metadata'];
  selected: api.Labels;
  isFindable: boolean;
} {
  const { declared, name } = component;
  const written = component.get<api.PodTemplateSpec>(declared.template)?.metadata;
  const own = Object.fromEntries(
    Object.entries(declared.labels ?? {}).map(([key, each]) => [key, component.fill(each)]),
  );
  const given = { ...written?.labels, ...component.get<api.Labels>(declared.fields?.labels), ...own };
  const known = declared.labels ? own : given;
  // A PodDisruptionBudget or an anti-affinity needs some label to select by.
  const selected = Object.keys(known).length > 0 ? known : { 'app.kubernetes.io/instance': component.fill() };
  const isFindable = declared.labels !== undefined || (name !== undefined && known === selected);
  return { metadata: { ...written, labels: { ...given, ...selected } }, selected, isFindable };
}

function workloadOf(component: Component): WorkloadSpec {
  const { declared, object, name } = component;
  const { identity = 'Interchangeable', rollout: { type, podManagementPolicy, ...rollingUpdate } = {} } = declared;
  const controller = TRAITS[identity];
  const { metadata, selected, isFindable } = labelsIn(component);
  const { paths, parts } = pathsIn(component);
  const ordered = podManagementPolicy === 'OrderedReady';

  return {
    ref: { ...refOf(object), ...(name !== undefined && { component: name }) },
    controller,
    labels: object.metadata.labels ?? {},
    template: { metadata, spec: podSpecIn(component, selected) },
    selector: { matchLabels: selected },
    replicas: controller.perNode
      ? undefined
      : (component.get<number>(declared.replicas) ?? declared.defaultReplicas ?? 1),
    strategy: strategyOf(controller, { type, rollingUpdate }),
    stateful: controller.stableIdentity
      ? { name: component.fill(declared.podName), ordered, start: 0, claims: claimsIn(component) }
      : undefined,
    paths,
    operated: {
      parts,
      adopts: isFindable ? { matchLabels: selected } : undefined,
      quorum: declared.quorum && { name: refKey(refOf(object)) },
    },
  };
}

export function operatedWorkloads(kind: OperatorKind, context: ResourceContext): WorkloadSpec[] {
  return componentsIn(kind, context.object).flatMap((component) => {
    const workload = workloadOf(component);
    const item = component.declared.forEach && component.get('item');
    return kind.refine?.(workload, { ...context, item }) ?? workload;
  });
}

/** The PodDisruptionBudgets that the operator makes for the resource. */
export function operatedBudgets(kind: OperatorKind, context: ResourceContext): Budget[] {
  if (kind.budgets) return kind.budgets({ ...context, workloads: operatedWorkloads(kind, context) });
  return componentsIn(kind, context.object).flatMap((component) => {
    const { podDisruptionBudget: declared } = component.declared;
    if (!declared || component.get(declared.enabled) === false) return [];
    const { selector, paths } = workloadOf(component);
    const { minAvailable, maxUnavailable } = declared.lifted ? { maxUnavailable: 1 } : declared;
    const ways = [
      paths.replicas && `Raise ${formatPath(paths.replicas)}`,
      declared.enabled && `Set ${formatPath(component.path(declared.enabled))} to false, and give up that protection`,
    ].filter((each) => each !== undefined);
    return {
      name: component.fill(declared.name),
      spec: withoutUndefined({ selector, minAvailable, maxUnavailable }),
      remedy: ways[0] && `${ways[0]} in ${refKey(refOf(context.object))}.`,
    };
  });
}

/** Applies `lifted` to the PodDisruptionBudgets of a dump too. */
export function liftedAsDeclared(kind: OperatorKind, budgets: Budget[], { object }: ResourceContext): Budget[] {
  const lifted = componentsIn(kind, object).filter(({ declared }) => declared.podDisruptionBudget?.lifted);
  const names = lifted.map((component) => component.fill(component.declared.podDisruptionBudget!.name));
  const isLifted = ({ name }: Budget): boolean => names.includes(name) || (lifted.length > 0 && !kind.components);
  return budgets.map((each) =>
    isLifted(each) ? { ...each, spec: { selector: each.spec.selector, maxUnavailable: 1 } } : each,
  );
}
