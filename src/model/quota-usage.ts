// What a pod or a claim uses of a ResourceQuota, and which quotas' scopes it is in.
import type { ClaimSpec, PodSpec, Resources } from './objects.ts';
import { amountOf, milli, toAmount } from './quantity.ts';
import { allContainers, containersTotal } from './requests.ts';
import type { ScopeRequirement } from './schema/quota.ts';

/** Unlike `pods`, it counts a pod for as long as the object exists. */
export const POD_OBJECTS = 'count/pods';

const COMPUTE =
  /^(?:(?:(requests|limits)\.)?(cpu|memory|ephemeral-storage)|(?:requests\.)?(hugepages-.+)|requests\.(.+\/.+))$/;
const OF_CLAIMS = /^(?:(.+)\.storageclass\.storage\.k8s\.io\/|count\/)?(requests\.storage|persistentvolumeclaims)$/;

/** The field of a container that a name in `spec.hard` adds up, if it is one. */
export function computeField(name: string): { side: keyof Resources; resource: string } | undefined {
  const [, side, standard, pages, extended] = (!OF_CLAIMS.test(name) && COMPUTE.exec(name)) || [];
  const resource = standard ?? pages ?? extended;
  return resource === undefined ? undefined : { side: side === 'limits' ? side : 'requests', resource };
}

/** The resource in whose units a name in `spec.hard` is counted. */
export function quotaUnit(name: string): string {
  return computeField(name)?.resource ?? (name.endsWith('requests.storage') ? 'storage' : name);
}

export function podUsage(name: string, spec: PodSpec): number {
  if (name === 'pods' || name === POD_OBJECTS) return 1;
  const field = computeField(name);
  if (!field) return 0;
  const { side, resource } = field;
  const own = spec.resources?.[side]?.[resource];
  const total =
    own === undefined ? containersTotal(spec, ({ resources }) => milli(resources?.[side]?.[resource])) : milli(own);
  // A pod without a limit has none with its overhead either.
  return side === 'limits' && total === 0n ? 0 : toAmount(resource, total + milli(spec.overhead?.[resource]));
}

export function claimUsage(name: string, claim: ClaimSpec): number {
  const [, storageClass, what] = OF_CLAIMS.exec(name) ?? [];
  if (!what || (storageClass !== undefined && storageClass !== claim.storageClassName)) return 0;
  return what === 'requests.storage' ? amountOf('storage', claim.resources?.requests?.['storage']) : 1;
}

function isBestEffort(spec: PodSpec): boolean {
  return [spec, ...allContainers(spec)].every(({ resources }) =>
    ['cpu', 'memory'].every((name) => milli(resources?.requests?.[name]) + milli(resources?.limits?.[name]) === 0n),
  );
}

function looksAcrossNamespaces({ affinity }: PodSpec): boolean {
  return [affinity?.podAffinity, affinity?.podAntiAffinity]
    .flatMap((terms) => [
      ...(terms?.requiredDuringSchedulingIgnoredDuringExecution ?? []),
      ...(terms?.preferredDuringSchedulingIgnoredDuringExecution ?? []).map((each) => each.podAffinityTerm),
    ])
    .some(({ namespaces = [], namespaceSelector }) => namespaces.length > 0 || namespaceSelector !== undefined);
}

function selectsClass({ operator, values = [] }: ScopeRequirement, name: string | undefined): boolean {
  if (operator === 'Exists' || operator === 'DoesNotExist') return Boolean(name) === (operator === 'Exists');
  return values.includes(name ?? '') === (operator === 'In');
}

const POD_SCOPES: Record<string, (spec: PodSpec, scope: ScopeRequirement) => boolean> = {
  Terminating: (spec) => spec.activeDeadlineSeconds !== undefined,
  NotTerminating: (spec) => spec.activeDeadlineSeconds === undefined,
  BestEffort: isBestEffort,
  NotBestEffort: (spec) => !isBestEffort(spec),
  PriorityClass: (spec, scope) => selectsClass(scope, spec.priorityClassName),
  CrossNamespacePodAffinity: looksAcrossNamespaces,
};

export function podInScopes(scopes: readonly ScopeRequirement[], spec: PodSpec): boolean {
  return scopes.every((scope) => POD_SCOPES[scope.scopeName]?.(spec, scope));
}

export function claimInScopes(scopes: readonly ScopeRequirement[], claim: ClaimSpec): boolean {
  return scopes.every(
    (scope) => scope.scopeName === 'VolumeAttributesClass' && selectsClass(scope, claim.volumeAttributesClassName),
  );
}
