// Proposes edits that keep a minimum of Ready pods: more replicas, a slower rollout or a tighter PodDisruptionBudget.
import { quorumOf } from '../../control-plane/quorum.ts';
import { unique } from '../../model/collections.ts';
import { qualifiedName } from '../../model/document.ts';
import { valueAt } from '../../model/patch.ts';
import { scaled } from '../../model/quantity.ts';
import { selects } from '../../model/selector.ts';
import { editsBetween } from '../edits.ts';
import { pdbsIn } from '../pdb-coverage.ts';
import { Cost, edit, type Proposal, type WorkloadContext } from '../proposal.ts';
import { replicasOf, scaleTo } from './replicas.ts';

/** How many pods are needed of so many. Undefined for a bare majority, to which `addMember` attends. */
function neededOf({ finding, inputIndex, workload }: WorkloadContext): ((replicas: number) => number) | undefined {
  const { world } = inputIndex.prepared;
  const own = world.requirements.of(workload).find(({ name }) => name === finding.breach?.requirement);
  const written = own?.minReady ?? world.quorumMarks.get(workload);
  if (written === 'Majority') return (replicas) => Math.floor(replicas / 2) + 1;
  if (typeof written === 'string' && written.endsWith('%')) return (replicas) => scaled(written, replicas, 'up');
  return Number(written) >= 1 ? () => Number(written) : undefined;
}

const MOST_ADDED = 100;

/** The fewest replicas that keep enough through the loss of one pod, one node's share, and one zone's. */
export function addReplicasForMinimum(target: WorkloadContext): (Proposal | undefined)[] {
  const { inputIndex, workload, finding } = target;
  const needed = neededOf(target);
  const { world } = inputIndex.prepared;
  if (!needed || (quorumOf(world, workload)?.members.length ?? 1) > 1) return [];
  if (finding.breach?.through === 'Rollout' && !workload.controller.stableIdentity) return [];
  const specimen = world.controllers.specimen(workload);
  const nodes =
    'rejected' in specimen ? [] : Array.from(world.scheduler.candidates(specimen), (at) => world.cluster.nodes[at]!);
  const now = replicasOf(target, workload);
  const counts = Array.from({ length: MOST_ADDED + needed(now) }, (_, at) => now + at + 1);
  const domains = [Infinity, nodes.length, unique(nodes.map(({ zone }) => zone)).length];
  const enough = domains.flatMap(
    (spread) => counts.find((count) => count - Math.max(1, Math.ceil(count / spread)) >= needed(count)) ?? [],
  );
  return unique(enough).map((replicas, at) => scaleTo(target, replicas, at / 10));
}

export function slowRollout({
  finding: { breach },
  document,
  draft,
  spec,
  workload,
}: WorkloadContext): (Proposal | undefined)[] {
  const { strategy, rolling } = spec.paths;
  if (breach?.through !== 'Rollout' || !strategy || workload.controller.rollout !== 'replica-sets') return [];
  const written = valueAt(draft.objectOf(document), strategy) as Record<string, object | undefined> | undefined;
  const field = rolling!.at(-1)!;
  const recreates = spec.strategy?.type === 'Recreate';
  const spare = Math.max(0, (spec.replicas ?? workload.replicas) - breach.needed);
  return unique([spare, 0]).map((maxUnavailable, at) => {
    const surges = maxUnavailable === 0 && scaled(spec.strategy!.maxSurge, 100, 'up') === 0;
    const limits = { ...written?.[field], maxUnavailable, ...(surges && { maxSurge: 1 }) };
    return edit(
      document,
      editsBetween(strategy, written, { ...written, ...(recreates && { type: 'RollingUpdate' }), [field]: limits }),
      {
        summary: `${recreates ? 'Use the RollingUpdate strategy, with' : 'Set'} maxUnavailable: ${maxUnavailable}`,
        cost: (recreates ? Cost.Concession : Cost.Adjustment) + at / 10,
        tradeOff: recreates
          ? 'Old and new pods run side by side during a rollout, which the application must allow.'
          : 'A rollout takes longer.',
      },
    );
  });
}

export function tightenPdb({
  finding: { breach },
  inputIndex,
  draft,
  workload,
  labels,
}: WorkloadContext): (Proposal | undefined)[] {
  if (breach?.through !== 'Drain') return [];
  return pdbsIn(workload.ref.namespace, inputIndex, draft)
    .filter(({ spec }) => selects(spec.selector, labels))
    .map(({ document, spec }) =>
      edit(
        document,
        editsBetween(['spec'], spec, { ...spec, maxUnavailable: undefined, minAvailable: breach.needed }),
        {
          summary: `Set minAvailable: ${breach.needed} in PodDisruptionBudget ${qualifiedName(document.object.metadata)}`,
          cost: Cost.Adjustment,
          tradeOff: 'A drain takes longer, as it waits for replacements.',
        },
      ),
    );
}
