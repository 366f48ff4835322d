import { compareText, memo } from '../../model/collections.ts';
import type { Documents } from '../../model/document.ts';
import { DEFAULT_FEATURES } from '../../model/features.ts';
import type { KubeObject, Labels, PodObject, PodSpec, ResourceList, Toleration } from '../../model/objects.ts';
import { sameValue } from '../../model/patch.ts';
import { hasLabels, labelOf, parseLabels } from '../../model/selector.ts';
import { NOT_READY, UNREACHABLE } from '../../model/taints.ts';
import type { Hooks, PodDraft, Rejected } from '../hooks.ts';
import { withoutDisabledFields } from './disabled-fields.ts';
import { applyLimitRanges } from './limit-ranger.ts';
import type { LimitRangeItem } from './limit-ranger.ts';
import { withDefaults, withLabelKeys, withValidPodResources } from './pod-defaults.ts';

interface PriorityClass {
  value?: number;
  globalDefault?: boolean;
  preemptionPolicy?: string;
}

interface RuntimeClassObject extends KubeObject {
  overhead?: { podFixed?: ResourceList };
  scheduling?: { nodeSelector?: Labels; tolerations?: Toleration[] };
}

const BUILT_IN = { 'system-cluster-critical': 2_000_000_000, 'system-node-critical': 2_000_001_000 };
export const NAMESPACE_SELECTOR = 'scheduler.alpha.kubernetes.io/node-selector';

/** Adds labels to a pod's node selector. A different value for one of them rejects the pod. */
export function mergeNodeSelector(spec: PodSpec, added: Labels, rejected: string): PodSpec | Rejected {
  if (hasLabels(added, spec.nodeSelector ?? {})) return spec;
  const nodeSelector = { ...added, ...spec.nodeSelector };
  return hasLabels(added, nodeSelector) ? { ...spec, nodeSelector } : { rejected };
}

/** The priorities that are known without a PriorityClass object: built-in ones, and those recorded on existing pods. */
function knownPriorities(documents: Documents, hooks: Hooks): Map<string, PriorityClass> {
  const priorities = new Map<string, PriorityClass>();
  for (const [name, value] of Object.entries({ ...hooks.priorityClasses, ...BUILT_IN }))
    priorities.set(name, { value });
  for (const { object } of documents.of<PodObject>('Pod')) {
    const { priorityClassName: name, priority: value, preemptionPolicy } = object.spec ?? {};
    if (name && value !== undefined) priorities.set(name, { value, preemptionPolicy });
  }
  return priorities;
}

/** The API server applies a namespace's LimitRanges in no fixed order, and the first default for a resource wins. */
function withLimitRanges(
  spec: PodSpec,
  ranges: readonly LimitRangeItem[],
  assume: (reason: string) => void,
): PodSpec | Rejected {
  const limited = applyLimitRanges(spec, ranges);
  if (ranges.length > 1 && !('rejected' in limited) && !sameValue(limited, applyLimitRanges(spec, ranges.toReversed())))
    assume('the LimitRanges of its namespace give different defaults, and the first by name is assumed to apply');
  return limited;
}

/** What the API server does to a pod between its template and its creation. */
export class Admission {
  readonly #hooks: Hooks;
  readonly #priorities: Map<string, PriorityClass>;
  readonly #defaultPriority: (KubeObject & PriorityClass) | undefined;
  readonly #runtimes: Map<string, RuntimeClassObject>;
  readonly #limitRanges = new Map<string, LimitRangeItem[]>();
  readonly #namespaceSelectors = new Map<string, Labels>();

