// Every limit on the work of verification. Work is counted, not timed, so the same input gives the same answer.

export const LIMITS = {
  /** With more nodes than this, comparing them would cost more than their symmetry saves. */
  symmetricNodes: 200,
  /** A longer run cannot be searched within any limit, and would only deepen the stack. */
  depth: 400,
  /** So many changes to the cluster cost about as much as one step of a search. */
  changesPerStep: 8,
  /** Shuffled runs of a scenario, after its search gives up. */
  sampledRuns: 24,
  /** Runs of a scenario that each try to leave some pods without room. */
  crowdingRuns: 8,
  /** Initial placements that are each verified, when the search can list them all. */
  placements: 400,
  /** Initial placements that are sampled, when it cannot. */
  sampledPlacements: 6,
  /** The pods that are looked at, and their nodes, summed over the initial placements after the first. */
  placementWork: 8000,
  /** The pods that may be bounded to find which workloads an initial placement bears on, and the first sets of scenarios for that. */
  exposureWork: 600_000,
  exposureStripes: 8,
  /** The fewest tasks that the search of one workload's layouts may try. */
  layoutSteps: 200,
  /** The most pods, and sets of pods, that are searched apart from the rest of their scenario. */
  podsAlone: 12,
  parts: 40,
  /** Past this much work to find which pods can share a node, every pod is taken to compete with every other. */
  overlapWork: 2_000_000,
  /** The most by which `--effort` multiplies `STEPS` and the placements. A search keeps each state that it has seen, so memory grows with it. */
  effort: 30,
} as const;

/** The steps of search that each command may spend. */
export const STEPS = {
  /**
   * All the searches of a check share `all`, and a share is from `least` to `most`. A search that needs more may use up
   * to a third of what is left in `reserve`, so that a few hard questions are answered however large the cluster is.
   */
  check: { all: 120_000, least: 200, most: 20_000, reserve: 180_000 },
  simulate: 300_000,
  /** No search covers the upgrade of more than `searchablePods`, and shuffled runs then make better use of the time. */
  upgrade: { searched: 120_000, sampled: 20_000, searchablePods: 30 },
} as const;
