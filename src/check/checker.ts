import type { Cluster } from '../model/cluster.ts';
import type { Workload } from '../model/pod.ts';
import { seeded } from '../model/random.ts';
import { effortOf, type Options, type Prepared } from '../prepare/prepare.ts';
import { RULES } from '../rules/index.ts';
import type { Rule, RuleContext } from '../rules/shared/rule.ts';
import { type Progress, Scenarios } from '../rules/shared/scenarios.ts';
import { assumeRunning, convergence } from '../scenario/converge.ts';
import { NOTHING, type Outcome } from '../scenario/outcome.ts';
import { play } from '../scenario/run.ts';
import type { Effort } from '../verify/explore.ts';
import { moversOf } from '../verify/initial-placements.ts';
import { STEPS } from '../verify/limits.ts';
import { Doubts } from '../verify/undecided.ts';
import { type Candidate, gather } from './findings.ts';
import { acrossPlacements } from './placements.ts';

/** Each search gets a share of what is left, so a cluster full of hard cases is still answered in seconds. */
function sharedEffort(options: Options, { nodes, workloads }: Cluster): Effort {
  const effort = effortOf(options, 0);
  const { factor = 1 } = effort;
  const { all, least, most } = STEPS.check;
  const searches = Math.max(all / most, (2 * nodes.length + workloads.length) / 4);
  let [left, reserve] = [all * factor, STEPS.check.reserve * factor];
  const share = (): number => Math.max(least * factor, Math.floor(left / searches));
  return {
    ...effort,
    get steps() {
      return Math.max(share(), Math.floor(reserve / 3));
    },
    onSpent: (steps) => {
      const own = Math.min(steps, share());
      left -= own;
      reserve -= steps - own;
    },
  };
}

export const POD_RULES = RULES.filter(({ needs }) => needs === 'pods');

/** Findings in the making, by `findingKey`. */
export type Found = Map<string, Candidate>;

interface Scope {
  rules?: readonly Rule[];
  /** The only workloads to place and check. */
  focus?: readonly Workload[];
  /** Sees the world as `plan` shows it, and what was found there. */
  first?: (settled: Outcome, found: Found) => void;
}

export class Checker {
  /** What the searches so far have left undecided. */
  readonly doubts = new Doubts();
  readonly #prepared: Prepared;
  readonly #effort: Effort;
  readonly #progress: Progress;

  constructor(prepared: Prepared, options: Options & { onProgress?: Progress }) {
    this.#prepared = prepared;
    this.#effort = sharedEffort(options, prepared.world.cluster);
    this.#progress = options.onProgress ?? (() => {});
  }

  /** Applies the rules to the world as it stands. */
  apply(rules: readonly Rule[], settled: Outcome, focus?: readonly Workload[], anyNode = false): Found {
    const { world, documents, platform, confined } = this.#prepared;
    // A look at every feasible node serves only to prove what was found, so it leaves nothing undecided.
    const effort = anyNode ? { ...this.#effort, strict: true } : this.#effort;
    const doubts = anyNode ? new Doubts() : this.doubts;
    const workloads = focus ?? world.cluster.workloads;
    const scenarios = new Scenarios(world, { effort, progress: focus ? () => {} : this.#progress, doubts, focus });
    const context: RuleContext = {
      world,
      cluster: world.cluster,
      documents,
      platform,
      confined,
      workloads,
      scenarios,
      settled,
      effort,
    };
    const found = new Map<string, Candidate>();
    for (const rule of rules) gather(rule, rule.check(context), found);
    return found;
  }

  /** Applies the rules in each way that the unplaced pods can first be scheduled. */
  overInitialPlacements({ rules = POD_RULES, focus, first }: Scope): Found {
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
    if (!focus) this.#progress('Placing pods', 0, 1);
    const effort = this.#effort;
    const seen = world.trial(() => {
      const settled = play(world, convergence(world, undefined, focus), { random: seeded(effort.seed) });
      const found = this.apply(rules, settled, focus);
      first?.(settled, found);
      const movers = settled.workloads().size > 0 ? moversOf(world, settled) : [];
      const pending = [...world.cluster.pending];
      return { found, settled, pending, movers: focus ? movers.filter((each) => focus.includes(each)) : movers };
    });
    if (seen.movers.length === 0) return seen.found;
    const apply = this.apply.bind(this);
    return acrossPlacements(
      { world, effort, rules, workloads: focus ?? world.cluster.workloads, apply, doubts: this.doubts },
      seen,
      seen.found,
    );
  }
}