  constructor(documents: Documents, hooks: Hooks) {
    this.#hooks = hooks;
    const classes = documents
      .of<KubeObject & PriorityClass>('PriorityClass', 'scheduling.k8s.io')
      .map(({ object }) => object);
    this.#priorities = knownPriorities(documents, hooks);
    for (const each of classes) this.#priorities.set(each.metadata.name, each);
    this.#defaultPriority = classes
      .filter((each) => each.globalDefault)
      .sort((a, b) => (a.value ?? 0) - (b.value ?? 0))[0];
    const runtimes = documents.of<RuntimeClassObject>('RuntimeClass', 'node.k8s.io');
    this.#runtimes = new Map(runtimes.map(({ object }) => [object.metadata.name, object]));
    const limitRanges = documents
      .of<KubeObject<{ limits?: LimitRangeItem[] }>>('LimitRange')
      .map(({ object }) => object);
    for (const object of limitRanges.sort((a, b) => compareText(a.metadata.name, b.metadata.name))) {
      memo(this.#limitRanges, object.metadata.namespace ?? '', () => []).push(...(object.spec?.limits ?? []));
    }
    for (const { object } of documents.of('Namespace')) {
      const selector = labelOf(object.metadata.annotations, NAMESPACE_SELECTOR);
      if (selector) this.#namespaceSelectors.set(object.metadata.name, parseLabels(selector));
    }
  }

  /** Admits a new pod. `assume` is told of what the input leaves open, such as a missing PriorityClass. */
  admit({ namespace, labels, spec: written }: PodDraft, assume: (reason: string) => void): PodSpec | Rejected {
    const ranges = this.#limitRanges.get(namespace);
    const steps: ((spec: PodSpec) => PodSpec | Rejected)[] = [
      (spec) => withoutDisabledFields(spec, this.#hooks.features ?? DEFAULT_FEATURES, assume),
      withDefaults,
      (spec) => (ranges ? withLimitRanges(spec, ranges, assume) : spec),
      withValidPodResources,
      (spec) => this.#withPriority(spec, assume),
      (spec) => this.#withDefaultTolerations(spec),
      (spec) => this.#withRuntimeClass(spec, assume),
      (spec) => this.readmit({ namespace, labels, spec }),
      (spec) => withLabelKeys(spec, labels),
    ];
    return steps.reduce<PodSpec | Rejected>((spec, step) => ('rejected' in spec ? spec : step(spec)), written);
  }

  /** A pod that exists was admitted already. This fills in only what a trimmed or hand-written copy leaves out. */
  complete({ labels, spec: written }: PodDraft, assume: (reason: string) => void): PodSpec {
    const spec = withoutDisabledFields(written, this.#hooks.features ?? DEFAULT_FEATURES, assume);
    return withLabelKeys(this.#withDefaultTolerations(this.#withPriority(withDefaults(spec), assume)), labels);
  }

  /** Gives containers the requests and limits that they would get by default today. */
  withDefaultResources(namespace: string, spec: PodSpec): PodSpec | Rejected {
    return applyLimitRanges(withDefaults(spec), this.#limitRanges.get(namespace) ?? []);
  }

  /** Applies the namespace's constraints on new pods, which may have changed since a running pod was admitted. */
  readmit(pod: PodDraft): PodSpec | Rejected {
    if (this.#hooks.admit) return this.#hooks.admit(pod);
    const selector = this.#namespaceSelectors.get(pod.namespace);
    if (!selector) return pod.spec;
    return mergeNodeSelector(
      pod.spec,
      selector,
      'pod node label selector conflicts with its namespace node label selector',
    );
  }

  /** A pod keeps the priority that it was admitted with. Its replacement gets that of its class, or the default, as they are now. */
  withCurrentPriority(spec: PodSpec): PodSpec {
    const now = spec.priorityClassName ? this.#priorities.get(spec.priorityClassName) : this.#defaultPriority;
    return !now || (now.value ?? 0) === spec.priority
      ? spec
      : this.#withPriority({ ...spec, priority: undefined }, () => {});
  }

  #withPriority(spec: PodSpec, assume: (reason: string) => void): PodSpec {
    if (spec.priority !== undefined) return spec;
    const name = spec.priorityClassName;
    const known = name ? this.#priorities.get(name) : this.#defaultPriority;
    if (name && !known) assume(`the PriorityClass ${name} is not in the input, and is assumed to have priority 0`);
    const named = !name && this.#defaultPriority && { priorityClassName: this.#defaultPriority.metadata.name };
    return {
      ...spec,
      ...named,
      priority: known?.value ?? 0,
      preemptionPolicy: known?.preemptionPolicy ?? spec.preemptionPolicy,
    };
  }

  #withDefaultTolerations(spec: PodSpec): PodSpec {
    const written = spec.tolerations ?? [];
    const tolerationSeconds = this.#hooks.defaultTolerationSeconds ?? 300;
    const added = [NOT_READY, UNREACHABLE]
      .filter(
        (taint) => !written.some(({ key, effect }) => (!key || key === taint) && (!effect || effect === 'NoExecute')),
      )
      .map((key): Toleration => ({ key, operator: 'Exists', effect: 'NoExecute', tolerationSeconds }));
    return added.length === 0 ? spec : { ...spec, tolerations: [...written, ...added] };
  }

  #withRuntimeClass(spec: PodSpec, assume: (reason: string) => void): PodSpec | Rejected {
    const name = spec.runtimeClassName;
    const runtime = name ? this.#runtimes.get(name) : undefined;
    if (name && !runtime)
      assume(`the RuntimeClass ${name} is not in the input, and is assumed to add no overhead or node selector`);
    if (!runtime) return spec;
    const { nodeSelector = {}, tolerations = [] } = runtime.scheduling ?? {};
    const overhead = runtime.overhead?.podFixed ?? spec.overhead;
    const merged = { ...spec, overhead, tolerations: [...(spec.tolerations ?? []), ...tolerations] };
    return mergeNodeSelector(merged, nodeSelector, `its node selector conflicts with that of the RuntimeClass ${name}`);
  }
}
