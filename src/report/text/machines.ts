import type { MachinePlan, PlannedControlPlane } from '../../commands/machines.ts';
import { qualifiedName } from '../../model/document.ts';
import { count, listOf, safe, shellWord } from '../../model/words.ts';
import type { MachineStep } from '../../platforms/machines/failure-domain-sequence.ts';
import { describeSpread, shapeOf } from '../../platforms/machines/failure-domain-spread.ts';
import type { MachineSpread } from '../../platforms/machines/failure-domain-spread.ts';
import { table } from './table.ts';
import { joinLines, textStyle, wrap } from './terminal.ts';
import type { TextStyle } from './terminal.ts';

const HOW_TO_REBALANCE =
  'Cluster API never rebalances by itself. To end with this spread, annotate each machine to be removed with cluster.x-k8s.io/delete-machine, raise replicas by two, and lower it again once they run; repeat for more than two.';

function anyOf(names: readonly string[]): string {
  return names.length > 1 ? `any of ${names.join(', ')} (a tie)` : (names[0] ?? 'nothing');
}

function risk({ spread, etcd }: PlannedControlPlane): string {
  const { members, healthy, needed, fatalDomains, survivesDomainLoss, unlocated } = spread;
  if (!spread.quorum)
    return `Only ${healthy} of ${count(members, 'member')} healthy, and ${needed} needed: etcd has no quorum.`;
  if (survivesDomainLoss) return 'The control plane survives the loss of any one domain.';
  if (survivesDomainLoss === null) {
    return `Nothing says where ${count(unlocated, 'machine runs', 'machines run')}, so the loss of one domain may stop the control plane.`;
  }
  const harm = etcd === 'stacked' ? `loses etcd's quorum, which needs ${needed} of ${members}` : 'takes every machine';
  return `Losing ${fatalDomains.length > 1 ? 'any one of ' : ''}${listOf(fatalDomains)} ${harm}: the API stops, and no pod is rescheduled.`;
}

function tolerance({ survivesDomainLoss, fatalDomains }: MachineSpread): string {
  if (survivesDomainLoss === null) return 'not known';
  return survivesDomainLoss ? 'yes' : `no (${fatalDomains.join(', ')})`;
}

function stepRow(step: MachineStep, at: number): string[] {
  const { after, ties } = step;
  const action =
    'add' in step
      ? `add ${step.machine}${step.add === null ? '' : ` in ${step.add}`}`
      : `remove ${step.remove}${step.domain === null ? '' : ` from ${step.domain}`}`;
  const quorum = `${after.quorum ? 'holds' : 'LOST'}: ${after.healthy} up, ${after.needed} needed`;
  return [`${at + 1}`, action, shapeOf(after), quorum, tolerance(after), ties.join(', ')];
}

function stepLines(plane: PlannedControlPlane, style: TextStyle): string[] {
  const { steps, waitsFor } = plane;
  const header = [
    'STEP',
    'ACTION',
    'SPREAD',
    'QUORUM',
    'SURVIVES A DOMAIN',
    steps.some(({ ties }) => ties.length > 0) ? 'TIED WITH' : '',
  ];
  const last = steps.at(-1)?.after;
  const end =
    waitsFor.length > 0
      ? `${last ? 'Then it' : 'The next step'} waits until ${listOf(waitsFor)} ${waitsFor.length > 1 ? 'are' : 'is'} healthy or replaced.`
      : last
        ? `It ends with ${describeSpread(last)}.`
        : 'No machine needs to be added or removed.';
  return [...(last ? table(header, steps.map(stepRow), style, '  ') : []), ...wrap(end, style, '  ')];
}

function backfillLines({ backfill, namespace }: PlannedControlPlane, style: TextStyle): string[] {
  if (backfill.length === 0) return [];
  const commands = backfill.map(({ machine, failureDomain }) => {
    const words = ['kubectl', 'patch', 'machines.cluster.x-k8s.io', machine].map(shellWord).join(' ');
    return safe(
      `    ${words} -n ${shellWord(namespace)} --type merge -p ${shellWord(JSON.stringify({ spec: { failureDomain } }))}`,
    );
  });
  const why =
    'Cluster API counts by spec.failureDomain alone. Set that field to the real zone; no machine is replaced:';
  return ['', ...wrap(why, style, '  '), ...commands];
}

function planeLines(plane: PlannedControlPlane, rebalanced: boolean, style: TextStyle): string[] {
  const { spread, machines, outcome, nextAdd, nextRemove, notes, steps, manager } = plane;
  const { green, yellow } = style.colors;
  const located = spread.unlocated < spread.members;
  const rows = machines.map(({ name, failureDomain, zone, states }) => [
    name,
    failureDomain ?? '-',
    zone ?? 'not known',
    states.join(', ').replaceAll('-', ' '),
  ]);
  const summary = `${count(spread.members, 'machine')}${located ? `, spread ${shapeOf(spread)}: ${describeSpread(spread)}` : ''}.`;
  const riskIsKnown = spread.members > 0 && (outcome === 'picked' || located || !spread.quorum);
  const advice = rebalanced && manager === 'KubeadmControlPlane' && steps.length > 0 ? [HOW_TO_REBALANCE] : [];
  return [
    ...wrap(summary, style, '  '),
    ...(riskIsKnown ? wrap(risk(plane), style, '  ').map(spread.survivesDomainLoss ? green : yellow) : []),
    ...(rows.length > 0 ? ['', ...table(['MACHINE', 'DOMAIN', 'RUNS IN', 'STATE'], rows, style, '  ')] : []),
    '',
    ...wrap(
      outcome === 'picked' ? anyOf(nextAdd) : 'no domain: the cluster has no failure domains, which is fine',
      style,
      '  Next added to:  ',
    ),
    ...wrap(anyOf(nextRemove), style, '  Next removed:   '),
    '',
    ...stepLines(plane, style),
    ...backfillLines(plane, style),
    ...[...advice, ...notes].flatMap((note, at) => [...(at === 0 ? [''] : []), ...wrap(note, style, '  ')]),
  ];
}

export function machinesText(
  { controlPlanes }: MachinePlan,
  style: TextStyle = textStyle(),
  rebalanced = false,
): string {
  const { bold, red } = style.colors;
  return joinLines(
    controlPlanes.flatMap((plane) => [
      bold(plane.manager === 'None' ? 'The control plane' : safe(`${plane.manager} ${qualifiedName(plane)}`)),
      ...(plane.outcome === 'unreadable'
        ? wrap(`Could not be read, so nothing is picked: ${plane.error}.`, style, '  ').map(red)
        : planeLines(plane, rebalanced, style)),
      '',
    ]),
  );
}
