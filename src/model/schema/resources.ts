// The API server's rules for resource names and amounts. A request that it would refuse must not count as no request.
import { FieldError, fields, list, nearMiss, text, validated } from '../decode.ts';
import type { Decoder } from '../decode.ts';
import type { Container, PodSpec, ResourceList, Resources } from '../objects.ts';
import { milli } from '../quantity.ts';
import { containersTotal } from '../requests.ts';
import { resourceList } from './metadata.ts';

const STANDARD = ['cpu', 'memory', 'ephemeral-storage'];
const HUGE_PAGES = /^hugepages-\d[\d.]*[A-Za-z]*$/;
const PREFIXED = /^(?!requests\.)[a-z\d]([-a-z\d.]*[a-z\d])?\/[A-Za-z\d]([-\w.]{0,61}[A-Za-z\d])?$/;
const MISTAKEN = new Map([
  ['cpus', 'cpu'],
  ['mem', 'memory'],
  ['ram', 'memory'],
  ['storage', 'ephemeral-storage'],
]);

function isExtended(name: string): boolean {
  return name.includes('/') && !name.includes('kubernetes.io/');
}

function isContainerResource(name: string): boolean {
  return STANDARD.includes(name) || HUGE_PAGES.test(name) || PREFIXED.test(name);
}

function meantBy(name: string, names: string[]): string | undefined {
  const meant = names.includes(name) ? name : (nearMiss(name, names) ?? MISTAKEN.get(name.toLowerCase()));
  return meant !== name && names.includes(meant ?? '') ? meant : undefined;
}

/** `problemWith` judges a name that is not a misspelling of one of `names`. */
function amountsOf(names: string[], problemWith?: (name: string) => string | false): Decoder<ResourceList> {
  return validated(resourceList, (amounts) => {
    for (const [name, amount] of Object.entries(amounts)) {
      const meant = meantBy(name, names);
      const problem = meant ? `unknown resource; did you mean ${meant}?` : !names.includes(name) && problemWith?.(name);
      if (problem) throw new FieldError(problem, name);
      if (isExtended(name) && milli(amount) % 1000n !== 0n) throw new FieldError('must be a whole number', name);
    }
  });
}

function unknownResource(name: string): string | false {
  return (
    !isContainerResource(name) &&
    `unknown resource; expected ${STANDARD.join(', ')}, hugepages-SIZE or a name with a domain, such as nvidia.com/gpu`
  );
}

/** What a container can request, and so also a pod's overhead. */
export const containerAmounts = amountsOf(STANDARD, unknownResource);

/** The API server takes any name in a Node, but one without `cpu` or `memory` would be taken to have no size. */
export const nodeAmounts = validated(resourceList, (amounts) => {
  for (const name in amounts) {
    const meant = meantBy(name, ['cpu', 'memory', 'pods']);
    if (meant && !(meant in amounts)) throw new FieldError(`unknown resource; did you mean ${meant}?`, name);
  }
});

/** What a pool's nodes offer. No pod could request any other name. */
export const poolAmounts = amountsOf(
  [...STANDARD, 'pods'],
  (name) => !name.startsWith('attachable-volumes-') && unknownResource(name),
);

export const storageAmounts = amountsOf(['storage']);

function checkRequests({ requests = {}, limits = {} }: Resources): void {
  for (const [name, limit] of Object.entries(limits)) {
    if (requests[name] === undefined || milli(requests[name]) === milli(limit)) continue;
    if (milli(requests[name]) > milli(limit)) throw new FieldError('must not be above its limit', 'requests', name);
    if (isExtended(name) || HUGE_PAGES.test(name)) {
      throw new FieldError('must equal its limit, as this resource cannot be overcommitted', 'requests', name);
    }
  }
}

function requirementsOf(amounts: Decoder<ResourceList>): Decoder<Resources> {
  const decode = fields<Resources>(
    { requests: amounts, limits: amounts },
    { misplaced: { names: ['cpu', 'memory'], home: ['requests'] } },
  );
  return validated(decode, (decoded, written) => {
    const stray = Object.keys(written as object).find((key) => isContainerResource(key) || meantBy(key, STANDARD));
    if (stray) throw new FieldError('has no effect here; it belongs under requests or limits', stray);
    checkRequests(decoded);
  });
}

export const resources = requirementsOf(containerAmounts);
export const claimResources = requirementsOf(storageAmounts);
export const podResources = requirementsOf(
  amountsOf(
    ['cpu', 'memory'],
    (name) => !HUGE_PAGES.test(name) && 'a pod can set only cpu, memory and hugepages-SIZE; set this on a container',
  ),
);

/** Pod-level requests replace those of the containers, so smaller ones would hide them. */
export function checkPodResources(spec: PodSpec): void {
  const { requests = {}, limits = {} } = spec.resources ?? {};
  for (const [name, amount] of Object.entries({ ...limits, ...requests })) {
    const requestOf = ({ resources: own }: Container): bigint => milli(own?.requests?.[name] ?? own?.limits?.[name]);
    if (containersTotal(spec, requestOf) <= milli(amount)) continue;
    const side = name in requests ? 'requests' : 'limits';
    throw new FieldError('must be at least what the containers request together', 'resources', side, name);
  }
  for (const [name, limit] of Object.entries(limits)) {
    if (spec.containers?.some((container) => milli(container.resources?.limits?.[name]) > milli(limit))) {
      throw new FieldError("must be at least each container's limit", 'resources', 'limits', name);
    }
  }
}

const LIMIT_TYPES = ['Container', 'Pod', 'PersistentVolumeClaim'];
/** In the order in which their amounts must rise. */
const BOUNDS = ['min', 'defaultRequest', 'default', 'max'] as const;
const LIMIT_FIELDS = [...BOUNDS, 'maxLimitRequestRatio'] as const;

type Limit = { type?: string } & Partial<Record<(typeof LIMIT_FIELDS)[number], ResourceList>>;

function limitOf(amounts: Decoder<ResourceList>): Decoder<Limit> {
  return fields<Limit>({ type: text, ...Object.fromEntries(LIMIT_FIELDS.map((name) => [name, amounts])) });
}

function checkBounds(limit: Limit): void {
  for (const [at, lower] of BOUNDS.entries()) {
    for (const [name, amount] of Object.entries(limit[lower] ?? {})) {
      const upper = BOUNDS.slice(at + 1).find((each) => milli(limit[each]?.[name] ?? amount) < milli(amount));
      if (upper) throw new FieldError(`must not be above ${upper}`, lower, name);
    }
  }
  for (const [name, ratio] of Object.entries(limit.maxLimitRequestRatio ?? {})) {
    if (milli(ratio) < 1000n) throw new FieldError('must be at least 1', 'maxLimitRequestRatio', name);
  }
}

const computeLimit = limitOf(containerAmounts);

function checkLimit(limit: Limit): void {
  const { type = '' } = limit;
  if (!LIMIT_TYPES.includes(type) && !PREFIXED.test(type)) {
    throw new FieldError(`expected one of ${LIMIT_TYPES.join(', ')}`, 'type');
  }
  if (type === 'Container' || type === 'Pod') computeLimit(limit, true);
  const defaults = (['default', 'defaultRequest'] as const).find((each) => Object.keys(limit[each] ?? {}).length > 0);
  if (type === 'Pod' && defaults) throw new FieldError('is allowed only with type Container', defaults);
  checkBounds(limit);
}

/** A LimitRange's `spec.limits`. */
export const rangeLimits = list(validated(limitOf(resourceList), checkLimit));
