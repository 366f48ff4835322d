/** Compares `simulate` with the real scheduler and controllers, where a stand-in for the autoscaler creates exactly `nodesAdded`. */
import { plan, simulate } from '../../../src/index.ts';
import { groupBy } from '../../../src/model/collections.ts';
import { HOST, inputOf, node } from '../../support/objects.ts';
import type { KubeObject } from '../support/api.ts';
import { isolate, SCENARIO } from '../support/isolate.ts';
import { type Experiment, Lab } from '../support/lab.ts';
import { Dice } from '../support/random/dice.ts';
import { randomExperiment } from '../support/random/experiment.ts';
import { type Case, type Comparison, indexes, type Settings } from './comparison.ts';
import { compare, figuresOf, kindOf, optionsOf, type Recorded } from './disruptions.ts';

const EXPERIMENTS = 120;

const member = (name: string, zone: string | null) =>
  node(name, { zone, cpu: '1500m', labels: zone === 'a' ? { disk: 'ssd' } : {} });

/** One step on small nodes that are alike within each zone. */
function experimentOf(seed: number, index: number): Experiment {
  const { objects, disruptions, ...rest } = randomExperiment(seed, 6000 + index);
  const small = (each: KubeObject) => member(each.metadata.name, each.metadata.labels['topology.kubernetes.io/zone']);
  return {
    ...rest,
    objects: objects.map((each) => (each.kind === 'Node' ? small(each) : each)),
    disruptions: disruptions?.slice(0, 1),
  };
}

function withGroup(id: string, items: KubeObject[], maxCount: number): KubeObject[] {
  const spec = { nodes: { matchLabels: { [SCENARIO]: id } }, maxCount };
  return [...items, { apiVersion: 'stowage.dev/v1', kind: 'NodeGroup', metadata: { name: `${id}-group` }, spec }];
}

function nodesLike(id: string, added: readonly { name: string; zone: string | null }[] = []): KubeObject[] {
  const nodes = added.map(({ name, zone }) => member(name, zone));
  const own = isolate(id, nodes).filter(({ kind }) => kind === 'Node');
  for (const [at, { metadata }] of own.entries()) metadata.labels[HOST] = metadata.name = added[at]!.name;
  return own;
}

async function record({ seed, size }: Settings): Promise<Case<Recorded>[]> {
  const experiments = indexes(EXPERIMENTS, size).map((index) => experimentOf(seed, index));
  const lab = await Lab.start();
  const dumps = () =>
    Promise.all(
      experiments.map(async ({ id }, at) =>
        withGroup(id, await lab.dump(id), new Dice(seed, 400_000 + at).pick([5, 6, 20, 20])),
      ),
    );
  try {
    await lab.install(experiments);
    // The pods that are Pending from the start get their nodes first.
    const first = (await dumps()).flatMap((items, at) =>
      nodesLike(experiments[at]!.id, plan(inputOf(items)).nodesAdded),
    );
    await lab.addNodes(first);
    const before = await dumps();
    const supplied = experiments.map((each, at) => ({
      ...each,
      nodesAdded: nodesLike(each.id, simulate(inputOf(before[at]!), optionsOf(each)).nodesAdded),
    }));
    const results = await lab.run(supplied);
    return supplied.map((each, at) => ({
      id: each.id,
      items: before[at]!,
      recorded: {
        round: each.nodesAdded.length > 0 ? 'added' : 'none',
        options: optionsOf(each),
        real: results.get(each.id)!,
      },
    }));
  } finally {
    await lab.stop();
  }
}

export const scaleUps: Comparison<Recorded> = {
  name: 'scale-ups',
  replay: (saved) => compare(saved).differences,
  async run(settings) {
    const cases = (await record(settings)).map(compare);
    const grown = cases.filter(({ recorded }) => recorded.round === 'added');
    return {
      figures: [
        ...[...groupBy(cases, kindOf)].map(([what, own]) => figuresOf(`${what} with an autoscaler`, own)),
        figuresOf('of them that add a node', grown),
      ],
      disagreements: cases.filter(({ differences }) => differences.length > 0),
      gaps: grown.length < cases.length / 10 ? ['under a tenth of the scenarios add a node'] : [],
    };
  },
};
