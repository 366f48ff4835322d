import fc from 'fast-check';
import { settled } from '../../src/commands/plan.ts';
import { seeded } from '../../src/model/random.ts';
import { pdb, HOST, inputOf, node, withSpec, workload, ZONE } from './objects.ts';

export interface Size {
  nodes: [number, number];
  workloads: number;
  replicas: number;
}

/** Set STOWAGE_RUNS to a factor to search further than CI does. */
export function forSeeds(runs: number, property: (seed: number) => void) {
  const numRuns = runs * Number(process.env.STOWAGE_RUNS ?? 1);
  fc.assert(fc.property(fc.noBias(fc.integer({ min: 0, max: 2 ** 30 })), property), {
    numRuns,
    seed: 1,
    endOnFailure: true,
  });
}

export function randomObjects(seed: number, size: Size) {
  const below = seeded(seed);
  const pick = <T>(...choices: T[]) => choices[below(choices.length)]!;
  const maybe = (oneIn: number, value: () => object) => (below(oneIn) === 0 ? value() : {});
  const zones = pick(1, 2, 3);
  const uniform = below(2) === 0;
  const spacious = below(3) === 0;
  const nodes = Array.from({ length: size.nodes[0] + below(size.nodes[1] - size.nodes[0] + 1) }, (_, at) =>
    node(`n${at}`, {
      cpu: spacious ? '64' : uniform ? '4' : pick('2', '4', '8'),
      memory: uniform ? '8Gi' : pick('4Gi', '16Gi'),
      zone: uniform || below(8) > 0 ? `z${at % zones}` : '',
      labels: { disk: uniform ? 'ssd' : pick('ssd', 'hdd') },
      ...maybe(8, () => ({ taints: [{ key: 'pool', effect: pick('NoSchedule', 'PreferNoSchedule') }] })),
    }),
  );
  const names = Array.from({ length: 1 + below(size.workloads) }, (_, at) => `app${at}`);
  const workloads = names.flatMap((name) => {
    const selector = () => ({ matchLabels: { app: below(4) === 0 ? pick(...names) : name } });
    const term = () => ({ labelSelector: selector(), topologyKey: pick(HOST, HOST, ZONE) });
    const terms = (required: number) => ({
      ...maybe(required, () => ({ requiredDuringSchedulingIgnoredDuringExecution: [term()] })),
      ...maybe(5, () => ({
        preferredDuringSchedulingIgnoredDuringExecution: [{ weight: pick(10, 100), podAffinityTerm: term() }],
      })),
    });
    const constraint = (topologyKey: string) => ({
      topologyKey,
      labelSelector: selector(),
      maxSkew: pick(1, 1, 2),
      ...pick(
        { whenUnsatisfiable: 'ScheduleAnyway' },
        { whenUnsatisfiable: 'DoNotSchedule' },
        { whenUnsatisfiable: 'DoNotSchedule', minDomains: pick(1, 3) },
      ),
      nodeTaintsPolicy: pick('Honor', 'Ignore'),
      ...maybe(4, () => ({ matchLabelKeys: ['pod-template-hash'] })),
    });
    const preference = { matchExpressions: [{ key: 'disk', operator: 'In', values: ['ssd'] }] };
    const spec = {
      containers: [
        {
          name: 'main',
          resources: {
            requests: {
              cpu: pick('100m', '500m', '1', '1500m'),
              ...maybe(2, () => ({ memory: pick('512Mi', '3Gi') })),
            },
          },
          ...maybe(8, () => ({ ports: [{ containerPort: 80, hostPort: 80 }] })),
        },
      ],
      affinity: {
        podAffinity: terms(12),
        podAntiAffinity: terms(4),
        ...maybe(6, () => ({
          nodeAffinity: { preferredDuringSchedulingIgnoredDuringExecution: [{ weight: 5, preference }] },
        })),
      },
      ...maybe(3, () => ({ topologySpreadConstraints: pick([HOST], [ZONE], [ZONE], [ZONE, HOST]).map(constraint) })),
      ...maybe(8, () => ({ nodeSelector: { disk: 'ssd' } })),
      ...maybe(6, () => ({
        tolerations: [pick({ key: 'pool', operator: 'Exists' }, { operator: 'Exists', effect: 'NoSchedule' })],
      })),
      ...maybe(10, () => ({ priority: 100 })),
    };
    const kind = pick('Deployment', 'Deployment', 'Deployment', 'StatefulSet');
    const more =
      kind === 'StatefulSet'
        ? { podManagementPolicy: pick('OrderedReady', 'Parallel') }
        : {
            strategy: pick(
              {},
              {},
              { type: 'Recreate' },
              { rollingUpdate: { maxSurge: pick(0, 1), maxUnavailable: 1 } },
            ),
          };
    const limits = pick({ maxUnavailable: 1 }, { minAvailable: 1 }, { minAvailable: '50%' }, { maxUnavailable: 0 });
    return [
      withSpec(workload(kind, name, 1 + below(size.replicas), spec), more),
      ...(below(2) === 0 ? [pdb(name, limits)] : []),
    ];
  });
  return [...nodes, ...workloads];
}

/** A random cluster at rest. */
export const randomWorld = (seed: number, size: Size) => settled(inputOf(randomObjects(seed, size)), { seed }).world;
