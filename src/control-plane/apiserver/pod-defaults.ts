import type {
  Container,
  Labels,
  LabelSelector,
  PodAffinity,
  PodAffinityTerm,
  PodSpec,
  SelectorRequirement,
} from '../../model/objects.ts';
import { sameValue } from '../../model/patch.ts';
import { milli } from '../../model/quantity.ts';
import { allContainers, containersTotal } from '../../model/requests.ts';
import { requestAboveLimit } from '../../model/schema/pod.ts';
import { labelOf } from '../../model/selector.ts';
import type { Rejected } from '../hooks.ts';

export function mapContainers(spec: PodSpec, change: (container: Container) => Container): PodSpec {
  return { ...spec, containers: spec.containers?.map(change), initContainers: spec.initContainers?.map(change) };
}

function withPodLevelRequests(spec: PodSpec): PodSpec {
  const { limits = {}, requests: written = {} } = spec.resources ?? {};
  if (Object.keys(limits).length === 0) return spec;
  const requests = { ...limits };
  for (const name of ['cpu', 'memory']) {
    if (allContainers(spec).every((container) => container.resources?.requests?.[name] === undefined)) continue;
    requests[name] = `${containersTotal(spec, (container) => milli(container.resources?.requests?.[name]))}m`;
  }
  return { ...spec, resources: { limits, requests: { ...requests, ...written } } };
}

/** Applies the defaults that the API server gives to pods but not to pod templates. */
export function withDefaults(spec: PodSpec): PodSpec {
  return withPodLevelRequests(
    mapContainers(spec, (container) => {
      const { resources, ports } = container;
      if (!resources?.limits && !(spec.hostNetwork && ports)) return container;
      return {
        ...container,
        resources: resources?.limits
          ? { ...resources, requests: { ...resources.limits, ...resources.requests } }
          : resources,
        ports: spec.hostNetwork
          ? ports?.map((port) => ({ ...port, hostPort: port.hostPort || port.containerPort }))
          : ports,
      };
    }),
  );
}

interface Keyed {
  labelSelector?: LabelSelector;
  matchLabelKeys?: string[];
  mismatchLabelKeys?: string[];
}

function mergeKeys<T extends Keyed>(term: T, labels: Labels): T {
  const { labelSelector, matchLabelKeys = [], mismatchLabelKeys = [] } = term;
  if (!labelSelector || matchLabelKeys.length + mismatchLabelKeys.length === 0) return term;
  const own = (keys: string[], operator: 'In' | 'NotIn'): SelectorRequirement[] =>
    keys.flatMap((key) => {
      const value = labelOf(labels, key);
      return value === undefined ? [] : [{ key, operator, values: [value] }];
    });
  const added = [...own(matchLabelKeys, 'In'), ...own(mismatchLabelKeys, 'NotIn')];
  // A spec copied from a running pod already has these, with that pod's values.
  const written = (labelSelector.matchExpressions ?? []).filter(
    ({ key, operator }) => !added.some((each) => each.key === key && each.operator === operator),
  );
  const matchExpressions = [...written, ...added];
  return sameValue(matchExpressions, labelSelector.matchExpressions)
    ? term
    : { ...term, labelSelector: { ...labelSelector, matchExpressions } };
}

export function mapAffinityTerms(spec: PodSpec, term: (each: PodAffinityTerm) => PodAffinityTerm): PodSpec {
  const { affinity } = spec;
  const merged = (terms: PodAffinity | undefined): PodAffinity | undefined =>
    terms && {
      requiredDuringSchedulingIgnoredDuringExecution: terms.requiredDuringSchedulingIgnoredDuringExecution?.map(term),
      preferredDuringSchedulingIgnoredDuringExecution: terms.preferredDuringSchedulingIgnoredDuringExecution?.map(
        ({ weight, podAffinityTerm }) => ({ weight, podAffinityTerm: term(podAffinityTerm) }),
      ),
    };
  return {
    ...spec,
    affinity: affinity && {
      ...affinity,
      podAffinity: merged(affinity.podAffinity),
      podAntiAffinity: merged(affinity.podAntiAffinity),
    },
  };
}

/** Puts the pod's own values for `matchLabelKeys` and `mismatchLabelKeys` into its selectors. */
export function withLabelKeys(spec: PodSpec, labels: Labels): PodSpec {
  const { affinity, topologySpreadConstraints } = spec;
  if (!affinity?.podAffinity && !affinity?.podAntiAffinity && !topologySpreadConstraints) return spec;
  return {
    ...mapAffinityTerms(spec, (term) => mergeKeys(term, labels)),
    topologySpreadConstraints: topologySpreadConstraints?.map((constraint) => mergeKeys(constraint, labels)),
  };
}

/** The API server refuses a pod whose containers ask for more than the pod as a whole does. */
export function withValidPodResources(spec: PodSpec): PodSpec | Rejected {
  if (!spec.resources) return spec;
  const { requests = {}, limits = {} } = spec.resources;
  const above = requestAboveLimit(spec.resources);
  if (above) return { rejected: `its pod-level ${above} request is above its pod-level limit of ${limits[above]}` };
  for (const [name, request] of Object.entries(requests)) {
    if (containersTotal(spec, ({ resources }) => milli(resources?.requests?.[name])) > milli(request)) {
      return { rejected: `its containers request more ${name} than its pod-level request of ${request}` };
    }
  }
  for (const [name, limit] of Object.entries(limits)) {
    if (spec.containers?.some(({ resources }) => milli(resources?.limits?.[name]) > milli(limit))) {
      return { rejected: `a container's ${name} limit is above its pod-level limit of ${limit}` };
    }
  }
  return spec;
}
