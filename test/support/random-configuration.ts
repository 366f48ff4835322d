import { seeded } from '../../src/model/random.ts';
import { ZONE } from './objects.ts';

export const serverVersion = (gitVersion: string) => ({
  apiVersion: 'version.stowage.dev/v1',
  kind: 'ServerVersion',
  metadata: { name: 'cluster' },
  gitVersion,
});

export const schedulerConfiguration = (...profiles: object[]) => ({
  apiVersion: 'kubescheduler.config.k8s.io/v1',
  kind: 'KubeSchedulerConfiguration',
  metadata: { name: 'schedulers' },
  profiles,
});

const args = (name: string, own: object) => ({ pluginConfig: [{ name, args: own }] });
const without = (name: string) => ({ plugins: { multiPoint: { disabled: [{ name }] } } });
const onSsd = { nodeSelectorTerms: [{ matchExpressions: [{ key: 'disk', operator: 'In', values: ['ssd'] }] }] };

const PROFILES = [
  args('NodeResourcesFit', { scoringStrategy: { type: 'MostAllocated' } }),
  args('NodeAffinity', { addedAffinity: { requiredDuringSchedulingIgnoredDuringExecution: onSsd } }),
  args('PodTopologySpread', {
    defaultingType: 'List',
    defaultConstraints: [{ topologyKey: ZONE, maxSkew: 1, whenUnsatisfiable: 'DoNotSchedule' }],
  }),
  ...['DefaultPreemption', 'InterPodAffinity', 'PodTopologySpread'].map(without),
];

/** For some clusters, another release, or a second scheduler profile that some of the workloads use. */
export function addConfiguration(seed: number, owners: any[]): object[] {
  const below = seeded(seed + 7);
  const pick = <T>(choices: T[]) => choices[below(choices.length)]!;
  const added: object[] = [];
  if (below(5) === 0) {
    added.push(serverVersion(pick(['v1.29.4', 'v1.35.1', 'v1.37.0'])));
    for (const { spec } of owners.filter(({ kind }) => kind === 'StatefulSet'))
      spec.updateStrategy = pick([{ type: 'Recreate' }, { rollingUpdate: { maxUnavailable: pick([1, 2]) } }]);
  }
  if (below(5) === 0) {
    added.push(schedulerConfiguration({ schedulerName: 'second', ...pick(PROFILES) }));
    for (const { spec } of owners) if (below(3) > 0) spec.template.spec.schedulerName = 'second';
  }
  return added;
}
