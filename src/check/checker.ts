import type { Cluster } from '../model/cluster.ts';
import type { Workload } from '../model/pod.ts';
import { effortOf, type Options, type Prepared } from '../prepare/prepare.ts';
import { RULES } from '../rules/index.ts';
import type { Rule, RuleContext } from '../rules/shared/rule.ts';
import { type Progress, Scenarios } from '../rules/shared/scenarios.ts';
import { assumeRunning } from '../scenario/converge.ts';
import { NOTHING, type Outcome } from '../scenario/outcome.ts';
import type { Phase } from '../scenario/phase.ts';
import type { Effort } from '../verify/explore.ts';
import { eachInitialPlacement } from '../verify/initial-placements.ts';
import { STEPS } from '../verify/limits.ts';
import { type Candidate, gather } from './findings.ts';
import { acrossPlacements } from './placements.ts';

/** Each search gets a share of what is left, so a cluster full of hard cases is still answered in seconds. */
function sharedEffort(options: Options, { nodes, workloads }: Cluster): Effort {
  const searches = Math.max(STEPS.check.all / STEPS.check.most, (2 * nodes.length + workloads.length) / 4);
  let left = STEPS.check.all;
  return {
    ...effortOf(options, 0),
    get steps() {
      return Math.max(STEPS.check.least, Math.floor(left / searches));
    },
    onSpent: (steps) => (left -= steps),
  };
}

export const POD_RULES = RULES.filter(({ needs }) => needs === 'pods');

/** Findings in the making, by `findingKey`. */
export type Found = Map<string, Candidate>;

interface Scope {
  rules?: readonly Rule[];
  /** The only workloads to check. */
  focus?: readonly Workload[];
  /** Sees the world as `plan` shows it, and what was found there. */
  first?: (settled: Outcome, found: Found) => void;
}

export class Checker {
  readonly #prepared: Prepared;
  readonly #effort: Effort;
  readonly #progress: Progress;

  constructor(prepared: Prepared, options: Options & { onProgress?: Progress }) {
    this.#prepared = prepared;
    this.#effort = sharedEffort(options, prepared.world.cluster);
    this.#progress = options.onProgress ?? (() => {});
  }

  /** Applies the rules to the world as it stands. */
  apply(rules: readonly Rule[], settled: Outcome, focus?: readonly Workload[]): Found {
    const { world, documents, platform } = this.#prepared;
    const effort = this.#effort;
    const workloads = focus ?? world.cluster.workloads;
    const scenarios = new Scenarios(world, effort, focus ? () => {} : this.#progress, focus);
    const context: RuleContext = {
      world,
      cluster: world.cluster,
      documents,
      platform,
      workloads,
      scenarios,
      settled,
      effort,
    };
    const found = new Map<string, Candidate>();
    for (const rule of rules) gather(rule, rule.check(context), found);
    return found;
  }

  /** Applies the rules in each way that the phases can leave the cluster. */
  overInitialPlacements(phases: readonly Phase[], { rules = POD_RULES, focus, first }: Scope): Found {
    const { world } = this.#prepared;
    if (world.cluster.nodes.length === 0) {
      return world.trial(() => {
        assumeRunning(world);
        const nodeless = rules.filter(({ withoutNodes }) => withoutNodes);
        const found = this.apply(nodeless, NOTHING, focus);
        first?.(NOTHING, found);
        return found;
      });
    }
    const placements: Found[] = [];
    if (!focus) this.#progress('Placing pods', 0, 1);
    const complete = eachInitialPlacement(world, phases, this.#effort, (settled) => {
      if (placements.push(this.apply(rules, settled, focus)) === 1) first?.(settled, placements[0]!);
    });
    return acrossPlacements(placements, complete);
  }
}
