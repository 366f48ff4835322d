// The LimitRanger admission plugin.
import type { Container, PodSpec, ResourceList, Resources } from '../../model/objects.ts';
import { milli } from '../../model/quantity.ts';
import { allContainers, containersTotal } from '../../model/requests.ts';
import { requestAboveLimit } from '../../model/schema/pod.ts';
import type { Rejected } from '../hooks.ts';
import { mapContainers } from './pod-defaults.ts';

export interface LimitRangeItem {
  type?: string;
  min?: ResourceList;
  max?: ResourceList;
  default?: ResourceList;
  defaultRequest?: ResourceList;
  maxLimitRequestRatio?: ResourceList;
}

function defaulted(container: Container, item: LimitRangeItem): Container {
  const limits = { ...item.max, ...item.default };
  const requests = { ...item.min, ...limits, ...item.defaultRequest };
  const own = container.resources;
  return {
    ...container,
    resources: { limits: { ...limits, ...own?.limits }, requests: { ...requests, ...own?.requests } },
  };
}

function podTotals(spec: PodSpec, side: keyof Resources): ResourceList {
  const names = new Set(allContainers(spec).flatMap((container) => Object.keys(container.resources?.[side] ?? {})));
  const total = (name: string): bigint =>
    containersTotal(spec, (container) => milli(container.resources?.[side]?.[name]));
  return Object.fromEntries([...names].map((name) => [name, `${total(name)}m`]));
}

function belowMinimum({ type, min = {} }: LimitRangeItem, { requests = {} }: Resources): string | undefined {
  for (const [name, least] of Object.entries(min)) {
    const rule = `minimum ${name} usage per ${type} is ${least}`;
    if (requests[name] === undefined) return `${rule}.  No request is specified`;
    if (milli(requests[name]) < milli(least)) return `${rule}, but request is ${requests[name]}`;
  }
  return undefined;
}

function aboveMaximum({ type, max = {} }: LimitRangeItem, { limits = {} }: Resources): string | undefined {
  for (const [name, most] of Object.entries(max)) {
    const rule = `maximum ${name} usage per ${type} is ${most}`;
    if (limits[name] === undefined) return `${rule}.  No limit is specified`;
    if (milli(limits[name]) > milli(most)) return `${rule}, but limit is ${limits[name]}`;
  }
  return undefined;
}

function aboveRatio(
  { type, maxLimitRequestRatio = {} }: LimitRangeItem,
  { requests = {}, limits = {} }: Resources,
): string | undefined {
  for (const [name, ratio] of Object.entries(maxLimitRequestRatio)) {
    const [request, limit] = [milli(requests[name]), milli(limits[name])];
    if (request === 0n || limit === 0n || limit * 1000n > request * milli(ratio)) {
      return `${name} max limit to request ratio per ${type} is ${ratio}, which its limit and request do not meet`;
    }
  }
  return undefined;
}

function violation(item: LimitRangeItem, resources: Resources = {}): string | undefined {
  return belowMinimum(item, resources) ?? aboveMaximum(item, resources) ?? aboveRatio(item, resources);
}

/** Gives containers their namespace's default requests and limits, then checks them against its LimitRanges. */
export function applyLimitRanges(written: PodSpec, items: readonly LimitRangeItem[]): PodSpec | Rejected {
  const forContainers = items.filter(({ type }) => type === 'Container');
  const spec = mapContainers(written, (container) => forContainers.reduce(defaulted, container));
  const faults = allContainers(spec).flatMap(({ resources }) => {
    const above = requestAboveLimit(resources);
    const invalid =
      above && `its ${above} request is above the namespace's default limit of ${resources?.limits?.[above]}`;
    return [invalid, ...forContainers.map((item) => violation(item, resources))];
  });
  for (const item of items.filter(({ type }) => type === 'Pod')) {
    faults.push(violation(item, { requests: podTotals(spec, 'requests'), limits: podTotals(spec, 'limits') }));
  }
  const rejected = faults.find(Boolean);
  return rejected ? { rejected } : spec;
}
