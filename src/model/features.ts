// What differs between Kubernetes releases. Code asks for a feature, never for the number of a release.

/** A release of Kubernetes 1. */
export interface Version {
  minor: number;
  patch: number;
}

const from =
  (minor: number, patch = 0) =>
  (version: Version): boolean =>
    version.minor > minor || (version.minor === minor && version.patch >= patch);

/** The releases that have each behaviour by default. */
const FEATURES = {
  /** ImageLocality counts the images of init containers. */
  initContainerImages: from(30),
  /** `matchLabelKeys` and `mismatchLabelKeys` in pod affinity. Before, the API server drops them. */
  matchLabelKeysInPodAffinity: from(31),
  /** A node is taken for lost after 50 s, not 40 s. */
  longerNodeGrace: from(32),
  /** The NodeResourcesFit score adds the sidecars of a placed pod to its containers. */
  sidecarsInScores: from(32),
  /** Preemption compares nodes by their most important victim, even if another breaks a PodDisruptionBudget. */
  sortedVictims: from(32),
  /** The message counts the nodes that a pod's `matchFields` rule out. */
  unnamedNodesInMessage: from(32),
  /** A VolumeAttachment counts against its node's limit, even with no pod. */
  attachmentsInLimits: from(32),
  /** Preemption is not tried where a request is above all that the node has. */
  oversizedIsUnresolvable: from(34),
  /** NodeResourcesBalancedAllocation skips a pod that requests nothing. */
  balanceSkipsBestEffort: from(33),
  /** "didn't match PersistentVolume's node affinity", in place of "had volume node affinity conflict". */
  volumeAffinityReworded: from(33),
  /** `spec.resources`. Before, the API server drops it. */
  podLevelResources: from(34),
  sidecarHostPorts: from(34),
  /** An incoming pod's namespace selector that matches no labels at all, as `NotIn` does, matches every namespace. */
  looseNamespaceSelectors: from(34),
  /** The message for a ReadWriteOncePod claim that is in use starts with "node(s) unavailable". */
  claimInUseReworded: from(34),
  /** The DynamicResources plugin has its say in the message. */
  dynamicResourceAllocation: from(34),
  /** The message no longer names the taint. */
  unnamedTaints: from(34, 2),
  /** It was on in 1.35.0, and was turned off again in 1.35.4. */
  maxUnavailableStatefulSet: (version: Version): boolean =>
    from(37)(version) || (version.minor === 35 && version.patch < 4),
  /** A Parallel StatefulSet replaces an old pod that is not Ready, whatever its `maxUnavailable`. */
  brokenPodsRollFirst: from(37),
  /** NodeResourcesBalancedAllocation scores the change in balance. */
  balanceScoresChange: from(36),
  /** ImageLocality counts the images that a pod mounts as volumes. */
  imageVolumesInScores: from(36),
  /** A DeviceClass can supply an extended resource. */
  draExtendedResource: from(36),
  /** A CSIDriver can keep pods off the nodes that lack it. */
  volumeLimitScaling: from(37),
  /** The message names the node that preemption found. */
  preemptionInMessage: from(37),
};

export type Features = Readonly<Record<keyof typeof FEATURES, boolean>>;

export function featuresOf(version: Version): Features {
  return Object.fromEntries(Object.entries(FEATURES).map(([name, has]) => [name, has(version)])) as Features;
}

export const DEFAULT_VERSION: Version = { minor: 34, patch: 3 };
export const DEFAULT_FEATURES: Features = featuresOf(DEFAULT_VERSION);
