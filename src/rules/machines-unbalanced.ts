import { count, listOf } from '../model/words.ts';
import type { ControlPlane } from '../platforms/machines/control-plane.ts';
import { controlPlanes, machinesAtRest, sequenceOf } from '../platforms/machines/control-planes.ts';
import { replacements } from '../platforms/machines/failure-domain-sequence.ts';
import { describeSpread, spreadOf } from '../platforms/machines/failure-domain-spread.ts';
import type { Rule, Violation } from './shared/rule.ts';

function whoRebalances({ manager }: ControlPlane): string {
  if (manager.kind === 'KubeadmControlPlane') return 'Cluster API never rebalances by itself';
  if (manager.kind === 'None') return 'No controller replaces them for you';
  return manager.active
    ? 'The ControlPlaneMachineSet creates each new machine in the right failure domain'
    : 'The ControlPlaneMachineSet does so once its spec.state is Active';
}

function violation(plane: ControlPlane): Violation | undefined {
  const { domains } = plane;
  const machines = machinesAtRest(plane);
  const moves = replacements(domains, machines);
  if (plane.unreadable || domains.length < 2 || moves.length === 0) return undefined;
  const spread = spreadOf(plane, machines);
  // A machine outside the listed domains is still apart from the others, and may fill in for an empty one.
  const counts = [...Object.values(spread.domains), spread.unlocated].sort((a, b) => b - a);
  const uneven = counts[0]! - counts[domains.length - 1]! > 1;
  // A ControlPlaneMachineSet goes by the machines' indexes.
  const steps = plane.manager.kind === 'ControlPlaneMachineSet' ? sequenceOf(plane, { rebalance: true }).steps : [];
  const due = steps.flatMap((step) => ('remove' in step ? step.remove : []));
  const layout = `The control-plane machines are spread ${describeSpread(spread)}`;
  return {
    about: plane,
    certainty: 'always',
    nodes: plane.machines.flatMap(({ node }) => node?.name ?? []),
    severity: uneven ? 'warning' : 'note',
    message: uneven
      ? `${layout}, though ${count(domains.length, 'failure domain')} could hold at most ${Math.ceil(machines.length / domains.length)} each.`
      : `${layout}, so not all are in the failure domains ${listOf(domains)}.`,
    remedy: `Replace ${listOf(due.length > 0 ? due : moves.map(({ machine }) => machine.name))}. ${whoRebalances(plane)}; \`stowage machines --rebalance\` gives the steps.`,
  };
}

export const machinesUnbalanced: Rule = {
  name: 'machines-unbalanced',
  severity: 'warning',
  summary: 'Control-plane machines are spread less evenly than their failure domains allow',
  needs: 'objects',
  check: ({ documents }) => controlPlanes(documents).flatMap((plane) => violation(plane) ?? []),
};
