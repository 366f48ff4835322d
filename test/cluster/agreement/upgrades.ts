/** Compares `simulate --upgrade` with a script that carries out each procedure with the real `kubectl drain`. */
import { simulateUpgrade } from '../../../src/index.ts';
import { compareText, groupBy } from '../../../src/model/collections.ts';
import { inputOf, node, ZONE } from '../../support/objects.ts';
import { type KubeObject, ref } from '../support/api.ts';
import { isolate, isolatedName } from '../support/isolate.ts';
import { type Experiment, Lab, type Result } from '../support/lab.ts';
import { randomExperiment } from '../support/random/experiment.ts';
import { type Case, type Comparison, indexes, type Settings } from './comparison.ts';
import { ending, isRefuted } from './disruptions.ts';

const EXPERIMENTS = 36;
const STRATEGIES = ['InPlace', 'Surge', 'BlueGreen'] as const;

type Strategy = (typeof STRATEGIES)[number];
type Recorded = { strategy: Strategy; real: Result };

interface Trial extends Experiment {
  strategy: Strategy;
  /** The old nodes, in the order in which the script takes them. */
  old: { name: string; zone: string }[];
  stopped?: boolean;
}

const member = (name: string, zone: string) =>
  node(name, { zone, cpu: '2', labels: { pool: 'all', ...(zone === 'a' && { disk: 'ssd' }) } });

/** Without tolerations, as how often a drain meets a pod that returns is a matter of scores and timing. */
function trialOf(seed: number, index: number): Trial {
  const { id, objects: given } = randomExperiment(seed, 9000 + index);
  const objects = given.map((each) =>
    each.kind === 'Node' ? member(each.metadata.name, each.metadata.labels[ZONE]) : each,
  );
  for (const { kind, spec } of objects) if (kind !== 'DaemonSet') delete spec?.template?.spec.tolerations;
  const old = objects
    .filter(({ kind }) => kind === 'Node')
    .map(({ metadata: { name, labels } }) => ({ name, zone: labels[ZONE] }));
  return { id, objects, strategy: STRATEGIES[index % 3]!, old: old.sort((a, b) => compareText(a.name, b.name)) };
}

class Script {
  private readonly lab: Lab;

  constructor(lab: Lab) {
    this.lab = lab;
  }

  async run(trials: Trial[]): Promise<void> {
    const blueGreen = trials.filter(({ strategy }) => strategy === 'BlueGreen');
    await Promise.all(blueGreen.flatMap((each) => each.old.map(({ name }) => this.cordon(each, name, true))));
    await this.lab.addNodes(blueGreen.flatMap((each) => each.old.flatMap((_, at) => this.replacement(each, at))));
    for (let at = 0; ; at++) {
      const going = trials.filter(({ stopped, old }) => !stopped && old[at]);
      if (going.length === 0) break;
      await this.lab.addNodes(going.flatMap((each) => (each.strategy === 'Surge' ? this.replacement(each, at) : [])));
      await this.drain(going, at);
      await Promise.all(going.filter(({ stopped }) => !stopped).map((each) => this.finish(each, at)));
      await this.lab.settle();
    }
  }

  private replacement({ id, old }: Trial, at: number): KubeObject[] {
    return isolate(id, [member(`new${at}`, old[at]!.zone)]).filter(({ kind }) => kind === 'Node');
  }

  private cordon({ id }: Trial, name: string, unschedulable: boolean) {
    return this.lab.plane.api.patch(ref('v1', 'Node', isolatedName(id, name)), { spec: { unschedulable } });
  }

  private podsOn({ id }: Trial, name: string) {
    return this.lab.plane.api.list('v1', 'Pod', { fieldSelector: `spec.nodeName=${isolatedName(id, name)}` });
  }

