import { compareText, groupBy, tally } from './collections.ts';
import { refKey, refOf } from './document.ts';
import type { Document, Documents } from './document.ts';
import type { ClaimSpec, KubeObject, PodSpec, ResourceList } from './objects.ts';
import type { Pod, Template } from './pod.ts';
import { amountOf, formatAmount } from './quantity.ts';
import { claimInScopes, claimUsage, POD_OBJECTS, podInScopes, podUsage, quotaUnit } from './quota-usage.ts';
import type { QuotaSpec, ScopeRequirement } from './schema/quota.ts';

export type QuotaObject = KubeObject<QuotaSpec, { hard?: ResourceList; used?: ResourceList }>;

/** One entry of a ResourceQuota's `spec.hard`, in the scheduler's units. */
export interface QuotaLimit {
  readonly document: Document<QuotaObject>;
  readonly scopes: readonly ScopeRequirement[];
  readonly name: string;
  readonly hard: number;
  used: number;
}

/** What something uses of each limit. A limit of which it uses nothing cannot refuse it, and is left out. */
export type Charges = ReadonlyMap<QuotaLimit, number>;

export const NO_CHARGES: Charges = new Map();

function limitsOf(document: Document<QuotaObject>): QuotaLimit[] {
  const { spec = {}, status } = document.object;
  const scopes = [
    ...(spec.scopes ?? []).map((scopeName) => ({ scopeName, operator: 'Exists' })),
    ...(spec.scopeSelector?.matchExpressions ?? []),
  ];
  return Object.entries(spec.hard ?? status?.hard ?? {})
    .sort(([a], [b]) => compareText(a, b))
    .map(([name, hard]) => ({ document, scopes, name, hard: amountOf(quotaUnit(name), hard), used: 0 }));
}

/**
 * The ResourceQuotas of one namespace, with their use kept up to date as pods come and go. A terminating pod gives its
 * share back at once: Kubernetes does so when the pod is gone or its grace period is over, and controllers retry until then.
 */
export class NamespaceQuotas {
  readonly limits: readonly QuotaLimit[];
  /** How many pods of each template are not terminating. */
  readonly members = new Map<Template, number>();
  /** Rises with every change, undo included. */
  version = 0;

  constructor(documents: readonly Document<QuotaObject>[]) {
    this.limits = documents
      .toSorted((a, b) => compareText(a.object.metadata.name, b.object.metadata.name))
      .flatMap(limitsOf);
  }

  ofPod(spec: PodSpec): Charges {
    return this.#charges(({ scopes, name }) => (podInScopes(scopes, spec) ? podUsage(name, spec) : 0));
  }

  ofClaim(claim: ClaimSpec): Charges {
    return this.#charges(({ scopes, name }) => (claimInScopes(scopes, claim) ? claimUsage(name, claim) : 0));
  }

  count({ template, terminating }: Pod, by: 1 | -1): void {
    this.version++;
    if (!terminating) tally(this.members, template, by);
    for (const [limit, amount] of template.charges)
      if (!terminating || limit.name === POD_OBJECTS) limit.used += by * amount;
  }

  #charges(usage: (limit: QuotaLimit) => number): Charges {
    return new Map(this.limits.map((limit) => [limit, usage(limit)] as const).filter(([, amount]) => amount > 0));
  }
}

export function quotasByNamespace(documents: Documents): Map<string, NamespaceQuotas> {
  const groups = groupBy(documents.of<QuotaObject>('ResourceQuota'), ({ object }) => object.metadata.namespace ?? '');
  return new Map([...groups].map(([namespace, own]) => [namespace, new NamespaceQuotas(own)]));
}

export function addCharges(total: Map<QuotaLimit, number>, charges: Charges, times = 1): void {
  for (const [limit, amount] of charges) tally(total, limit, amount * times);
}

/** The limits that have no room for this much more. */
export function exceededBy(charges: Charges): QuotaLimit[] {
  return [...charges].flatMap(([limit, amount]) => (limit.used + amount > limit.hard ? limit : []));
}

export function quotaName({ document }: QuotaLimit): string {
  return refKey(refOf(document.object));
}

export function quotaAmount({ name }: QuotaLimit, amount: number): string {
  return formatAmount(quotaUnit(name), amount);
}
