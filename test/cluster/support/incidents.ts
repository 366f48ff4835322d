import type { DisruptionStep } from '../../../src/index.ts';

type Verdict = [completes: boolean, pendingAfter: number];

export interface Story {
  name: string;
  disruptions?: DisruptionStep[];
  rollout?: string;
  broken: Verdict;
  fixed: Verdict;
}

export const incidentFile = (name: string, fixed = false) => `examples/incidents/${name}${fixed ? '.fixed' : ''}.yaml`;

const drain = (...nodes: string[]) => ({ disruptions: nodes.map((node) => ({ drain: node })) });
const lose = (node: string) => ({ disruptions: [{ lose: node }] });

/** How each incident's drain, rollout or loss ends. `simulate` and the real controllers are both held to this. */
export const STORIES: Story[] = [
  { name: '01-budget-of-one', ...drain('w1'), broken: [false, 0], fixed: [true, 0] },
  { name: '02-two-budgets', ...drain('w1'), broken: [false, 0], fixed: [true, 0] },
  { name: '03-unready-pods', ...drain('w1'), broken: [false, 0], fixed: [true, 0] },
  { name: '04-second-drain', ...drain('w1', 'w2'), broken: [false, 1], fixed: [true, 1] },
  { name: '05-returns-to-cordon', ...drain('w1'), broken: [true, 0], fixed: [true, 0] },
  { name: '05-returns-to-cordon-noschedule', ...drain('w1'), broken: [true, 0], fixed: [true, 0] },
  { name: '06-stays-on-dead-node', ...lose('w1'), broken: [true, 0], fixed: [true, 0] },
  { name: '07-anti-affinity-rollout', rollout: 'proxy', broken: [false, 1], fixed: [true, 0] },
  { name: '08-host-port-rollout', rollout: 'network-operator', broken: [false, 1], fixed: [true, 0] },
  { name: '09-tainted-spread-domain', ...drain('w1'), broken: [true, 5], fixed: [true, 0] },
  { name: '10-cordoned-spread-domain', ...drain('w3'), broken: [false, 1], fixed: [true, 0] },
  { name: '11-rollout-empties-zone', rollout: 'web', broken: [true, 0], fixed: [true, 0] },
  { name: '12-dns-on-first-node', ...lose('w1'), broken: [true, 0], fixed: [true, 0] },
  { name: '13-spread-over-one-zone', ...drain('w1'), broken: [true, 2], fixed: [true, 1] },
  { name: '14-anti-affinity-matches-nothing', rollout: 'metrics', broken: [true, 0], fixed: [true, 0] },
  { name: '15-zonal-volume', ...drain('w1'), broken: [true, 1], fixed: [true, 0] },
  { name: '16-storage-plugin-missing', rollout: 'disk-plugin', broken: [true, 0], fixed: [true, 0] },
  { name: '17-daemonset-on-full-node', rollout: 'log-agent', broken: [false, 1], fixed: [true, 0] },
  { name: '21-label-removed', ...drain('cp1'), broken: [true, 1], fixed: [true, 0] },
];
