import { mkdirSync, writeFileSync } from 'node:fs';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { check, simulate } from '../../src/index.ts';
import type { SimulateOptions, Simulation } from '../../src/index.ts';
import { groupBy } from '../../src/model/collections.ts';
import { inputOf } from '../support/objects.ts';
import type { KubeObject } from './support/api.ts';
import { CRASHES, isolatedName } from './support/isolate.ts';
import { Lab } from './support/lab.ts';
import type { Experiment, Result } from './support/lab.ts';
import { SEED } from './support/random/dice.ts';
import { randomExperiment, sequelTo } from './support/random/experiment.ts';

const EXPERIMENTS = Array.from({ length: 150 }, (_, index) => randomExperiment(index));
const SEQUELS = EXPERIMENTS.map(sequelTo);
let kept = 0;
const KEPT = '.cache/disagreements';

function optionsOf({ id, disruptions, rollout }: Experiment): SimulateOptions {
  if (!disruptions) return { rollout: `${isolatedName(id, 'default')}/${rollout}` };
  return {
    disruptions: disruptions.map((step) => {
      if ('drain' in step) return { drain: isolatedName(id, step.drain) };
      return { lose: step.lose.includes('=') ? step.lose : isolatedName(id, step.lose) };
    }),
  };
}

function kindOf({ disruptions }: Experiment): string {
  return !disruptions ? 'rollouts' : 'drain' in disruptions[0]! ? 'drains' : 'losses';
}

/** Keeps the cluster of a failure, as the scheduler's ties make the next run's another. */
function keep(id: string, items: KubeObject[]): string {
  const file = `${KEPT}/${SEED}-${id}-${++kept}.json`;
  mkdirSync(KEPT, { recursive: true });
  writeFileSync(file, JSON.stringify({ apiVersion: 'v1', kind: 'List', items }));
  return file;
}

interface Round {
  dumps: Map<string, KubeObject[]>;
  results: Map<string, Result>;
  simulations: Map<string, Simulation>;
}

const rounds = new Map<Experiment[], Round>();
let lab: Lab;

beforeAll(async () => {
  lab = await Lab.start();
  await lab.install(EXPERIMENTS);
  for (const experiments of [EXPERIMENTS, SEQUELS]) {
    const dumps = new Map<string, KubeObject[]>();
    for (const { id } of experiments) dumps.set(id, await lab.dump(id));
    rounds.set(experiments, { dumps, results: await lab.run(experiments), simulations: new Map() });
  }
  await lab.stop();
  for (const [experiments, { dumps, simulations }] of rounds) {
    for (const each of experiments) simulations.set(each.id, simulate(inputOf(dumps.get(each.id)!), optionsOf(each)));
  }
}, 1_800_000);

afterAll(() => lab?.stop());

