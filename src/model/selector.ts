import type { Labels, LabelSelector, NodeSelectorTerm, PodSpec, SelectorRequirement } from './objects.ts';

export const NO_LABELS: Labels = Object.freeze({});

/** Reads a label or annotation. It is safe for keys such as `constructor`, which every plain object inherits. */
export function labelOf(labels: Labels | undefined, key: string): string | undefined {
  const value = labels?.[key];
  return typeof value === 'string' ? value : undefined;
}

function integer(text: string | undefined): bigint | undefined {
  return text !== undefined && /^[+-]?\d+$/.test(text) ? BigInt(text.replace('+', '')) : undefined;
}

export function meets({ operator, values = [] }: SelectorRequirement, value: string | undefined): boolean {
  switch (operator) {
    case 'In':
      return value !== undefined && values.includes(value);
    case 'NotIn':
      return value === undefined || !values.includes(value);
    case 'Exists':
      return value !== undefined;
    case 'DoesNotExist':
      return value === undefined;
    default: {
      const [has, bound] = [integer(value), integer(values[0])];
      return has !== undefined && bound !== undefined && (operator === 'Gt' ? has > bound : has < bound);
    }
  }
}

export function hasLabels(wanted: Labels | undefined, labels: Labels): boolean {
  for (const key in wanted) if (labels[key] !== wanted[key]) return false;
  return true;
}

function meetsAll(requirements: SelectorRequirement[] | undefined, labels: Labels): boolean {
  return !requirements || requirements.every((requirement) => meets(requirement, labelOf(labels, requirement.key)));
}

/** An absent selector matches nothing, and an empty one everything. */
export function selects(selector: LabelSelector | undefined, labels: Labels = NO_LABELS): boolean {
  return (
    selector !== undefined && hasLabels(selector.matchLabels, labels) && meetsAll(selector.matchExpressions, labels)
  );
}

export function requirementsOf({ matchLabels = {}, matchExpressions = [] }: LabelSelector): SelectorRequirement[] {
  const equalities = Object.entries(matchLabels).map(([key, value]): SelectorRequirement => {
    return { key, operator: 'In', values: [value] };
  });
  return [...equalities, ...matchExpressions];
}

export function isEmptySelector(selector: LabelSelector): boolean {
  return requirementsOf(selector).length === 0;
}

interface Labelled {
  name: string;
  labels: Labels;
}

/** An empty term matches nothing. */
export function termMatches({ matchExpressions, matchFields }: NodeSelectorTerm, node: Labelled): boolean {
  if (!matchExpressions?.length && !matchFields?.length) return false;
  return meetsAll(matchExpressions, node.labels) && (matchFields?.every((field) => meets(field, node.name)) ?? true);
}

export function requiredNodeTerms(spec: PodSpec): NodeSelectorTerm[] | undefined {
  return spec.affinity?.nodeAffinity?.requiredDuringSchedulingIgnoredDuringExecution?.nodeSelectorTerms;
}

export function preferredNodeTerms(spec: PodSpec): { weight: number; preference: NodeSelectorTerm }[] {
  return spec.affinity?.nodeAffinity?.preferredDuringSchedulingIgnoredDuringExecution ?? [];
}

/** Returns both the required and the preferred terms. */
export function allNodeTerms(spec: PodSpec): NodeSelectorTerm[] {
  return [...(requiredNodeTerms(spec) ?? []), ...preferredNodeTerms(spec).map(({ preference }) => preference)];
}

/** Checks both the pod's node selector and its required node affinity. */
export function selectsNode(spec: PodSpec, node: Labelled): boolean {
  return (
    hasLabels(spec.nodeSelector, node.labels) &&
    (requiredNodeTerms(spec)?.some((term) => termMatches(term, node)) ?? true)
  );
}

/** Reads `k=v,k2=v2`. */
export function parseLabels(text: string): Labels {
  const pairs = text.split(',').filter((pair) => pair.trim() !== '');
  return Object.fromEntries(
    pairs.map((pair) => {
      const [key = '', ...value] = pair.split('=');
      return [key.trim(), value.join('=').trim()];
    }),
  );
}

export function formatRequirement({ key, operator, values = [] }: SelectorRequirement): string {
  if (operator === 'Exists') return key;
  if (operator === 'DoesNotExist') return `!${key}`;
  if (operator === 'In' && values.length === 1) return `${key}=${values[0]}`;
  return `${key} ${operator.toLowerCase()} (${values.join(',')})`;
}

export function formatSelector(selector: LabelSelector | undefined): string {
  return selector ? requirementsOf(selector).map(formatRequirement).join(',') || '{}' : '(none)';
}

export interface WorkloadSelector {
  namespaces: string[];
  selector?: LabelSelector;
}

/** A required label may be on the workload or on its pods. An excluded label must be on neither. */
export function selectsWorkload(
  { workloads }: { workloads: WorkloadSelector },
  namespace: string,
  ...labels: Labels[]
): boolean {
  return (
    workloads.namespaces.includes(namespace) &&
    requirementsOf(workloads.selector ?? {}).every((requirement) => {
      const holds = (each: Labels): boolean => selects({ matchExpressions: [requirement] }, each);
      return ['In', 'Exists'].includes(requirement.operator) ? labels.some(holds) : labels.every(holds);
    })
  );
}
