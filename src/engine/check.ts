import type { Cluster } from '../model/cluster.ts';
import type { Input, NotModelled } from '../model/document.ts';
import type { Workload } from '../model/pod.ts';
import { RULES } from '../rules/index.ts';
import type { Rule, RuleContext } from '../rules/rule.ts';
import { Scenarios } from '../rules/scenarios.ts';
import type { Progress } from '../rules/scenarios.ts';
import type { Effort } from '../simulate/explore.ts';
import { eachLanding } from '../simulate/landings.ts';
import { NOTHING } from '../simulate/run.ts';
import { assumeRunning, Settle, settling, trim } from '../simulate/settle.ts';
import type { Outcome, Stage } from '../simulate/stage.ts';
import { autoscaled } from './autoscalers.ts';
import { acrossLandings, countBySeverity, gather, inReportOrder, SEVERITIES, toFinding } from './findings.ts';
import type { Candidate, Finding } from './findings.ts';
import { API_VERSION, effortOf, prepare } from './prepare.ts';
import type { Coverage, Options, Prepared } from './prepare.ts';
import { annotatedWaivers, waive } from './waivers.ts';
import type { Waived, Waiver } from './waivers.ts';

export interface CheckOptions extends Options {
  waivers?: readonly Waiver[];
  onProgress?: Progress;
}

export interface Report {
  apiVersion: typeof API_VERSION;
  kind: 'Report';
  summary: { nodes: number; pods: number; workloads: number; errors: number; warnings: number; notes: number };
  findings: Finding[];
  coverage: Coverage;
  notModelled: NotModelled[];
  waived: Waived[];
  /** Remarks that do not change the verdict, such as a waiver without a reason. */
  notices: string[];
  /** How many findings a baseline held back, if there was one. */
  baselined?: number;
}

/** The steps that all the searches of one check share, and the least and most that one of them gets. */
const STEPS = { all: 120_000, least: 200, most: 20_000 };

/** Each search gets a share of what is left, so a cluster full of hard cases is still answered in seconds. */
function sharedEffort(options: Options, { nodes, workloads }: Cluster): Effort {
  const searches = Math.max(STEPS.all / STEPS.most, (2 * nodes.length + workloads.length) / 4);
  let left = STEPS.all;
  return {
    ...effortOf(options, 0),
    get steps() {
      return Math.max(STEPS.least, Math.floor(left / searches));
    },
    onSpent: (steps) => (left -= steps),
  };
}

export class Checker {
  readonly #prepared: Prepared;
  readonly #effort: Effort;
  readonly #progress: Progress;

  constructor(prepared: Prepared, options: CheckOptions) {
    this.#prepared = prepared;
    this.#effort = sharedEffort(options, prepared.world.cluster);
    this.#progress = options.onProgress ?? (() => {});
  }

  /** Applies the rules to the world as it stands. */
  apply(rules: readonly Rule[], settled: Outcome, focus?: Workload): Map<string, Candidate> {
    const { world, documents, platform } = this.#prepared;
    const effort = this.#effort;
    const workloads = focus ? [focus] : world.cluster.workloads;
    const scenarios = new Scenarios(world, effort, focus ? () => {} : this.#progress, focus && workloads);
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

  /** Applies the rules in each way that the stages can leave the cluster. `first` sees the one that `plan` shows. */
  overLandings(stages: readonly Stage[], first?: (settled: Outcome) => void, focus?: Workload): Map<string, Candidate> {
    const { world } = this.#prepared;
    const onPods = RULES.filter(({ needs }) => needs === 'pods');
    if (world.cluster.nodes.length === 0) {
      return world.trial(() => {
        assumeRunning(world);
        const found = this.apply(
          onPods.filter(({ withoutNodes }) => withoutNodes),
          NOTHING,
          focus,
        );
        first?.(NOTHING);
        return found;
      });
    }
    const landings: Map<string, Candidate>[] = [];
    this.#progress('Placing pods', 0, 1);
    const complete = eachLanding(world, stages, this.#effort, (settled) => {
      if (landings.push(this.apply(onPods, settled, focus)) === 1) first?.(settled);
    });
    return acrossLandings(landings, complete);
  }

  /** What goes wrong with each autoscaled workload at its minimum and at its maximum, with the others as they are. */
  atAutoscalerLimits(): [string, Candidate][] {
    const { world, documents } = this.#prepared;
    return autoscaled(documents, world).flatMap(({ workload, minimum, maximum }) =>
      Object.entries({ minimum, maximum }).flatMap(([limit, replicas]) => {
        if (replicas === workload.replicas) return [];
        const found = world.trial(() => {
          world.cluster.scale(workload, replicas);
          trim(world, workload);
          return this.overLandings([new Settle(world, [workload])], undefined, workload);
        });
        return [...found]
          .filter(([, { about }]) => about.ref === workload.ref)
          .map(([key, candidate]): [string, Candidate] => {
            return [
              key,
              { ...candidate, message: `At its autoscaler's ${limit} of ${replicas}: ${candidate.message}` },
            ];
          });
      }),
    );
  }
}

/** Places what is not placed, drains and loses each node, loses each zone, rolls each workload and applies every rule. */
export function check(input: Input, options: CheckOptions = {}): Report {
  const prepared = prepare(input, options);
  const { world, documents, coverage } = prepared;
  const { nodes, workloads } = world.cluster;
  const checker = new Checker(prepared, options);

  let once = new Map<string, Candidate>();
  let scaled: [string, Candidate][] = [];
  let pods = 0;
  let notModelled: NotModelled[] = [];
  const landed = checker.overLandings(settling(world), (settled) => {
    once = checker.apply(
      RULES.filter(({ needs }) => needs === 'objects' || (needs === 'nodes' && nodes.length > 0)),
      settled,
    );
    scaled = checker.atAutoscalerLimits();
    pods = world.cluster.podCount;
    notModelled = prepared.notModelled();
  });

  const found = new Map([...once, ...landed].map(([key, candidate]) => [key, toFinding(candidate)]));
  for (const [key, candidate] of scaled) {
    const [finding, known] = [toFinding(candidate), found.get(key)];
    if (!known || SEVERITIES.indexOf(finding.severity) < SEVERITIES.indexOf(known.severity)) found.set(key, finding);
  }
  const annotated = annotatedWaivers(documents, world);
  const { findings, waived } = waive(inReportOrder([...found.values()]), annotated.reasons, options.waivers ?? []);
  const owners = workloads.filter(({ ref }) => ref.kind !== 'Pod');
  return {
    apiVersion: API_VERSION,
    kind: 'Report',
    summary: {
      nodes: nodes.length,
      pods,
      workloads: owners.filter(({ controller }) => controller !== 'Unknown').length,
      ...countBySeverity(findings),
    },
    findings,
    coverage,
    notModelled,
    waived,
    notices: annotated.notices,
  };
}