describe.each([
  { start: 'a settled cluster', experiments: EXPERIMENTS },
  { start: 'what that left', experiments: SEQUELS },
])(`simulate against the real controllers, seed ${SEED}, from $start`, ({ experiments }) => {
  let { dumps, results, simulations } = {} as Round;
  beforeAll(() => void ({ dumps, results, simulations } = rounds.get(experiments)!));

  const proved = () => experiments.filter(({ id }) => simulations.get(id)!.certainty === 'always');

  test('no verdict marked always differs', () => {
    const differences = proved().flatMap((experiment) => {
      const { id } = experiment;
      const { completes, pendingAfter } = simulations.get(id)!;
      const real = results.get(id)!;
      if (completes === real.completes && pendingAfter === real.pendingAfter) return [];
      const said = { completes, pendingAfter };
      return [JSON.stringify({ file: keep(id, dumps.get(id)!), ...optionsOf(experiment), said, real })];
    });
    expect(differences).toEqual([]);
  });

  test('a verdict marked sometimes is no better than the real run', () => {
    const badness = ({ completes, pendingAfter }: Result) => (completes ? 0 : 1000) + pendingAfter;
    const tooHopeful = experiments
      .filter(({ id }) => simulations.get(id)!.certainty === 'sometimes')
      .filter(({ id }) => badness(simulations.get(id)!) < badness(results.get(id)!));
    const described = ({ id }: Experiment) => ({ file: keep(id, dumps.get(id)!), real: results.get(id) });
    expect(tooHopeful.map((each) => JSON.stringify({ ...described(each), ...optionsOf(each) }))).toEqual([]);
  });

  test('at least 90% are marked always, and each kind of scenario ends both well and badly', () => {
    const endsBadly = ({ id }: Experiment) => {
      const { completes, pendingAfter } = results.get(id)!;
      return (
        !completes || pendingAfter > dumps.get(id)!.filter(({ kind, spec }) => kind === 'Pod' && !spec.nodeName).length
      );
    };
    for (const [kind, own] of groupBy(experiments, kindOf)) {
      const failing = own.filter(endsBadly).length;
      const marked = (certainty: string) => own.filter(({ id }) => simulations.get(id)!.certainty === certainty).length;
      const certainties = ['always', 'sometimes', 'unknown'].map((each) => `${marked(each)} ${each}`).join(', ');
      console.info(`${own.length} ${kind}, of which ${failing} hang or strand a pod: ${certainties}`);
      expect(failing).toBeGreaterThan(0);
      expect(failing).toBeLessThan(own.length);
    }
    expect(proved().length / experiments.length).toBeGreaterThanOrEqual(0.9);
  });

  test('check reports what simulate proves, and nothing that it disproves', () => {
    const conflicts = proved().flatMap((experiment) => {
      const { id, rollout } = experiment;
      const [step, ...later] = optionsOf(experiment).disruptions ?? [];
      if (later.length > 0) return [];
      const dump = dumps.get(id)!;
      const simulation = simulations.get(id)!;
      const { findings } = check(inputOf(dump));
      const pods = dump.filter(({ kind }) => kind === 'Pod');
      const waiting = pods.filter(({ spec }) => !spec.nodeName);
      const reports = (rule: string, node: string) =>
        findings.some((finding) => finding.rule === rule && finding.nodes.includes(node));
      const agreements: Record<string, boolean> = {};
      if (!step) {
        // Pods that wait or crash already are not the next rollout's fault.
        const isOwn = ({ metadata }: KubeObject) => metadata.labels?.app === rollout;
        const ailing = [...waiting, ...pods.filter(({ metadata }) => metadata.annotations?.[CRASHES])].some(isOwn);
        const stalls = findings.some(({ rule, object }) => rule === 'rollout-stalls' && object.name === rollout);
        agreements['rollout-stalls'] = ailing || stalls === !simulation.completes;
      } else if ('drain' in step) {
        // check leaves a dead node undrained.
        if (dump.find(({ metadata }) => metadata.name === step.drain)!.status.conditions[0].status !== 'True')
          return [];
        const strands = simulation.findings.some(({ rule }) => rule === 'drain-strands');
        agreements['drain-blocked'] = reports('drain-blocked', step.drain) === !simulation.completes;
        agreements['drain-strands'] = !simulation.completes || reports('drain-strands', step.drain) === strands;
      } else if (!step.lose.includes('=')) {
        const short = simulation.findings.some(
          ({ rule, severity }) => rule === 'no-failover-room' && severity !== 'note',
        );
        const named = findings.some(
          ({ rule, message }) => rule === 'no-failover-room' && message.includes(`Losing ${step.lose} `),
        );
        agreements['no-failover-room'] = short || !named;
      }
      const rules = Object.keys(agreements).filter((rule) => !agreements[rule]);
      return rules.map((rule) => JSON.stringify({ file: keep(id, dump), ...optionsOf(experiment), rule }));
    });
    expect(conflicts).toEqual([]);
  });
});
