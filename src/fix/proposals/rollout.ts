import { valueAt } from '../../model/patch.ts';
import type { Workload } from '../../model/pod.ts';
import { scaled } from '../../model/quantity.ts';
import { editsBetween } from '../edits.ts';
import { Cost, edit } from '../proposal.ts';
import type { Proposal, WorkloadContext } from '../proposal.ts';

function describeDowntime({ controller }: Workload, replicas: number): string {
  return replicas === 1 && !controller.perNode
    ? 'Its only pod is down for a moment in each rollout.'
    : 'One pod fewer serves during a rollout.';
}

/** Changes the rollout strategy so that an old pod is deleted before its replacement needs the same resources. */
export function deleteOldPodFirst({ document, draft, spec, workload }: WorkloadContext): (Proposal | undefined)[] {
  const { strategy, paths } = spec;
  const { controller } = workload;
  if (!paths.strategy || strategy?.type !== 'RollingUpdate' || controller.stableIdentity) return [];
  const path = paths.strategy;
  const written = valueAt(draft.objectOf(document), path) as Record<string, object | undefined> | undefined;
  const field = paths.rolling!.at(-1)!;
  const daemon = controller.perNode;
  const replicas = spec.replicas ?? workload.replicas;
  const allowsUnavailable = daemon
    ? scaled(strategy.maxUnavailable, 1, 'up') > 0
    : scaled(strategy.maxUnavailable, replicas, 'down') > 0;
  const tradeOff = describeDowntime(workload, replicas);
  const set = (values: object, cost: number): Proposal | undefined =>
    edit(document, editsBetween(path, written, { ...written, [field]: { ...written?.[field], ...values } }), {
      summary: `Set ${Object.entries(values)
        .map((entry) => entry.join(': '))
        .join(' and ')}, so that an old pod is deleted first`,
      cost,
      tradeOff,
    });
  const oneDown = allowsUnavailable ? {} : { maxUnavailable: 1 };
  const inPlace = set({ maxSurge: 0, ...oneDown }, Cost.Adjustment + 1);
  // The API server refuses a DaemonSet that has both a surge and unavailable pods.
  if (daemon) return [inPlace];
  if (spec.operated) return [allowsUnavailable ? undefined : set(oneDown, Cost.Adjustment), inPlace];
  const recreate = edit(document, editsBetween(path, written, { ...written, type: 'Recreate', [field]: undefined }), {
    summary: 'Use the Recreate strategy',
    cost: Cost.Concession + Cost.Expense,
    tradeOff: 'Every pod is down for a moment in each rollout.',
  });
  return [allowsUnavailable ? undefined : set(oneDown, Cost.Adjustment), inPlace, recreate];
}

export function resumeRollouts({ document, spec }: WorkloadContext): (Proposal | undefined)[] {
  if (!spec.strategy?.paused || !spec.paths.strategy) return [];
  return [
    edit(document, [{ op: 'set', path: [...spec.paths.strategy.slice(0, -1), 'paused'], value: false }], {
      summary: 'Set paused: false',
      cost: Cost.Concession,
      tradeOff: 'Any change of template that the pause holds back is rolled out at once.',
    }),
  ];
}
