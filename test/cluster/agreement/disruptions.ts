/** Compares `simulate` with the real controllers on drains, rollouts and losses. */
import { simulate } from '../../../src/index.ts';
import type { SimulateOptions, Simulation } from '../../../src/index.ts';
import { groupBy } from '../../../src/model/collections.ts';
import { inputOf } from '../../support/objects.ts';
import { isolatedName } from '../support/isolate.ts';
import { Lab } from '../support/lab.ts';
import type { Experiment, Result } from '../support/lab.ts';
import { randomExperiment, sequelTo } from '../support/random/experiment.ts';
import { conflictingRules } from './check-conflicts.ts';
import { indexes } from './comparison.ts';
import type { Case, Comparison, Settings } from './comparison.ts';

const EXPERIMENTS = 150;

export type Recorded = { round: string; options: SimulateOptions; real: Result; lowest?: Record<string, number> };
type Compared = ReturnType<typeof compare>;

export function optionsOf({ id, disruptions, rollout }: Experiment): SimulateOptions {
  if (!disruptions) return { rollout: `${isolatedName(id, 'default')}/${rollout}` };
  return {
    disruptions: disruptions.map((step) => {
      if ('drain' in step) return { drain: isolatedName(id, step.drain) };
      return { lose: step.lose.includes('=') ? step.lose : isolatedName(id, step.lose) };
    }),
  };
}

async function record({ seed, size }: Settings): Promise<Case<Recorded>[]> {
  const first = indexes(EXPERIMENTS, size).map((index) => randomExperiment(seed, index));
  const second = first.map((experiment, index) => sequelTo(experiment, seed, index));
  const cases: Case<Recorded>[] = [];
  const lab = await Lab.start();
  try {
    await lab.install(first);
    for (const [round, experiments] of Object.entries({ first, second })) {
      const dumps = await Promise.all(experiments.map(({ id }) => lab.dump(id)));
      const results = await lab.run(experiments);
      for (const [at, experiment] of experiments.entries()) {
        const lowest = lab.readyPods.lowestIn(isolatedName(experiment.id, 'default'));
        const recorded = { round, options: optionsOf(experiment), real: results.get(experiment.id)!, lowest };
        cases.push({ id: `${round}-${experiment.id}`, items: dumps[at]!, recorded });
      }
    }
    return cases;
  } finally {
    await lab.stop();
  }
}

const badness = ({ completes, pendingAfter }: Result) => (completes ? 0 : 1000) + pendingAfter;
export const ending = ({ completes, pendingAfter }: Result) =>
  `${completes ? 'completes' : 'hangs'} with ${pendingAfter} Pending`;

/** `always` must equal the real run. `sometimes` shows the worst run found, so the real run must be no worse. */
export function isRefuted(simulation: Simulation, real: Result): boolean {
  if (simulation.certainty === 'always') return ending(simulation) !== ending(real);
  return simulation.certainty === 'sometimes' && badness(simulation) < badness(real);
}

/** The workloads of which a watch saw fewer Ready pods than `lowest`. */
function dipsBelow({ impact }: Simulation, seen: Record<string, number> = {}): string[] {
  return Object.entries(seen).flatMap(([app, real]) => {
    const lowest = impact.find(({ object }) => object.name === app)?.lowest ?? 'all';
    return lowest === 'all' || real < lowest
      ? `Stowage says that ${app} keeps ${lowest} Ready pods, and it had ${real}`
      : [];
  });
}

export function compare(each: Case<Recorded>) {
  const { options, real } = each.recorded;
  const simulation = simulate(inputOf(each.items), options);
  const { certainty } = simulation;
  const refuted = isRefuted(simulation, real);
  const rules = certainty === 'always' ? conflictingRules(each.items, options, simulation) : [];
  const differences = [
    ...(refuted ? [`Stowage says that it ${certainty} ${ending(simulation)}, and the real run ${ending(real)}`] : []),
    ...dipsBelow(simulation, each.recorded.lowest),
    ...rules.map((rule) => `check and simulate differ on ${rule}`),
  ];
  return { ...each, certainty, refuted, differences };
}

export function kindOf({ recorded: { options } }: Compared): string {
  const step = options.disruptions?.[0];
  return !step ? 'rollouts' : 'drain' in step ? 'drains' : 'losses';
}

export function endsBadly({ items, recorded: { real } }: Compared): boolean {
  return (
    !real.completes || real.pendingAfter > items.filter(({ kind, spec }) => kind === 'Pod' && !spec.nodeName).length
  );
}

export const marked = (cases: Compared[], certainty: string) => cases.filter((each) => each.certainty === certainty);

export function figuresOf(what: string, cases: Compared[]): string {
  const verdicts = ['always', 'sometimes'].map((certainty) => {
    const own = marked(cases, certainty);
    return `${own.length} ${certainty} (${own.filter(({ refuted }) => refuted).length} wrong)`;
  });
  const failing = `${cases.filter(endsBadly).length} hang or strand a pod`;
  return `${cases.length} ${what}: ${verdicts.join(', ')}, ${marked(cases, 'unknown').length} unknown; ${failing}`;
}

export const disruptions: Comparison<Recorded> = {
  name: 'disruptions',
  replay: (saved) => compare(saved).differences,
  async run(settings) {
    const cases = (await record(settings)).map(compare);
    const kinds = [...groupBy(cases, kindOf)];
    const rounds = [...groupBy(cases, ({ recorded }) => `scenarios of the ${recorded.round} round`)];
    return {
      figures: [
        ...[...kinds, ...rounds].map(([what, own]) => figuresOf(what, own)),
        `${cases.flatMap(({ recorded }) => Object.keys(recorded.lowest!)).length} workloads lost a Ready pod, and were held to \`lowest\``,
      ],
      disagreements: cases.filter(({ differences }) => differences.length > 0),
      gaps: [
        ...kinds.filter(([, own]) => new Set(own.map(endsBadly)).size < 2).map(([what]) => `the ${what} all end alike`),
        ...rounds
          .filter(([, own]) => marked(own, 'always').length < 0.9 * own.length)
          .map(([what]) => `under 90% of the ${what} are marked always`),
      ],
    };
  },
};
