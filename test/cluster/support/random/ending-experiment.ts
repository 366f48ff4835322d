import { job, onDisruption } from '../../../support/endings.ts';
import { apart, node, pdb, pod, withSpec, workload } from '../../../support/objects.ts';
import type { KubeObject } from '../api.ts';
import type { Experiment } from '../lab.ts';
import { Dice } from './dice.ts';

/** What is done to the settled cluster before it is dumped. Each names a workload. */
export interface EndingExperiment extends Experiment {
  /** One of its pods gets a finalizer, and is deleted. */
  holds?: string;
  pauses?: string;
  /** Its pods succeed. */
  finishes?: string;
}

function batch(dice: Dice, mostPods: number): KubeObject[] {
  const exitCodes = (values: number[]) => ({
    podFailurePolicy: { rules: [{ action: 'FailJob', onExitCodes: { operator: 'In', values } }] },
  });
  const policy = dice.pick<object>([
    {},
    {},
    { podReplacementPolicy: 'Failed' },
    onDisruption('Ignore'),
    onDisruption('FailJob'),
    exitCodes([42]),
    exitCodes([137, 143]),
  ]);
  const spec = { cpu: dice.pick(['100m', '800m', '1200m']) };
  const owner = job('batch', dice.between(1, mostPods), { backoffLimit: dice.pick([0, 0, 1, 6]), ...policy }, spec);
  const budget = dice.maybe(25, () => pdb('batch', dice.pick([{ minAvailable: 1 }, { maxUnavailable: 1 }])));
  return [owner, ...(budget ? [budget] : [])];
}

function service(dice: Dice): KubeObject[] {
  const kind = dice.pick(['Deployment', 'Deployment', 'StatefulSet']);
  const more =
    kind === 'StatefulSet'
      ? { podManagementPolicy: dice.pick(['OrderedReady', 'Parallel']) }
      : { strategy: dice.maybe(35, () => ({ type: 'Recreate' })) };
  const spec = { cpu: dice.pick(['100m', '500m', '800m']), ...dice.maybe(25, () => apart('web')) };
  const limit = dice.pick([{ maxUnavailable: 1 }, { minAvailable: '50%' }, { minAvailable: 1 }]);
  // A selector that is too wide takes in the Job's pods.
  const selector = dice.maybe(30, () => ({ selector: { matchExpressions: [{ key: 'app', operator: 'Exists' }] } }));
  const budget = dice.maybe(60, () => pdb('web', { ...limit, ...selector }));
  return [withSpec(workload(kind, 'web', dice.between(1, 3), spec), more), ...(budget ? [budget] : [])];
}

/** Three drains and then a rollout, beside a Job of at most `mostPods` pods. */
export function endingExperiment(seed: number, index: number, mostPods: number): EndingExperiment {
  const dice = new Dice(seed, 400_000 + index);
  const nodes = dice.several(2, 3, (at) => node(`w${at + 1}`, { cpu: dice.pick(['2', '3', '4']) }));
  const web = service(dice);
  const objects = [...nodes, ...web, ...batch(dice, mostPods), ...(dice.chance(20) ? [pod('lone')] : [])];
  const id = `e${index}`;
  if (index % 4 === 3) {
    const pauses = web[0]!.kind === 'Deployment' && dice.chance(30) ? 'web' : undefined;
    return { id, objects, rollout: 'web', pauses, holds: dice.maybe(60, () => 'web') };
  }
  const disruptions = [{ drain: dice.pick(nodes).metadata.name }];
  return { id, objects, disruptions, holds: dice.maybe(25, () => 'web'), finishes: dice.maybe(20, () => 'batch') };
}
