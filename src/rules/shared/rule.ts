import type { Event } from '../../control-plane/events.ts';
import type { World } from '../../control-plane/world.ts';
import type { Cluster } from '../../model/cluster.ts';
import type { Documents, ObjectRef, Source } from '../../model/document.ts';
import type { Workload } from '../../model/pod.ts';
import type { ScenarioKind } from '../../model/requirement.ts';
import type { Confinement } from '../../placement/daemon-sets.ts';
import type { Platform } from '../../platforms/platform.ts';
import type { Premise } from '../../prepare/assumptions.ts';
import type { Outcome } from '../../scenario/outcome.ts';
import type { Certainty, Effort } from '../../verify/explore.ts';
import type { Scenarios } from './scenarios.ts';

export type Severity = 'error' | 'warning' | 'note';

export interface RuleContext {
  /** At rest, with every pod placed that can be. A rule changes it only inside `world.trial`. */
  world: World;
  cluster: Cluster;
  /** With shapes expanded and Placements applied. */
  documents: Documents;
  platform: Platform;
  /** The DaemonSets that a Placement keeps off some nodes. */
  confined: readonly Confinement[];
  /** The workloads to check. Narrower than the cluster's when one is tried at an autoscaler's limit. */
  workloads: readonly Workload[];
  scenarios: Scenarios;
  /** How the cluster came to rest, with the rollouts of workloads that a later path changed. */
  settled: Outcome;
  effort: Effort;
}

/** How a minimum of Ready pods is missed. */
export interface Breach {
  /** Absent where an annotation states the minimum. */
  requirement?: string;
  /** Both are absent where it is missed with nothing failing. */
  through?: ScenarioKind;
  scenario?: string;
  lowest: number;
  needed: number;
  /** With a `maxDowntime`: for how long it is missed, or null if for good. */
  downSeconds?: number | null;
}

/** One place where a rule is broken. The engine joins all those of a rule and an object into one finding, led by the worst. */
export interface Violation {
  /** A Workload will do. */
  about: { ref: ObjectRef; source: Source };
  /** What happens, and why it matters. */
  message: string;
  /** What to change. */
  remedy: string;
  nodes?: readonly string[];
  /** The pods that it preempts, as `namespace/name`. */
  victims?: string[];
  /** The rule's own by default. */
  severity?: Severity;
  /** `always` only where a proof, or the objects alone, show it for the cluster as the rule finds it. */
  certainty: Certainty;
  /** What it takes for granted about the workload. An assumption that puts one in doubt lowers the certainty. */
  restsOn?: readonly Premise[];
  /** It holds wherever the unplaced pods are first scheduled. */
  anyPlacement?: boolean;
  /** The run that shows it. */
  events?: Event[];
  /** The scenario in which the workload goes down or lacks a node. It is a note where a Requirement allows that. */
  during?: ScenarioKind;
  /** A note on which much else depends. */
  important?: true;
  breach?: Breach;
}

/** A problem of one run, put into words. Whoever has seen the other runs adds the certainty. */
export type Described = Omit<Violation, 'certainty'>;

export interface Rule {
  name: string;
  /** The worst that it reports. */
  severity: Severity;
  summary: string;
  /**
   * `objects` rules run even without nodes, and `nodes` rules once. `pods` rules depend on where pods are, so they
   * run again for each way in which unplaced pods can be scheduled.
   */
  needs: 'objects' | 'nodes' | 'pods';
  /** A `pods` rule that also has something to say when there are no nodes. */
  withoutNodes?: boolean;
  check: (context: RuleContext) => Iterable<Violation>;
}
