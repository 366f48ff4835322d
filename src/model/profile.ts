import type { NodeAffinity, TopologySpreadConstraint } from './objects.ts';

export const DEFAULT_SCHEDULER = 'default-scheduler';

export interface ResourceWeight {
  name: string;
  weight?: number;
}

export interface ScoringStrategy {
  type?: 'LeastAllocated' | 'MostAllocated' | 'RequestedToCapacityRatio';
  resources?: ResourceWeight[];
  requestedToCapacityRatio?: { shape?: { utilization?: number; score?: number }[] };
}

/** The arguments of all the plugins. No two plugins share the name of one. */
export interface PluginArgs {
  /** NodeResourcesFit. */
  scoringStrategy?: ScoringStrategy;
  ignoredResources?: string[];
  ignoredResourceGroups?: string[];
  /** NodeResourcesBalancedAllocation. */
  resources?: ResourceWeight[];
  /** NodeAffinity. */
  addedAffinity?: NodeAffinity;
  /** InterPodAffinity. */
  hardPodAffinityWeight?: number;
  ignorePreferredTermsOfExistingPods?: boolean;
  /** PodTopologySpread. */
  defaultingType?: 'System' | 'List';
  defaultConstraints?: TopologySpreadConstraint[];
}

/** How one scheduler profile differs from the default. Plugins go by upstream's names. */
export interface Profile {
  readonly noPreFilter: ReadonlySet<string>;
  readonly noFilter: ReadonlySet<string>;
  /** Empty for the default order. */
  readonly filterOrder: readonly string[];
  /** 0 for a plugin that does not score. One that is absent has its default weight. */
  readonly weights: ReadonlyMap<string, number>;
  readonly preempts: boolean;
  readonly args: PluginArgs;
  /** What it has that is not modelled, each as the end of a sentence about the profile. */
  readonly unmodelled: readonly string[];
}

export const DEFAULT_PROFILE: Profile = {
  noPreFilter: new Set(),
  noFilter: new Set(),
  filterOrder: [],
  weights: new Map(),
  preempts: true,
  args: {},
  unmodelled: [],
};
