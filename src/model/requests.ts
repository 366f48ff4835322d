import type { Container, PodSpec, ResourceList } from './objects.ts';
import { milli, toAmount } from './quantity.ts';

/** What the NodeResourcesFit score assumes for a container that requests nothing. Filters never use these. */
const SCORING_DEFAULTS: ResourceList = { cpu: '100m', memory: '200Mi' };

export function isSidecar(container: Container): boolean {
  return container.restartPolicy === 'Always';
}

export function allContainers(spec: PodSpec): Container[] {
  return [...(spec.containers ?? []), ...(spec.initContainers ?? [])];
}

/**
 * The containers' effective request for one resource, in thousandths: the larger of the sum over the running containers
 * and the peak during any init container.
 */
export function containersTotal(spec: PodSpec, of: (container: Container) => bigint): bigint {
  let sidecars = 0n;
  let peak = 0n;
  for (const container of spec.initContainers ?? []) {
    const own = of(container);
    if (isSidecar(container)) sidecars += own;
    else if (own + sidecars > peak) peak = own + sidecars;
  }
  const running = (spec.containers ?? []).reduce((total, container) => total + of(container), sidecars);
  return running > peak ? running : peak;
}

function total(spec: PodSpec, resource: string, podLevel: boolean, defaults?: ResourceList): number {
  const allowed = resource === 'cpu' || resource === 'memory' || resource.startsWith('hugepages-');
  const own = podLevel && allowed ? spec.resources?.requests?.[resource] : undefined;
  const base =
    own === undefined
      ? containersTotal(spec, (container) => milli(container.resources?.requests?.[resource] ?? defaults?.[resource]))
      : milli(own);
  return toAmount(resource, base + milli(spec.overhead?.[resource]));
}

function isTracked(resource: string): boolean {
  return /^(cpu|memory|ephemeral-storage|hugepages-.*|attachable-volumes-.*|(?!requests\.).*\/.*)$/.test(resource);
}

/** A pod's effective requests, in the scheduler's units. Resources with a request of zero are left out. */
export function podRequests(spec: PodSpec): Map<string, number> {
  const lists = [
    ...allContainers(spec).map((each) => each.resources?.requests),
    spec.resources?.requests,
    spec.overhead,
  ];
  const requests = new Map<string, number>();
  for (const resource of new Set(lists.flatMap((list) => Object.keys(list ?? {})))) {
    const amount = isTracked(resource) ? total(spec, resource, true) : 0;
    if (amount > 0) requests.set(resource, amount);
  }
  return requests;
}

/** The request that the NodeResourcesFit score sees. It ignores pod-level requests until the pod is placed. */
export function scoredRequest(spec: PodSpec, resource: 'cpu' | 'memory', placed: boolean): number {
  const podLevel = placed && Object.keys(spec.resources?.requests ?? {}).length > 0;
  const lists = [spec.overhead, ...allContainers(spec).map((each) => each.resources?.requests)];
  const requested = podLevel && lists.some((list) => list?.[resource] !== undefined);
  return total(spec, resource, placed, requested ? undefined : SCORING_DEFAULTS);
}

/** The same for a placed pod, in the releases that take a sidecar for any other init container. */
export function scoredRequestWithoutSidecars(spec: PodSpec, resource: 'cpu' | 'memory'): number {
  const assumed = milli(SCORING_DEFAULTS[resource]);
  const requestOf = ({ resources }: Container): bigint | undefined =>
    resources?.requests?.[resource] === undefined ? undefined : milli(resources.requests[resource]);
  let peak = (spec.containers ?? []).reduce((sum, container) => sum + (requestOf(container) ?? assumed), 0n);
  let sidecars: bigint | undefined;
  for (const container of spec.initContainers ?? []) {
    const own = requestOf(container);
    const during = own === undefined ? sidecars : own + (sidecars ?? 0n);
    if (isSidecar(container)) sidecars = during;
    if ((during ?? assumed) > peak) peak = during ?? assumed;
  }
  return toAmount(resource, peak + milli(spec.overhead?.[resource]));
}
