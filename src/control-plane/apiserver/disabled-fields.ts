import type { Features } from '../../model/features.ts';
import type { PodAffinity, PodAffinityTerm, PodSpec } from '../../model/objects.ts';
import { mapAffinityTerms } from './pod-defaults.ts';

const hasKeys = (term: PodAffinityTerm): boolean => Boolean(term.matchLabelKeys ?? term.mismatchLabelKeys);

function withoutKeys(term: PodAffinityTerm): PodAffinityTerm {
  return { ...term, matchLabelKeys: undefined, mismatchLabelKeys: undefined };
}

function termsOf(affinity: PodAffinity = {}): PodAffinityTerm[] {
  return [
    ...(affinity.requiredDuringSchedulingIgnoredDuringExecution ?? []),
    ...(affinity.preferredDuringSchedulingIgnoredDuringExecution ?? []).map(({ podAffinityTerm }) => podAffinityTerm),
  ];
}

/** The API server drops the fields that its release does not have yet. `tell` hears of each. */
export function withoutDisabledFields(written: PodSpec, features: Features, tell: (reason: string) => void): PodSpec {
  let spec = written;
  if (spec.resources && !features.podLevelResources) {
    tell('its pod-level resources have no effect, because the API server drops them before Kubernetes 1.34');
    spec = { ...spec, resources: undefined };
  }
  if (features.matchLabelKeysInPodAffinity) return spec;
  if (![spec.affinity?.podAffinity, spec.affinity?.podAntiAffinity].flatMap((each) => termsOf(each)).some(hasKeys))
    return spec;
  tell('the label keys of its pod affinity have no effect, because the API server drops them before Kubernetes 1.31');
  return mapAffinityTerms(spec, withoutKeys);
}
