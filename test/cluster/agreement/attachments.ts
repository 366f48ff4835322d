/** Compares `simulate` with the real attach-detach controller on drains and rollouts of pods with volumes. */
import { simulate } from '../../../src/index.ts';
import type { SimulateOptions, Simulation } from '../../../src/index.ts';
import { inputOf } from '../../support/objects.ts';
import type { KubeObject } from '../support/api.ts';
import { CSI_DRIVERS } from '../support/attacher.ts';
import { Lab } from '../support/lab.ts';
import type { Result } from '../support/lab.ts';
import { attachmentExperiment } from '../support/random/attachment-experiment.ts';
import { indexes } from './comparison.ts';
import type { Case, Comparison, Settings } from './comparison.ts';
import { ending, isRefuted, optionsOf } from './disruptions.ts';

const EXPERIMENTS = 80;

/** `unstarted` says whether a new pod was left on a node without its volume. `waiting` names the workloads of all such pods. */
type Recorded = { options: SimulateOptions; real: Result; unstarted: boolean; waiting: string[] };

async function record({ seed, size }: Settings): Promise<Case<Recorded>[]> {
  const experiments = indexes(EXPERIMENTS, size).map((index) => attachmentExperiment(seed, index));
  const lab = await Lab.start({ attaches: true });
  try {
    await lab.install(experiments);
    const dumps = await Promise.all(experiments.map(({ id }) => lab.dump(id)));
    const results = await lab.run(experiments);
    const cases = experiments.map(async (experiment, at) => {
      const { id } = experiment;
      const items = [...dumps[at]!, ...CSI_DRIVERS];
      const isNew = ({ metadata }: KubeObject) => items.every((each) => each.metadata.uid !== metadata.uid);
      const stuck = (await lab.pods(id)).filter((pod) => pod.spec.nodeName && pod.status.phase === 'Pending');
      const [unstarted, waiting] = [stuck.some(isNew), stuck.map(({ metadata }) => metadata.labels!['app']!)];
      return { id, items, recorded: { options: optionsOf(experiment), real: results.get(id)!, unstarted, waiting } };
    });
    return await Promise.all(cases);
  } finally {
    await lab.stop();
  }
}

/** A drain completes even if a replacement never starts, so its findings have to tell. */
function drainDifferences({ findings, completes, certainty }: Simulation, { unstarted, waiting }: Recorded): string[] {
  const told = findings.filter(({ message }) => message.includes('Multi-Attach'));
  // A finding is about a workload. Of its pods that wait for one volume, any may get it.
  if (told.some((each) => each.certainty === 'always' && !waiting.includes(each.object.name)))
    return ['Stowage says that a pod always waits for its volume, and none of that workload did'];
  const missed =
    unstarted && completes && certainty === 'always' && !findings.some(({ rule }) => rule === 'drain-strands');
  return missed ? ['a replacement waits for its volume, and Stowage does not say so'] : [];
}

function compare(each: Case<Recorded>) {
  const { options, real } = each.recorded;
  const simulation = simulate(inputOf(each.items), options);
  const { certainty } = simulation;
  const differences = [
    ...(isRefuted(simulation, real)
      ? [`Stowage says that it ${certainty} ${ending(simulation)}, and the real run ${ending(real)}`]
      : []),
    ...(options.disruptions ? drainDifferences(simulation, each.recorded) : []),
  ];
  return { ...each, certainty, differences };
}

export const attachments: Comparison<Recorded> = {
  name: 'attachments',
  replay: (saved) => compare(saved).differences,
  async run(settings) {
    const cases = (await record(settings)).map(compare);
    const marked = (certainty: string) => cases.filter((each) => each.certainty === certainty).length;
    const disagreements = cases.filter(({ differences }) => differences.length > 0);
    const waiting = cases.filter(({ recorded }) => recorded.unstarted).length;
    const verdicts = ['always', 'sometimes', 'unknown'].map((certainty) => `${marked(certainty)} ${certainty}`);
    return {
      figures: [
        `${cases.length} drains and rollouts with volumes: ${verdicts.join(', ')} (${disagreements.length} wrong); in ${waiting} a new pod waits for its volume`,
      ],
      disagreements,
      gaps: [
        ...(waiting === 0 ? ['no pod waits for a volume'] : []),
        ...(marked('unknown') > 0.1 * cases.length ? ['under 90% are decided'] : []),
      ],
    };
  },
};
