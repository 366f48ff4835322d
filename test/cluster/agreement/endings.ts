/** Compares `simulate` with the real controllers on Jobs, bare pods, finalizers and paused Deployments. */
import { simulate } from '../../../src/index.ts';
import type { SimulateOptions, Simulation } from '../../../src/index.ts';
import { FINALIZER } from '../../support/endings.ts';
import { inputOf } from '../../support/objects.ts';
import type { KubeObject } from '../support/api.ts';
import { hasFailed, Lab } from '../support/lab.ts';
import type { Result } from '../support/lab.ts';
import { endingExperiment } from '../support/random/ending-experiment.ts';
import type { EndingExperiment } from '../support/random/ending-experiment.ts';
import { indexes, SAMPLE } from './comparison.ts';
import type { Case, Comparison, Settings } from './comparison.ts';
import { ending, isRefuted, optionsOf } from './disruptions.ts';

const EXPERIMENTS = 80;

/** `lost` names the Jobs that failed and the bare pods that are gone. */
type Recorded = { options: SimulateOptions; real: Result; lost: string[] };

async function disturb(lab: Lab, { id, holds, pauses, finishes }: EndingExperiment): Promise<void> {
  const { api } = lab.plane;
  const objects = await lab.dump(id);
  const podsOf = (app: string | undefined) =>
    objects.filter(
      ({ kind, metadata, spec }) => app && kind === 'Pod' && metadata.labels?.app === app && spec.nodeName,
    );
  for (const pod of podsOf(holds).slice(0, 1)) {
    await api.patch(pod, { metadata: { finalizers: [FINALIZER] } });
    await api.delete(pod);
  }
  for (const pod of podsOf(finishes)) await lab.plane.kubelet!.end(pod, 0);
  const paused = objects.find(({ kind, metadata }) => kind === 'Deployment' && metadata.name === pauses);
  if (paused) await api.patch(paused, { spec: { paused: true } });
}

function lostBetween(before: KubeObject[], after: KubeObject[]): string[] {
  const bare = before.filter(
    ({ kind, metadata, spec }) => kind === 'Pod' && !metadata.ownerReferences && spec.nodeName,
  );
  return [
    ...after.filter((object) => object.kind === 'Job' && hasFailed(object)),
    ...bare.filter(({ metadata }) => after.every((each) => each.metadata.uid !== metadata.uid)),
  ].map(({ metadata }) => metadata.name);
}

async function record({ seed, size }: Settings): Promise<Case<Recorded>[]> {
  // A Job waits 10 s before it replaces one failed pod, and 20 s after two. The sample has no time for that.
  const sampled = indexes(EXPERIMENTS, SAMPLE.size).length;
  const experiments = indexes(EXPERIMENTS, size).map((index) => endingExperiment(seed, index, index < sampled ? 1 : 2));
  const lab = await Lab.start({ jobs: true });
  try {
    await lab.install(experiments);
    await Promise.all(experiments.map((experiment) => disturb(lab, experiment)));
    await lab.settle();
    const dumps = await Promise.all(experiments.map(({ id }) => lab.dump(id)));
    const results = await lab.run(experiments);
    const cases = experiments.map(async (experiment, at) => {
      const { id } = experiment;
      const lost = lostBetween(dumps[at]!, await lab.dump(id));
      return { id, items: dumps[at]!, recorded: { options: optionsOf(experiment), real: results.get(id)!, lost } };
    });
    return await Promise.all(cases);
  } finally {
    await lab.stop();
  }
}

function lossDifferences({ findings }: Simulation, lost: string[]): string[] {
  const told = findings.filter(({ rule }) => rule === 'pod-lost');
  const wrong = told.filter(({ certainty, object }) => certainty === 'always' && !lost.includes(object.name));
  const missed = lost.filter((name) => told.every(({ object }) => object.name !== name));
  return [
    ...wrong.map(({ object }) => `Stowage says that ${object.name} is always lost, and it was not`),
    ...missed.map((name) => `${name} was lost, and Stowage does not say so`),
  ];
}

function compare(each: Case<Recorded>) {
  const { options, real, lost } = each.recorded;
  const simulation = simulate(inputOf(each.items), options);
  const { certainty } = simulation;
  const differences = [
    ...(isRefuted(simulation, real)
      ? [`Stowage says that it ${certainty} ${ending(simulation)}, and the real run ${ending(real)}`]
      : []),
    ...lossDifferences(simulation, lost),
  ];
  return { ...each, certainty, differences };
}

export const endings: Comparison<Recorded> = {
  name: 'endings',
  replay: (saved) => compare(saved).differences,
  async run(settings) {
    const cases = (await record(settings)).map(compare);
    const marked = (certainty: string) => cases.filter((each) => each.certainty === certainty).length;
    const disagreements = cases.filter(({ differences }) => differences.length > 0);
    const losing = cases.filter(({ recorded }) => recorded.lost.length > 0).length;
    const hanging = cases.filter(({ recorded }) => !recorded.real.completes).length;
    const verdicts = ['always', 'sometimes', 'unknown'].map((certainty) => `${marked(certainty)} ${certainty}`);
    return {
      figures: [
        `${cases.length} drains and rollouts with Jobs and finalizers: ${verdicts.join(', ')} (${disagreements.length} wrong); ${losing} lose a pod, ${hanging} hang`,
      ],
      disagreements,
      gaps: [
        ...(losing === 0 ? ['no pod is lost'] : []),
        ...(hanging === 0 ? ['nothing hangs'] : []),
        ...(marked('unknown') > 0.1 * cases.length ? ['under 90% are decided'] : []),
      ],
    };
  },
};
