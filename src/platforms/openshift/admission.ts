import { mergeNodeSelector, NAMESPACE_SELECTOR } from '../../control-plane/apiserver/admission.ts';
import type { PodDraft, Rejected } from '../../control-plane/hooks.ts';
import { FieldError } from '../../model/decode.ts';
import { Documents, refOf } from '../../model/document.ts';
import type { Document, ObjectRef } from '../../model/document.ts';
import { InputError } from '../../model/errors.ts';
import type { Labels, PodSpec, Toleration } from '../../model/objects.ts';
import { milli } from '../../model/quantity.ts';
import { allContainers } from '../../model/requests.ts';
import { tolerations as decodeTolerations } from '../../model/schema/pod.ts';
import { labelOf, parseLabels } from '../../model/selector.ts';
import { configObject } from './config.ts';
import type { SchedulerConfig } from './config.ts';
import { isPlatformNamespace } from './workloads.ts';

const PROJECT_SELECTOR = 'openshift.io/node-selector';
const DEFAULT_TOLERATIONS = 'scheduler.alpha.kubernetes.io/defaultTolerations';
const WHITELIST = 'scheduler.alpha.kubernetes.io/tolerationsWhitelist';
const MEMORY_PRESSURE: Toleration = {
  key: 'node.kubernetes.io/memory-pressure',
  operator: 'Exists',
  effect: 'NoSchedule',
};

/** The node selector and tolerations that a namespace imposes on new pods. */
interface NamespaceConstraints {
  /** Absent where the cluster's default applies. */
  selector?: Labels;
  tolerations?: Toleration[];
  whitelist?: Toleration[];
}

function selectorOf({ object }: Document, openshift = true): Labels | undefined {
  const { annotations } = object.metadata;
  const written = labelOf(annotations, NAMESPACE_SELECTOR) ?? labelOf(openshift ? annotations : {}, PROJECT_SELECTOR);
  return written === undefined ? undefined : parseLabels(written);
}

function tolerationsIn({ object, source }: Document, annotation: string): Toleration[] {
  const written = labelOf(object.metadata.annotations, annotation);
  try {
    return written ? (decodeTolerations(JSON.parse(written)) as Toleration[]) : [];
  } catch (error) {
    const detail = error instanceof FieldError ? `: ${error.message}` : '';
    throw new InputError(`expected a JSON list of tolerations${detail}`, source, [
      'metadata',
      'annotations',
      annotation,
    ]);
  }
}

function defaultSelector(documents: Documents): [ObjectRef, Labels] | undefined {
  const scheduler = configObject<SchedulerConfig>(documents, 'Scheduler')?.object;
  return scheduler && [refOf(scheduler), parseLabels(scheduler.spec?.defaultNodeSelector ?? '')];
}

/** Each selector that admission may add to a pod, and the object that sets it. */
export function namespaceSelectorsIn(all: readonly Document[]): [ObjectRef, Labels][] {
  const documents = new Documents(all);
  const own = documents
    .of('Namespace')
    .map((each): [ObjectRef, Labels] => [refOf(each.object), selectorOf(each) ?? {}]);
  const fallback = defaultSelector(documents);
  return fallback ? [fallback, ...own] : own;
}

function lastsAsLong(wide: Toleration, narrow: Toleration): boolean {
  return wide.effect !== 'NoExecute' || (wide.tolerationSeconds ?? Infinity) >= (narrow.tolerationSeconds ?? Infinity);
}

/** Whether `wide` tolerates all that `narrow` does, for at least as long. */
function covers(wide: Toleration, narrow: Toleration): boolean {
  const any = wide.operator === 'Exists';
  return (
    ((!wide.key && any) || wide.key === narrow.key) &&
    (!wide.effect || wide.effect === narrow.effect) &&
    lastsAsLong(wide, narrow) &&
    (any || (narrow.operator !== 'Exists' && (wide.value ?? '') === (narrow.value ?? '')))
  );
}

function isBestEffort(spec: PodSpec): boolean {
  return ![spec, ...allContainers(spec)].some(({ resources }) =>
    [resources?.requests, resources?.limits].some(
      (amounts) => milli(amounts?.['cpu']) + milli(amounts?.['memory']) > 0n,
    ),
  );
}

function withTolerations(
  spec: PodSpec,
  { tolerations = [], whitelist = [] }: NamespaceConstraints,
): PodSpec | Rejected {
  const written = spec.tolerations ?? [];
  const added = [...tolerations, ...(isBestEffort(spec) ? [] : [MEMORY_PRESSURE])].filter(
    (each) => !written.some((own) => covers(own, each)),
  );
  const merged = [...written.filter((own) => !added.some((each) => covers(each, own))), ...added];
  const refused = whitelist.length > 0 && merged.find((each) => !whitelist.some((allowed) => covers(allowed, each)));
  if (refused) {
    return { rejected: `its toleration of ${refused.key || 'every taint'} is not in its namespace's whitelist` };
  }
  return added.length === 0 ? spec : { ...spec, tolerations: merged };
}

/** Applies upstream's PodNodeSelector and, on OpenShift, the project node selector and PodTolerationRestriction. */
export function namespaceAdmission(documents: Documents, openshift: boolean): (pod: PodDraft) => PodSpec | Rejected {
  const fallback = openshift ? defaultSelector(documents)?.[1] : undefined;
  const namespaces = new Map<string, NamespaceConstraints>();
  for (const namespace of documents.of('Namespace')) {
    namespaces.set(namespace.object.metadata.name, {
      selector: selectorOf(namespace, openshift),
      tolerations: openshift ? tolerationsIn(namespace, DEFAULT_TOLERATIONS) : [],
      whitelist: openshift ? tolerationsIn(namespace, WHITELIST) : [],
    });
  }
  return ({ namespace, spec }) => {
    // The platform's namespaces opt out of the cluster's default.
    const constraints = namespaces.get(namespace) ?? (isPlatformNamespace(namespace) ? { selector: {} } : {});
    const conflict = 'pod node label selector conflicts with its namespace node label selector';
    const selected = mergeNodeSelector(spec, constraints.selector ?? fallback ?? {}, conflict);
    return 'rejected' in selected || !openshift ? selected : withTolerations(selected, constraints);
  };
}
