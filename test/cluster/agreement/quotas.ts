/** Compares `simulate` with the real admission plugin and controllers on drains and rollouts under ResourceQuotas. */
import { groupBy } from '../../../src/model/collections.ts';
import { amountOf } from '../../../src/model/quantity.ts';
import { quotaUnit } from '../../../src/model/quota-usage.ts';
import { prepare } from '../../../src/prepare/prepare.ts';
import { inputOf, quota } from '../../support/objects.ts';
import type { KubeObject } from '../support/api.ts';

import { isolatedName } from '../support/isolate.ts';
import { type Experiment, Lab } from '../support/lab.ts';
import { Dice } from '../support/random/dice.ts';
import { randomExperiment } from '../support/random/experiment.ts';
import { until } from '../support/until.ts';
import { type Case, type Comparison, indexes, type Settings } from './comparison.ts';
import { compare, endsBadly, figuresOf, kindOf, marked, optionsOf, type Recorded } from './disruptions.ts';

const EXPERIMENTS = 100;

/** Two drains for each three rollouts, and limits on half of the containers. */
function experimentOf(seed: number, index: number): Experiment {
  const dice = new Dice(seed, 200_000 + index);
  const experiment = randomExperiment(seed, 3000 + 3 * index + Number(index % 5 >= 2));
  for (const { spec } of experiment.objects)
    for (const { resources } of spec?.template?.spec.containers ?? [])
      resources.limits = dice.maybe(70, () => ({ cpu: '1' }));
  return experiment;
}

function randomSpec(dice: Dice, id: string) {
  const name = dice.pick(['pods', 'pods', 'count/pods', 'cpu', 'requests.cpu', 'requests.cpu', 'limits.cpu']);
  const urgent = {
    scopeName: 'PriorityClass',
    operator: dice.pick(['In', 'NotIn']),
    values: [isolatedName(id, 'urgent')],
  };
  const scope = dice.pick([
    { scopes: ['NotTerminating'] },
    { scopes: ['NotBestEffort'] },
    { scopeSelector: { matchExpressions: [urgent] } },
  ]);
  return quota({ [name]: '1000' }, dice.chance(25) && name !== 'count/pods' ? scope : {});
}

/** Puts a running namespace under a quota that is overdrawn, full or nearly so. Some then get a replica more. */
async function impose({ plane: { api } }: Lab, { id }: Experiment, dice: Dice): Promise<void> {
  const namespace = isolatedName(id, 'default');
  const written = { ...randomSpec(dice, id), metadata: { name: 'team', namespace } };
  const [name] = Object.keys(written.spec.hard) as [string];
  await api.create(written);
  const used = amountOf(quotaUnit(name), await until(async () => (await api.get(written))!.status?.used?.[name]));
  const spare = dice.pick([-1, 0, 0, 0, 1, 1, 3]);
  const hard = name.endsWith('cpu') ? `${Math.max(0, used + spare * 400)}m` : String(Math.max(0, used + spare));
  const { spec } = await api.patch(written, { spec: { hard: { [name]: hard } } });
  await until(async () => (await api.get(written))!.status.hard[name] === spec.hard[name]);
  const [grown] = dice.chance(15) ? await api.list('apps/v1', 'Deployment', { namespace }) : [];
  if (grown) await api.patch(grown, { spec: { replicas: grown.spec.replicas + 1 } });
}

async function record({ seed, size }: Settings): Promise<Case<Recorded>[]> {
  const experiments = indexes(EXPERIMENTS, size).map((index) => experimentOf(seed, index));
  const lab = await Lab.start({ quotas: true });
  try {
    await lab.install(experiments);
    await Promise.all(experiments.map((each, at) => impose(lab, each, new Dice(seed, 300_000 + at))));
    await lab.settle();
    const dumps = await Promise.all(experiments.map(({ id }) => lab.dump(id)));
    const results = await lab.run(experiments);
    return experiments.map((each, at) => ({
      id: each.id,
      items: dumps[at]!,
      recorded: { round: 'first', options: optionsOf(each), real: results.get(each.id)! },
    }));
  } finally {
    await lab.stop();
  }
}

/** Where the use that Stowage counts from the objects alone differs from the quota controller's. */
function miscounts(items: KubeObject[]): string[] {
  const { status } = items.find(({ kind }) => kind === 'ResourceQuota')!;
  const { world } = prepare(
    inputOf(items.map((item) => (item.kind === 'ResourceQuota' ? { ...item, status: {} } : item))),
  );
  return [...world.cluster.quotas.values()]
    .flatMap(({ limits }) => limits)
    .filter(({ name, used }) => used !== amountOf(quotaUnit(name), status.used[name]))
    .map(({ name, used }) => `Stowage counts ${used} of ${name}, and Kubernetes ${status.used[name]}`);
}

function compareWithUse(each: Case<Recorded>) {
  const compared = compare(each);
  return { ...compared, differences: [...compared.differences, ...miscounts(each.items)] };
}

export const quotas: Comparison<Recorded> = {
  name: 'quotas',
  replay: (saved) => compareWithUse(saved).differences,
  async run(settings) {
    const cases = (await record(settings)).map(compareWithUse);
    const kinds = [...groupBy(cases, kindOf)];
    return {
      figures: kinds.map(([what, own]) => figuresOf(`${what} under a quota`, own)),
      disagreements: cases.filter(({ differences }) => differences.length > 0),
      gaps: [
        ...kinds.filter(([, own]) => new Set(own.map(endsBadly)).size < 2).map(([what]) => `the ${what} all end alike`),
        ...(marked(cases, 'unknown').length > 0.1 * cases.length ? ['under 90% of the scenarios are decided'] : []),
      ],
    };
  },
};
