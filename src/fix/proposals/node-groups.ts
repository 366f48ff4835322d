import { sizesFor } from '../../control-plane/autoscaler/launch.ts';
import { refKey } from '../../model/document.ts';
import { chargeOf } from '../../model/node-group.ts';
import { groupBy } from '../../model/collections.ts';
import { Cost, edit, type FixContext, type Proposal } from '../proposal.ts';

/** The numbers of nodes by which a limit is raised, smallest first. */
const MORE_NODES = [1, 2, 3, 5, 8, 16, 32, 64];

/** Raises the limit that the finding names. */
export function raiseLimit({ finding, inputIndex }: FixContext): (Proposal | undefined)[] {
  const { world } = inputIndex.prepared;
  const workload = inputIndex.workload(finding.object);
  const pod = workload && world.controllers.specimen(workload);
  if (!pod || 'rejected' in pod) return [];
  const { future } = world.scheduler.nodeSets.of(pod.template);
  return [...groupBy(future, ({ group }) => group)].flatMap(([{ name, autoscaling }, templates]) => {
    const limit = autoscaling?.limits.find(({ field, object }) =>
      finding.message.includes(`(${field} of ${refKey(object)})`),
    );
    const [size] = limit ? templates.flatMap((template) => sizesFor(world, template, pod)) : [];
    if (!limit?.raise || !size) return [];
    return MORE_NODES.map((nodes, at) => {
      const raised = limit.raise!(Math.max(limit.most, limit.used) + nodes * chargeOf(limit, size.capacity));
      const document = inputIndex.written(raised.document);
      const summary = `Raise the ${limit.field} of ${refKey(limit.object)} to ${'value' in raised.edit ? String(raised.edit.value) : ''}`;
      return (
        document &&
        edit(document, [raised.edit], {
          summary,
          cost: Cost.Expense + at / 10,
          tradeOff: `The group ${name} may then grow further, at the cost of those nodes.`,
        })
      );
    });
  });
}

/** Lets Karpenter replace a node whose pods hold it. */
export function limitTermination({ finding, inputIndex }: FixContext): (Proposal | undefined)[] {
  const group = inputIndex.prepared.platform.nodeGroups.groups.find(({ ref }) =>
    finding.remedy.includes(`terminationGracePeriod in ${refKey(ref)},`),
  );
  const document = inputIndex.written(group?.document);
  const wording = {
    summary: 'Set terminationGracePeriod: 24h',
    cost: Cost.Concession,
    tradeOff:
      'A day after Karpenter starts to replace a node, it deletes the pods that are left, whatever their annotations and PodDisruptionBudgets say.',
  };
  // A PodDisruptionBudget is mended where it is.
  if (!document || !finding.message.includes('annotation')) return [];
  return [
    edit(
      document,
      [{ op: 'set', path: ['spec', 'template', 'spec', 'terminationGracePeriod'], value: '24h' }],
      wording,
    ),
  ];
}
