// The ways in which OpenShift's control plane behaves differently from upstream's.
import type { Hooks } from '../../control-plane/hooks.ts';
import type { Scoring } from '../../scheduler/framework.ts';
import { DUAL_REPLICA, EXTERNAL, SINGLE_REPLICA } from '../topology/derive.ts';
import { USER_CRITICAL } from './component.ts';
import type { ClusterConfig } from './config.ts';
import { isHostedEtcd } from './workloads.ts';

/** These hooks match names that nothing else uses, so they apply even if the input does not reveal its platform. */
export const COMMON_HOOKS: Hooks = {
  priorityClasses: {
    [USER_CRITICAL]: 1_000_000_000,
    'hypershift-operator': 100_003_000,
    'hypershift-etcd': 100_002_000,
    'hypershift-api-critical': 100_001_000,
    'hypershift-control-plane': 100_000_000,
  },

  isQuorum: isHostedEtcd,
};

const SCORING = new Map<string | undefined, Scoring>([
  ['HighNodeUtilization', 'MostAllocated'],
  ['NoScoring', 'None'],
]);

const LATENCY_PROFILES = new Map<string | undefined, Hooks>([
  ['Default', { nodeMonitorGraceSeconds: 40 }],
  ['MediumUpdateAverageReaction', { nodeMonitorGraceSeconds: 120, defaultTolerationSeconds: 60 }],
  ['LowUpdateSlowReaction', { nodeMonitorGraceSeconds: 300, defaultTolerationSeconds: 60 }],
]);

export function openshiftHooks(config: ClusterConfig, controlPlane: string | null): Hooks {
  return {
    scoring: SCORING.get(config.schedulerProfile),
    fenced: controlPlane === DUAL_REPLICA,
    neverDrains: controlPlane === SINGLE_REPLICA,
    ...(controlPlane === EXTERNAL && { etcdNodes: () => [] }),
    ...LATENCY_PROFILES.get(config.workerLatencyProfile),
  };
}