  /** Each attempt is short, and the cluster comes to rest between them. A drain hangs if an attempt from rest evicts nothing. */
  private async drain(trials: Trial[], at: number): Promise<void> {
    const left = async (each: Trial) =>
      (await this.podsOn(each, each.old[at]!.name)).filter(
        ({ metadata }) => metadata.ownerReferences?.[0].kind !== 'DaemonSet',
      ).length;
    const attempt = async (each: Trial) => {
      const before = await left(each);
      const name = isolatedName(each.id, each.old[at]!.name);
      await this.lab.plane.kubectl(['drain', name, '--ignore-daemonsets', '--force', '--timeout=4s']);
      return before;
    };
    for (let going = trials; going.length > 0;) {
      const before: number[] = [];
      for (let from = 0; from < going.length; from += 12)
        before.push(...(await Promise.all(going.slice(from, from + 12).map(attempt))));
      await this.lab.settle();
      const after = await Promise.all(going.map(left));
      for (const [index, each] of going.entries()) each.stopped = after[index]! > 0 && after[index] === before[index];
      going = going.filter(({ stopped }, index) => !stopped && after[index]! > 0);
    }
  }

  private async finish(trial: Trial, at: number): Promise<void> {
    const { api } = this.lab.plane;
    const { id, strategy, old } = trial;
    if (strategy === 'InPlace') return this.cordon(trial, old[at]!.name, false);
    for (const { name } of strategy === 'Surge' ? [old[at]!] : at === old.length - 1 ? old : []) {
      await api.delete(ref('v1', 'Node', isolatedName(id, name)));
      // The pod garbage collector would take a minute.
      const pinned = (await this.lab.pods(id)).filter(({ spec }) =>
        JSON.stringify([spec.nodeName, spec.affinity]).includes(`"${isolatedName(id, name)}"`),
      );
      for (const pod of pinned) await api.fetch('DELETE', `${await api.pathOf(pod)}?gracePeriodSeconds=0`);
    }
  }
}

async function record({ seed, size }: Settings): Promise<Case<Recorded>[]> {
  const trials = indexes(EXPERIMENTS, size).map((index) => trialOf(seed, index));
  const lab = await Lab.start();
  try {
    await lab.install(trials);
    const dumps = await Promise.all(trials.map(({ id }) => lab.dump(id)));
    await new Script(lab).run(trials);
    const cases = trials.map(async ({ id, strategy, stopped }, at) => {
      const pendingAfter = (await lab.pods(id)).filter(({ spec }) => !spec.nodeName).length;
      return { id, items: dumps[at]!, recorded: { strategy, real: { completes: !stopped, pendingAfter } } };
    });
    return await Promise.all(cases);
  } finally {
    await lab.stop();
  }
}

function compare(each: Case<Recorded>) {
  const { strategy, real } = each.recorded;
  const spec = { nodes: { matchLabels: { pool: 'all' } }, upgrade: { strategy } };
  const simulation = simulateUpgrade(
    inputOf([each.items, { apiVersion: 'stowage.dev/v1', kind: 'NodeGroup', metadata: { name: 'all' }, spec }]),
  );
  const { certainty } = simulation.upgrade;
  const isWrong =
    (simulation.certainty === 'always' && isRefuted(simulation, real)) ||
    (certainty === 'always' && simulation.completes !== real.completes);
  return {
    ...each,
    certainty,
    differences: isWrong ? [`Stowage says that it always ${ending(simulation)}, and the real run ${ending(real)}`] : [],
  };
}

export const upgrades: Comparison<Recorded> = {
  name: 'upgrades',
  replay: (saved) => compare(saved).differences,
  async run(settings) {
    const cases = (await record(settings)).map(compare);
    const figures = [...groupBy(cases, ({ recorded }) => recorded.strategy)].map(([strategy, own]) => {
      const [sure, wrong] = [
        own.filter(({ certainty }) => certainty === 'always'),
        own.filter(({ differences }) => differences.length > 0),
      ];
      return `${own.length} upgrades by ${strategy}: ${sure.length} always (${wrong.length} wrong); ${own.filter(({ recorded }) => !recorded.real.completes).length} stop`;
    });
    return { figures, disagreements: cases.filter(({ differences }) => differences.length > 0), gaps: [] };
  },
};
